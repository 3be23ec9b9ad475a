// Package rotate moves a store to a new sealing key while relays are serving it.
package rotate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/relay/internal/store/stamp"
)

const (
	maxPasses = 10
	// fieldsAtOnce bounds how long one script keeps Redis from other work.
	fieldsAtOnce = 100
)

// ErrKeyNotShared means that a running relay's key file lacks the new key.
var ErrKeyNotShared = errors.New("a running relay does not have the new key yet")

// swapScript leaves alone a value that a relay has changed since it was read.
var swapScript = &backend.Script{Name: "reseal", Source: `
local swapped = 0
for i = 1, #ARGV, 3 do
  if redis.call('HGET', KEYS[1], ARGV[i]) == ARGV[i + 1] then
    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2])
    swapped = swapped + 1
  end
end
return swapped`}

// Result is what a rotation did.
type Result struct {
	Key      string `json:"key"`
	Resealed int    `json:"resealed"`
	// Damaged counts values that did not open, and were left as they were.
	Damaged int `json:"damaged"`
}

// Run adds a key to the key file, unless the file already has a newer one than
// the store uses, and reseals every value with it. Running relays get notice to
// object to the key, and notice again to start using it. The store is whole at
// every step, so a rotation can be interrupted.
func Run(ctx context.Context, b backend.Backend, keys *seal.Keyring, notice time.Duration) (result Result, err error) {
	found, err := stamp.Read(ctx, b)
	if err != nil {
		return result, err
	} else if found == (stamp.Stamp{}) {
		return result, errors.New("no relay has used this store: check --data or --redis")
	} else if err := found.Adopt(keys); err != nil {
		return result, err
	}
	if result.Key = keys.Newest(); result.Key == keys.Active() {
		if result.Key, err = keys.AddKey(); err != nil {
			return result, err
		}
	}
	// advance replaces the stamp, unless someone else has, and lets the relays see it.
	advance := func(to stamp.Stamp) error {
		if found, err = to.WriteOver(ctx, b, found); err != nil {
			return err
		} else if found != to {
			return errors.New("a restore or another rotation is under way: let it finish, then run this again")
		}
		select {
		case <-time.After(notice):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	proposal := found
	proposal.Next = result.Key
	if err := advance(proposal); err != nil {
		return result, err
	}
	if lacking, err := stamp.Lacking(ctx, b); err != nil {
		return result, err
	} else if lacking {
		return result, ErrKeyNotShared
	}
	if err := keys.Use(result.Key); err != nil {
		return result, err
	}
	if err := advance(stamp.New(keys)); err != nil {
		return result, err
	}
	for range maxPasses {
		pass := resealer{b: b, keys: keys}
		err := b.Scan(ctx, stamp.Pattern, func(key string) error { return pass.reseal(ctx, key) })
		result.Resealed, result.Damaged = result.Resealed+pass.swapped, pass.damaged
		if err != nil || pass.old == 0 {
			return result, err
		}
	}
	return result, errors.New("a relay is still sealing with an older key: restart it, then run this again")
}

// resealer is one pass over the store.
type resealer struct {
	b                     backend.Backend
	keys                  *seal.Keyring
	old, swapped, damaged int
}

// reseal relies on the store's rule that a sealed value is a whole field of a hash.
func (r *resealer) reseal(ctx context.Context, key string) error {
	if key == stamp.Key {
		return nil
	}
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		pairs, next, err := r.b.Client().HScan(ctx, key, cursor, "", fieldsAtOnce).Result()
		if err != nil && strings.Contains(err.Error(), "WRONGTYPE") {
			return nil
		} else if err != nil {
			return fmt.Errorf("read %s: %w", key, err)
		}
		cursor = next
		var swaps []string
		for i := 0; i < len(pairs); i += 2 {
			field, value := pairs[i], pairs[i+1]
			if id, sealed := seal.KeyID(value); !sealed || id == r.keys.Active() {
				continue
			}
			slot := seal.Slot(key, field)
			if plain, err := r.keys.Open(slot, value); err != nil {
				r.damaged++
			} else {
				r.old++
				swaps = append(swaps, field, value, r.keys.Seal(slot, plain))
			}
		}
		if swaps != nil {
			swapped, err := r.b.Write(ctx, swapScript, []string{key}, swaps...)
			if err != nil {
				return err
			}
			r.swapped += int(swapped.(int64))
		}
	}
	return nil
}
