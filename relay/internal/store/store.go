// Package store keeps patients, members, revisions and receipts in Redis, sealed.
//
// Every change is one script over one hash tag, so it is whole or absent, on a
// Cluster too. A change that spans tags takes access away first and gives it
// last: a crash half-way fails closed, and repeating the call completes it.
//
// keys.go lists what is stored where. AppendAll and Changes are the main job.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/cache"
	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/seal"
)

// The refusals that callers branch on. Any other error is a fault of the store.
var (
	ErrNotFound        = errors.New("missing, or not granted")
	ErrUnknownToken    = errors.New("the token is not known")
	ErrRevoked         = errors.New("the member is revoked")
	ErrPatientExists   = errors.New("the patient id is taken")
	ErrPatientErased   = errors.New("the patient id belonged to an erased patient")
	ErrDischarged      = errors.New("the patient is discharged")
	ErrInviteCancelled = errors.New("the invite was cancelled")
	ErrInviteUsed      = errors.New("the invite has been used")
	ErrInviteExpired   = errors.New("the invite has expired")
	ErrInviteVoid      = errors.New("the invite's sender or patient is gone")
	ErrTokenInUse      = errors.New("the token belongs to another membership")
	ErrAudienceFixed   = errors.New("the revision changes its topic's audience")
	ErrWrongVersion    = errors.New("the version is not the next one")
	ErrTooManyTopics   = errors.New("the patient has too many topics")
	ErrBadPage         = errors.New("not a page token that the relay issued")
)

// ErrDamaged means that something stored is missing or no longer unseals.
var ErrDamaged = errors.New("stored data is damaged")

var errContended = errors.New("other writers kept getting there first")

const (
	pageSize = 100
	// attempts bounds each read-then-write loop.
	attempts = 8
)

// Store is safe for concurrent use, and any number of them may share a Redis.
type Store struct {
	backend backend.Data
	keys    *seal.Keyring
	channel string

	// Guesses that save AppendAll a read. The script checks each one.
	heads *cache.Map[string, Revision]
	ends  *cache.Map[space, ends]

	onChange                    atomic.Pointer[func(key string)]
	subscription, subscriptions atomic.Uint64
	hadMembers                  atomic.Bool
}

// New returns a store on b, which stays the caller's to close.
func New(b backend.Data, keys *seal.Keyring) *Store {
	return &Store{
		backend: metered{b}, keys: keys,
		channel: Channel(keys),
		heads:   cache.New[string, Revision](8192),
		ends:    cache.New[space, ends](8192),
	}
}

// Channel names a deployment's news. Pub/sub ignores database numbers, so each has its own.
func Channel(keys *seal.Keyring) string { return "unsay:news:" + keys.Name("channel")[:nameLength] }

// ErrEmptied means that the store had members, and now has none.
var ErrEmptied = errors.New("the store has lost its data: restore a backup, or restart the relay to begin afresh")

// Ping returns an error unless Redis answers a read, and has not been emptied since it last did.
func (s *Store) Ping(ctx context.Context) error {
	has, err := s.HasMembers(ctx)
	if err == nil && !has && s.hadMembers.Load() {
		return ErrEmptied
	}
	return err
}

func (s *Store) seal(key, field string, plain []byte) string {
	return s.keys.Seal(slot(key, field), plain)
}

func (s *Store) sealJSON(key, field string, v any) string {
	plain, _ := json.Marshal(v) // only this package's plain structs come here
	return s.seal(key, field, plain)
}

func (s *Store) openJSON(key, field, sealed string, v any) error {
	plain, err := s.keys.Open(slot(key, field), sealed)
	if err != nil || json.Unmarshal(plain, v) != nil {
		return fmt.Errorf("open %s %s: %w", key, field, ErrDamaged)
	}
	return nil
}

// get returns a hash's fields, with "" for one that is absent.
func (s *Store) get(ctx context.Context, key string, fields ...string) ([]string, error) {
	if len(fields) == 0 {
		return nil, nil
	}
	values, err := query(ctx, s, func(pipe redis.Pipeliner) reply[[]any] { return pipe.HMGet(ctx, key, fields...) })
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	return texts(values), nil
}

// getAll returns a whole hash.
func (s *Store) getAll(ctx context.Context, key string) (map[string]string, error) {
	fields, err := query(ctx, s, func(pipe redis.Pipeliner) reply[map[string]string] { return pipe.HGetAll(ctx, key) })
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	return fields, nil
}

// reply is a queued command whose answer is a T.
type reply[T any] interface{ Val() T }

// query sends one read.
func query[T any](ctx context.Context, s *Store, queue func(redis.Pipeliner) reply[T]) (value T, err error) {
	var r reply[T]
	if err := s.backend.Query(ctx, func(pipe redis.Pipeliner) { r = queue(pipe) }); err != nil {
		return value, err
	}
	return r.Val(), nil
}

// pipeline sends the reads that queue adds in one round trip.
func (s *Store) pipeline(ctx context.Context, queue func(redis.Pipeliner)) error {
	if err := s.backend.Query(ctx, queue); err != nil {
		return fmt.Errorf("read the store: %w", err)
	}
	return nil
}

// texts flattens a reply that is a list of strings and nils.
func texts(reply any) []string {
	values, _ := reply.([]any)
	out := make([]string, len(values))
	for i, v := range values {
		out[i], _ = v.(string)
	}
	return out
}
