package redistest

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/internal/testbed"
)

// Do sends one command on a connection of its own, which no fault can have spoiled.
func (r *Redis) Do(args ...any) *redis.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), testbed.Patience)
	defer cancel()
	client := redis.NewClient(&redis.Options{Addr: r.Addr, Protocol: 2, MaxRetries: -1, ReadTimeout: testbed.Patience, DisableIdentity: true})
	defer client.Close()
	return client.Do(ctx, args...)
}

// Info returns the fields of INFO, or none if the server does not answer.
func (r *Redis) Info() map[string]string {
	text, _ := r.Do("INFO").Text()
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	return fields
}

// replicating stops a primary from waiting for more replicas before it feeds the first.
const replicating = "repl-diskless-sync-delay 0\nrepl-ping-replica-period 1\n"

// LaunchReplica starts a replica of primary that reaches it at addr, which may be
// a proxy's, and returns once it has caught up.
func LaunchReplica(config Config, primary *Redis, addr string) (*Redis, error) {
	if err := primary.Do("CONFIG", "SET", "repl-diskless-sync-delay", "0").Err(); err != nil {
		return nil, err
	}
	config.Settings += "\n" + replicating
	config.Args = slices.Concat(config.Args, replicaOf(addr))
	replica, err := Launch(config)
	if err != nil {
		return nil, err
	}
	if err := replica.CatchUp(primary); err != nil {
		replica.Close()
		return nil, err
	}
	return replica, nil
}

func replicaOf(addr string) []string {
	host, port, _ := net.SplitHostPort(addr)
	return []string{"--replicaof", host, port}
}

// CatchUp waits until the replica has, on disk, all that primary held at the call.
func (r *Redis) CatchUp(primary *Redis) error {
	var want int64 = -1
	err := testbed.Until("the replica to catch up", func() bool {
		info, source := r.Info(), primary.Info()
		if info["master_link_status"] != "up" || info["master_replid"] != source["master_replid"] || !strings.Contains(source["slave0"], "state=online") {
			return false
		}
		if want < 0 {
			want, _ = strconv.ParseInt(source["master_repl_offset"], 10, 64)
		}
		has, _ := strconv.ParseInt(info["slave_repl_offset"], 10, 64)
		return has >= want && info["aof_rewrite_in_progress"] == "0" && info["aof_rewrite_scheduled"] == "0"
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, tail(&r.Log))
	}
	return nil
}

func tail(log *testbed.Log) string {
	text := log.String()
	return text[max(0, len(text)-2000):]
}
