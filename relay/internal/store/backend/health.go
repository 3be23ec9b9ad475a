package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
)

// ErrReplica means that the server is no longer a master, so what it holds may be old.
var ErrReplica = errors.New("this Redis is a replica: give the address of its master, or use a redis+sentinel:// URL")

// probeSource changes nothing, but Redis refuses it whenever it would refuse a write.
const probeSource = "#!lua\nreturn 1"

// Health returns ErrReplica if reads cannot be trusted, and otherwise why a write would be refused, if it would.
func (r *Redis) Health(ctx context.Context) error {
	_, isCluster := r.client.(*redis.ClusterClient) // whose replicas redirect a read themselves
	return r.eachMaster(ctx, func(client *redis.Client) error {
		if !isCluster && isReplica(ctx, client) {
			// The address may lead to the new master by now. The client drops each connection that is refused this.
			for range client.PoolStats().TotalConns {
				_ = client.Eval(ctx, probeSource, nil)
			}
			return ErrReplica
		}
		err := client.Eval(ctx, probeSource, nil).Err()
		if isCluster && redis.IsReadOnlyError(err) {
			return nil
		}
		return err
	})
}

// isReplica asks with HELLO, which unlike INFO and ROLE no ACL or hosted service hides.
func isReplica(ctx context.Context, client *redis.Client) bool {
	hello, _ := client.Do(ctx, "HELLO").Slice()
	for i := 0; i+1 < len(hello); i += 2 {
		if hello[i] == "role" {
			return hello[i+1] != "master"
		}
	}
	return false
}

// CannotSave reports whether err is a Redis's refusal since a snapshot or its log has failed. It then refuses PING too.
func CannotSave(err error) bool { return redis.HasErrorPrefix(err, "MISCONF") }

// CheckChannel returns an error if the login may not publish and subscribe on a channel.
func (r *Redis) CheckChannel(ctx context.Context, channel string) error {
	const source = `#!lua flags=no-writes
return redis.acl_check_cmd('PUBLISH', ARGV[1], '') and redis.acl_check_cmd('SUBSCRIBE', ARGV[1]) and 'yes' or 'no'`
	return r.eachMaster(ctx, func(client *redis.Client) error {
		if answer, _ := client.Eval(ctx, source, nil, channel).Text(); answer == "no" {
			prefix, _, _ := strings.Cut(channel, ":")
			return fmt.Errorf("this Redis user may not use the relay's channel, so corrections would be late: add &%s:* +publish +subscribe to its ACL", prefix)
		}
		return nil
	})
}

type evenIfFull struct{}

// EvenIfFull lets the writes made with the result go past Redis's maxmemory. It is for taking
// access away and erasing, which are small, rare, and must not wait for room.
func EvenIfFull(ctx context.Context) context.Context {
	return context.WithValue(ctx, evenIfFull{}, true)
}
