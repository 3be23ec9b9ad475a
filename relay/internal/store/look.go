package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/wire"
)

const (
	// lookField, in a patient's state, changes with each write that the rest of the state does not show.
	lookField = "look"
	// lookSubject is that of news which is for the worklist alone. Its body is the patient's key.
	lookSubject = "look"
	hintPrefix  = "due:"
)

// lookAgain has the worklist read the patient anew, on every node. Put it last in any
// change that can add, alter or clear their row, unless announceLedgers is there.
func (s *Store) lookAgain(c *change, p space) {
	c.do("HSET", p.state(), lookField, telling.NewRun())
	c.announce(s.channel, lookSubject+" "+string(p))
}

// Key names a patient without saying who they are.
func (s *Store) Key(patient string) string { return string(s.space(patient)) }

// OnChange has fn called with the key of each patient who may have changed: through
// this Store, or through any other while Listen is subscribed. It must not block.
func (s *Store) OnChange(fn func(key string)) { s.onChange.Store(&fn) }

// Subscription numbers Listen's present subscription, and is 0 if there is none.
// OnChange has missed nothing that reached this node for as long as it has been the same.
func (s *Store) Subscription() uint64 { return s.subscription.Load() }

func (s *Store) hear(message string) {
	key, _, _ := strings.Cut(strings.TrimPrefix(message, lookSubject+" "), " ")
	if fn := s.onChange.Load(); fn != nil && isHex(key, nameLength) {
		(*fn)(strings.Clone(key)) // or it would keep a whole revision in memory
	}
}

// Glance is the little that shows whether a patient has changed.
type Glance struct {
	Key string
	// Mark changes with every write that can alter their row, in the same script. Of the
	// first release's writes it misses calls, revocations and receipts that show no divergence.
	Mark string
	// Gone means that there is no such patient in care, and Hidden that they are not the reader's.
	Gone, Hidden bool
	// DischargedAt is set if that is why they are Gone.
	DischargedAt time.Time

	details, callback, hintField, hint string
}

// Glances reads these patients, each with their hint of this name, in one round trip.
func (s *Store) Glances(ctx context.Context, reader Member, hintName string, keys ...string) ([]Glance, error) {
	type replies struct {
		state             *redis.SliceCmd
		devices, diverged *redis.IntCmd
	}
	all, field := make([]replies, len(keys)), hintPrefix+hintName
	if len(keys) == 0 {
		return nil, nil
	}
	err := s.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, key := range keys {
			p := space(key)
			all[i] = replies{
				pipe.HMGet(ctx, p.state(), grantField(reader.ID), field, erasedField, patientField, callbackField, string(allView), toldField, lookField, restoredField, dischargedField),
				pipe.HLen(ctx, p.devices()), pipe.HLen(ctx, p.diverged()),
			}
		}
	})
	if err != nil && !IsDamage(err) {
		return nil, err
	}
	out := make([]Glance, len(keys))
	for i, r := range all {
		for _, err := range []error{r.state.Err(), r.devices.Err(), r.diverged.Err()} {
			if err != nil && !IsDamage(err) {
				return nil, fmt.Errorf("read the store: %w", err)
			}
		}
		state := texts(r.state.Val())
		if r.state.Err() != nil { // not a hash, so not even its grants are known
			out[i] = Glance{Key: keys[i], Mark: "damaged", Hidden: reader.Role != wire.Admin, hintField: field}
			continue
		}
		g := Glance{Key: keys[i], details: state[3], callback: state[4], hintField: field, hint: state[1]}
		sum := sha256.Sum256([]byte(strings.Join(append(state[2:9:9], strconv.FormatInt(r.devices.Val(), 10), strconv.FormatInt(r.diverged.Val(), 10)), " ")))
		g.Mark = hex.EncodeToString(sum[:12])
		g.Gone = state[2] != "" || g.details == "" && state[5] == ""
		if !g.Gone && state[9] != "" {
			g.Gone, g.DischargedAt = true, s.dischargedAt(space(g.Key), state[9])
		}
		g.Hidden = reader.Role != wire.Admin && state[0] != s.proof(space(g.Key), reader.ID)
		out[i] = g
	}
	return out, nil
}

// Callback returns the request for a call that was waiting at g, if any.
func (s *Store) Callback(g Glance) *wire.Callback { return s.openCallback(space(g.Key), g.callback) }

// OpenHint reads g's hint into v, and reports whether there was a sound one.
func (s *Store) OpenHint(g Glance, v any) bool {
	return g.hint != "" && s.openJSON(space(g.Key).state(), g.hintField, g.hint, v) == nil
}

// PutHint stores a patient's hint of this name. It is the caller's to make it say which
// Mark it holds for. With announce, every node looks at the patient again.
func (s *Store) PutHint(ctx context.Context, key, name string, hint any, announce bool) error {
	p, field := space(key), hintPrefix+name
	var c change
	c.require(p.state(), erasedField, "", errDone)
	c.do("HSET", p.state(), field, s.sealJSON(p.state(), field, hint))
	if announce {
		c.announce(s.channel, lookSubject+" "+key)
	}
	return s.commit(ctx, &c)
}

// KeysAfter returns up to n patients' keys, in order.
func (s *Store) KeysAfter(ctx context.Context, after string, n int) ([]string, error) {
	keys, err := query(ctx, s, func(pipe redis.Pipeliner) reply[[]string] {
		return pipe.ZRangeByLex(ctx, patientsKey, &redis.ZRangeBy{Min: "(" + after, Max: "+", Count: int64(n)})
	})
	if err != nil {
		return nil, fmt.Errorf("list patients: %w", err)
	}
	return keys, nil
}

// Listed returns those of keys that the directory lists for reader. Glances checks the grants.
func (s *Store) Listed(ctx context.Context, reader Member, keys []string) (listed []string, err error) {
	if reader.Role == wire.Admin {
		return keys, nil
	}
	for some := range slices.Chunk(keys, 10*pageSize) {
		grants, err := s.get(ctx, grantsKey(reader.ID), some...)
		if err != nil {
			return nil, err
		}
		for i, grant := range grants {
			if grant != "" {
				listed = append(listed, some[i])
			}
		}
	}
	return listed, nil
}

// IsDamage reports whether err is about what is stored, so that trying again will not help.
func IsDamage(err error) bool {
	return errors.Is(err, ErrDamaged) || err != nil && strings.Contains(err.Error(), "WRONGTYPE")
}
