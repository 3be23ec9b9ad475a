package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strconv"

	"github.com/unsay/unsay/relay/internal/backend"
	"github.com/unsay/unsay/relay/internal/embedded"
	"github.com/unsay/unsay/relay/internal/seal"
)

const (
	storeFormat = 1
	// metaKey is a hash of the store's format, and a check that only its key file can make.
	metaKey = "unsay:{meta}:store"
)

var claimStore = &backend.Script{Name: "claim", Source: `
redis.call('HSETNX', KEYS[1], 'format', ARGV[1])
redis.call('HSETNX', KEYS[1], 'check', ARGV[2])
return 1`}

type storeFlags struct {
	Data    string `default:"unsay-data" type:"path" placeholder:"DIR" help:"The folder for the key file and the embedded store (default ${default})."`
	Redis   string `placeholder:"URL" help:"A Redis to use in place of the embedded store."`
	KeyFile string `type:"path" placeholder:"FILE" help:"The sealing key. The default is relay.key in --data."`
}

func (f storeFlags) keyPath() string {
	if f.KeyFile != "" {
		return f.KeyFile
	}
	return filepath.Join(f.Data, "relay.key")
}

func (f storeFlags) keyring() (*seal.Keyring, error) {
	keys, err := seal.Load(f.keyPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no key at %s: run unsay-relay serve first, and give this command the same --data or --key-file", f.keyPath())
	}
	return keys, err
}

func (f storeFlags) open(ctx context.Context, minReplicas int, log *slog.Logger) (b backend.Backend, keys *seal.Keyring, err error) {
	switch {
	case f.Redis != "":
		b, err = backend.Open(ctx, backend.Config{URL: f.Redis, MinReplicas: minReplicas, Log: log})
	case minReplicas > 0:
		err = errors.New("the embedded store has no replicas: use --min-replicas with --redis")
	default:
		b, err = embedded.Open(f.Data)
	}
	if err != nil {
		return nil, nil, err
	}
	if keys, err = f.unlock(ctx, b); err != nil {
		_ = b.Close()
		return nil, nil, err
	}
	return b, keys, nil
}

// unlock returns the store's keys, and makes them only for an empty store.
func (f storeFlags) unlock(ctx context.Context, b backend.Backend) (*seal.Keyring, error) {
	meta, err := b.Client().HGetAll(ctx, metaKey).Result()
	if err != nil {
		return nil, fmt.Errorf("read the store: %w", err)
	}
	if format, _ := strconv.Atoi(meta["format"]); format > storeFormat {
		return nil, fmt.Errorf("the store has format %d, from a newer release: upgrade unsay-relay", format)
	}
	keys, err := seal.Load(f.keyPath())
	if errors.Is(err, fs.ErrNotExist) {
		missing := fmt.Errorf("the store has data but there is no key at %s: put the key file back, or name it with --key-file", f.keyPath())
		if err = b.Scan(ctx, "unsay:*", func(string) error { return missing }); err == nil {
			keys, err = seal.Create(f.keyPath())
		}
	}
	if err != nil {
		return nil, err
	}
	check := keys.Name("store")
	if len(meta) == 0 {
		if _, err := b.Write(ctx, claimStore, []string{metaKey}, strconv.Itoa(storeFormat), check); err != nil && !errors.Is(err, backend.ErrOutcomeUnknown) {
			return nil, fmt.Errorf("set up the store: %w", err)
		}
		if meta, err = b.Client().HGetAll(ctx, metaKey).Result(); err != nil {
			return nil, fmt.Errorf("read the store: %w", err)
		}
	}
	if meta["check"] != check {
		return nil, fmt.Errorf("%s is the wrong key for this store: name the right one with --key-file", f.keyPath())
	}
	return keys, nil
}
