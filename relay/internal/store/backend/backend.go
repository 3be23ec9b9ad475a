// Package backend runs the store's Lua scripts on a Redis, durably. It knows
// nothing of patients or revisions.
package backend

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// ErrOutcomeUnknown means that a write may or may not last. Sending it again is safe.
var ErrOutcomeUnknown = errors.New("the outcome of the write is unknown")

// Script is Lua without a shebang. A script is deterministic (time and ids come
// in as arguments), does no harm when run twice, names every key it touches in
// KEYS, under one hash tag, and uses only strings, hashes, sets and sorted sets,
// with no expiry.
type Script struct {
	Name   string
	Source string
}

// Data is the only way in which package store reaches Redis, so whatever wraps
// it sees every read and write.
type Data interface {
	// Query sends the plain reads that queue adds in one round trip, and returns
	// the first error among them.
	Query(ctx context.Context, queue func(redis.Pipeliner)) error
	// Subscribe returns a pub/sub connection that has no channels yet.
	Subscribe(ctx context.Context) *redis.PubSub
	// Read runs a script that changes nothing. A nil reply is (nil, nil).
	Read(ctx context.Context, script *Script, keys []string, args ...string) (any, error)
	// Write runs a script, and returns without error only once the data it wrote
	// or found is as durable as the backend is set up to make it.
	Write(ctx context.Context, script *Script, keys []string, args ...string) (any, error)
}

// Backend is a real Redis or the embedded one.
type Backend interface {
	Data
	// Client is for the stamp and key rotation. Every change goes through Write.
	Client() redis.UniversalClient
	// Scan calls visit for each key that matches pattern, on every shard.
	Scan(ctx context.Context, pattern string, visit func(key string) error) error
	Close() error
}
