package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/embedded"
	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/relay/internal/store/stamp"
)

// storeFlags say where the data and its key are. Every subcommand takes them.
type storeFlags struct {
	Data    string `env:"UNSAY_DATA" default:"unsay-data" placeholder:"DIR" help:"Directory of the embedded store and, by default, the key file (default: unsay-data)."`
	Redis   string `env:"UNSAY_REDIS" placeholder:"URL" help:"Use this Redis in place of the embedded store: redis://, rediss://, unix://, redis+sentinel:// or redis+cluster://."`
	KeyFile string `env:"UNSAY_KEY_FILE" placeholder:"FILE" help:"File of the keys that seal the data (default: DIR/relay.key)."`
}

func (f storeFlags) keyPath() string { return cmp.Or(f.KeyFile, filepath.Join(f.Data, "relay.key")) }

// storeName lets a person notice a forgotten --redis. It leaves out the URL, which can hold a password.
func (f storeFlags) storeName() string {
	if f.Redis != "" {
		return "Redis"
	}
	return "the embedded store in " + f.Data
}

// open returns the store, ready to serve, and its keys.
func (f storeFlags) open(ctx context.Context, minReplicas int, log *slog.Logger) (*stamp.Watched, *seal.Keyring, error) {
	b, err := f.connect(ctx, minReplicas, log)
	if err != nil {
		return nil, nil, err
	}
	keys, err := stamp.Claim(ctx, b, f.keyPath())
	if redis, ok := b.(*backend.Redis); ok && err == nil {
		err = redis.CheckChannel(ctx, store.Channel(keys))
	}
	if err != nil {
		_ = b.Close()
		return nil, nil, err
	}
	return stamp.Watch(b, keys, log), keys, nil
}

// connect returns the store without looking at what it holds.
func (f storeFlags) connect(ctx context.Context, minReplicas int, log *slog.Logger) (backend.Backend, error) {
	if f.Redis != "" {
		return backend.Open(ctx, backend.Config{URL: f.Redis, MinReplicas: minReplicas, Log: log})
	}
	if minReplicas != 0 {
		return nil, errors.New("the embedded store has no replicas: use --redis, or drop --min-replicas")
	}
	return embedded.Open(f.Data)
}

// keyring returns the keys without opening the store, so it works beside a running relay.
func (f storeFlags) keyring() (*seal.Keyring, error) {
	keys, err := seal.Load(f.keyPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no key file at %s: give the relay's --data or --key-file (unsay-relay serve makes the key when it first starts)", f.keyPath())
	} else if err != nil {
		return nil, err
	}
	return keys, keys.Use(keys.Newest())
}

// notice is how long running relays need to see a change of stamp. None can be
// running on an embedded store that this process has open.
func (f storeFlags) notice() time.Duration {
	if f.Redis == "" {
		return 0
	}
	return stamp.Notice
}
