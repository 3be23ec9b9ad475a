package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/relay/internal/store/stamp"
)

// writesInFlight lets the backend batch a restore's writes.
const writesInFlight = 64

var commandScript = &backend.Script{Name: "restore", Source: `
redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
return 1`}

// Backup is a file that has been read to its end, and that the keys open.
type Backup struct {
	Header
	file     io.ReadSeeker
	keys     *seal.Keyring
	sections map[string]int // how many each tag has
}

// Check reads all of file and touches no store.
func Check(file io.ReadSeeker, keys *seal.Keyring) (*Backup, error) {
	b := &Backup{file: file, keys: keys, sections: map[string]int{}}
	var missing string
	var err error
	b.Header, err = read(file, func(e entry) error {
		b.sections[e.Section]++
		for _, value := range e.Values {
			if id, sealed := seal.KeyID(value); sealed && missing == "" && !keys.Holds(id) {
				missing = id
			}
		}
		return nil
	})
	if err == nil && missing != "" {
		err = stamp.WrongKey(missing)
	}
	if err := cmp.Or(err, b.Store.Adopt(keys)); err != nil {
		return nil, err
	}
	return b, nil
}

// Holds reports whether file has a key, however much of the rest can be read.
func Holds(file io.Reader, key string) (held bool) {
	_, _ = read(file, func(e entry) error {
		held = held || e.Key == key
		return nil
	})
	return held
}

// Options adjust a restore.
type Options struct {
	// Replace allows a store that is not empty.
	Replace bool
	// Notice is how long running relays get to stop serving before anything is deleted.
	Notice time.Duration
	// Finish, if set, runs on the restored data before any relay may serve it.
	Finish func(context.Context) error
}

// Restore makes the store hold the backup and nothing else. Until it returns
// nil, the store's stamp keeps every relay from serving it.
func (b *Backup) Restore(ctx context.Context, store backend.Backend, options Options) error {
	found, err := stamp.Read(ctx, store)
	if err != nil && !options.Replace {
		return err
	}
	empty, err := stamp.Empty(ctx, store)
	if err != nil {
		return err
	} else if !empty && !options.Replace {
		return errors.New("the store is not empty, and nothing was changed: to discard what it holds, back it up and then add --replace")
	}
	// Going on would undo a rotation, or wipe another deployment.
	if id, sealed := seal.KeyID(found.Check); sealed && !empty && !b.keys.Holds(id) {
		return fmt.Errorf("the store has a newer key or is another deployment's, and nothing was changed: %w; "+
			"if that key is lost, restore into an empty store", stamp.WrongKey(id))
	}
	// An old backup must not bring back a key that was rotated away.
	if err := b.keys.Use(b.keys.Newest()); err != nil {
		return err
	}
	restoring := stamp.New(b.keys)
	restoring.Restoring = true
	if err := restoring.Write(ctx, store); err != nil {
		return err
	}
	if found != (stamp.Stamp{}) {
		select {
		case <-time.After(options.Notice):
		case <-ctx.Done():
		}
	}
	if err = b.fill(ctx, store); err == nil && options.Finish != nil {
		err = options.Finish(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w; no relay will serve this store until restore --replace has finished", err)
	}
	return stamp.New(b.keys).Write(ctx, store)
}

func (b *Backup) fill(ctx context.Context, store backend.Backend) error {
	err := inParallel(ctx, store, func(do commandFunc) error {
		return store.Scan(ctx, stamp.Pattern, func(key string) error {
			if key == stamp.Key {
				return nil
			}
			return do("DEL", key)
		})
	})
	if err != nil {
		return err
	}
	if _, err := b.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return inParallel(ctx, store, func(do commandFunc) error {
		seen, last := map[string]int{}, false
		header, err := read(b.file, func(e entry) error {
			if e.Section != "" {
				seen[e.Section]++
				last = seen[e.Section] == b.sections[e.Section]
			} else if last {
				return do(writeCommand[e.Type], e.Key, e.Values...)
			}
			return nil
		})
		if err == nil && (header.Store != b.Store || !header.TakenAt.Equal(b.TakenAt)) {
			return errors.New("the backup changed while it was being restored")
		}
		return err
	})
}

type commandFunc func(name, key string, args ...string) error

// inParallel runs the commands that issue passes to do, in any order, and waits for them.
func inParallel(ctx context.Context, store backend.Backend, issue func(do commandFunc) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writesInFlight)
	err := issue(func(name, key string, args ...string) error {
		group.Go(func() error {
			_, err := store.Write(ctx, commandScript, []string{key}, append([]string{name}, args...)...)
			return err
		})
		return ctx.Err()
	})
	return cmp.Or(group.Wait(), err)
}
