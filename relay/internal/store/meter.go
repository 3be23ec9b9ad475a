package store

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/share"
	"github.com/unsay/unsay/relay/internal/store/backend"
)

// What a command, and each value in it, cost besides their bytes.
const (
	commandCost = 512
	valueCost   = 32
)

// metered counts what passes to and from the store against whoever it is for.
type metered struct{ backend.Data }

func (m metered) Query(ctx context.Context, queue func(redis.Pipeliner)) error {
	var commands []redis.Cmder
	defer share.Count(ctx, func() (cost int) {
		for _, command := range commands {
			cost += commandCost + size(command)
		}
		return cost
	})
	return m.Data.Query(ctx, func(pipe redis.Pipeliner) {
		queue(pipe)
		commands = pipe.Cmds()
	})
}

func (m metered) Read(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	reply, err := m.Data.Read(ctx, script, keys, args...)
	share.Count(ctx, func() int { return commandCost + size(reply) })
	return reply, err
}

// Write leaves out a revision, whose cost the limit on writes bounds.
func (m metered) Write(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	if script != appendScript {
		share.Count(ctx, func() int { return commandCost + size(args) })
	}
	return m.Data.Write(ctx, script, keys, args...)
}

func size(value any) (n int) {
	switch v := value.(type) {
	case string:
		n = len(v)
	case interface{ Val() string }:
		n = len(v.Val())
	case interface{ Val() []any }:
		n = size(v.Val())
	case interface{ Val() []string }:
		n = size(v.Val())
	case interface{ Val() map[string]string }:
		for field, item := range v.Val() {
			n += valueCost + len(field) + len(item)
		}
	case []any:
		for _, item := range v {
			n += size(item)
		}
	case []string:
		for _, item := range v {
			n += valueCost + len(item)
		}
	}
	return valueCost + n
}
