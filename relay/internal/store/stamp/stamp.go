// Package stamp keeps the record that says which format a store has, which key
// seals it, and whether a restore is under way. Start with Claim, then Watch.
package stamp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/seal"
)

const (
	// Version is the format of the store that this release reads and writes.
	Version = 1
	// Key names the hash that holds the stamp.
	Key = "unsay:format"
	// Pattern matches every key of the relay's, Key included.
	Pattern = "unsay:*"
)

var (
	// ErrRestoring means that a restore is running or was interrupted.
	ErrRestoring = errors.New("a restore of this store has not finished: wait for it, or run unsay-relay restore --replace again")
	// ErrWrongKey means that the key file does not open the store.
	ErrWrongKey = errors.New("the key file does not open this data")

	errFound = errors.New("found")
)

var (
	readScript = &backend.Script{Name: "read stamp", Source: `
return redis.call('HMGET', KEYS[1], 'version', 'check', 'restoring', 'next')`}
	writeScript = &backend.Script{Name: "write stamp", Source: `
if ARGV[5] == '*' or ARGV[5] == (redis.call('HGET', KEYS[1], 'check') or '') then
  redis.call('HSET', KEYS[1], 'version', ARGV[1], 'check', ARGV[2], 'restoring', ARGV[3], 'next', ARGV[4])
  redis.call('HDEL', KEYS[1], 'lacking')
end
return redis.call('HMGET', KEYS[1], 'version', 'check', 'restoring', 'next')`}
	objectScript = &backend.Script{Name: "object to a key", Source: `
if redis.call('HGET', KEYS[1], 'next') == ARGV[1] then redis.call('HSET', KEYS[1], 'lacking', '1') end
return 1`}
)

// Stamp describes a store, or a backup of one. The zero value is no stamp.
type Stamp struct {
	Version int `json:"version"`
	// Check is a known value, sealed under the key that new values must use.
	Check     string `json:"check"`
	Restoring bool   `json:"-"`
	// Next is the id of a key that a rotation proposes. A relay that lacks it says so.
	Next string `json:"-"`
}

// New returns the stamp of a store sealed with keys' active key.
func New(keys *seal.Keyring) Stamp {
	return Stamp{Version: Version, Check: keys.Seal(Key, []byte(keys.Name("key check")))}
}

// Read returns the store's stamp.
func Read(ctx context.Context, b backend.Backend) (Stamp, error) {
	return parse(b.Read(ctx, readScript, []string{Key}))
}

// Write replaces the store's stamp.
func (s Stamp) Write(ctx context.Context, b backend.Backend) error {
	_, err := s.WriteOver(ctx, b, Stamp{Check: "*"})
	return err
}

// WriteOver replaces the store's stamp only if it is still old, and returns the one that stands.
func (s Stamp) WriteOver(ctx context.Context, b backend.Backend, old Stamp) (Stamp, error) {
	return parse(b.Write(ctx, writeScript, []string{Key}, strconv.Itoa(s.Version), s.Check, strconv.FormatBool(s.Restoring), s.Next, old.Check))
}

// Lacking reports whether a relay has said that it lacks the stamp's Next key.
func Lacking(ctx context.Context, b backend.Backend) (bool, error) {
	return b.Client().HExists(ctx, Key, "lacking").Result()
}

func parse(reply any, err error) (Stamp, error) {
	fields, _ := reply.([]any)
	if err != nil || len(fields) != 4 || fields[0] == nil {
		return Stamp{}, err
	}
	check, _ := fields[1].(string)
	next, _ := fields[3].(string)
	version, err := strconv.Atoi(fmt.Sprint(fields[0]))
	if err != nil || version < 1 {
		return Stamp{}, fmt.Errorf("the store's %s record is damaged: restore a backup into an empty store", Key)
	}
	return Stamp{Version: version, Check: check, Restoring: fields[2] == "true", Next: next}, nil
}

// Usable returns an error unless the stamped data is whole and in a known format.
func (s Stamp) Usable() error {
	if s.Version > Version {
		return fmt.Errorf("the data has format version %d, from a newer release: upgrade unsay-relay", s.Version)
	}
	if s.Restoring {
		return ErrRestoring
	}
	return nil
}

// Adopt checks that the stamped data can be served with keys, and makes keys
// seal with the key that the stamp names.
func (s Stamp) Adopt(keys *seal.Keyring) error {
	if err := s.Usable(); err != nil {
		return err
	}
	id, _ := seal.KeyID(s.Check)
	if plain, err := keys.Open(Key, s.Check); err != nil || string(plain) != keys.Name("key check") {
		return WrongKey(id)
	}
	return keys.Use(id)
}

// WrongKey is the error for data that needs the key named id.
func WrongKey(id string) error {
	return fmt.Errorf("%w: set --key-file to the latest copy of the file that holds key %s", ErrWrongKey, id)
}

// Claim returns the keys of the store, from keyFile. Only for an empty store
// does it make that file.
func Claim(ctx context.Context, b backend.Backend, keyFile string) (*seal.Keyring, error) {
	found, err := Read(ctx, b)
	if err != nil {
		return nil, fmt.Errorf("read the store: %w", err)
	}
	empty := found == Stamp{}
	if empty {
		if empty, err = Empty(ctx, b); err != nil {
			return nil, fmt.Errorf("read the store: %w", err)
		}
	}
	keys, err := seal.Load(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		if !empty {
			return nil, fmt.Errorf("the store is already in use but there is no key file at %s: set --key-file to the file it was made with", keyFile)
		}
		keys, err = seal.Create(keyFile)
	}
	if err != nil {
		return nil, err
	}
	if found == (Stamp{}) {
		if found, err = restamp(ctx, b, keys); err != nil {
			return nil, err
		}
	}
	return keys, found.Adopt(keys)
}

// Empty reports whether the store holds nothing but, perhaps, a stamp.
func Empty(ctx context.Context, b backend.Backend) (bool, error) {
	err := b.Scan(ctx, Pattern, func(key string) error {
		if key == Key {
			return nil
		}
		return errFound
	})
	if errors.Is(err, errFound) {
		return false, nil
	}
	return err == nil, err
}

// restamp stamps a store that has no stamp, and returns the stamp that won. A
// store can have data all the same, if it was flushed under a running relay or
// lost one shard, so a sealed value stands in for the key check.
func restamp(ctx context.Context, b backend.Backend, keys *seal.Keyring) (Stamp, error) {
	err := b.Scan(ctx, Pattern, func(key string) error {
		for _, value := range b.Client().HVals(ctx, key).Val() { // none unless it is a hash
			if id, ok := seal.KeyID(value); ok {
				if !keys.Holds(id) {
					return WrongKey(id)
				}
				return errFound
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, errFound) {
		return Stamp{}, err
	}
	// With no stamp to say otherwise, the newest key is the one least likely to have leaked.
	if err := keys.Use(keys.Newest()); err != nil {
		return Stamp{}, err
	}
	stamp, err := New(keys).WriteOver(ctx, b, Stamp{})
	if errors.Is(err, backend.ErrOutcomeUnknown) {
		// Too few replicas must not keep the relay from serving reads: Watch puts a lost stamp back.
		if found, _ := Read(ctx, b); found != (Stamp{}) {
			return found, nil
		}
	}
	return stamp, err
}
