// Package home keeps a device's folder: its enrolment, its locks, and files that
// are replaced whole. Any number of processes may share one.
package home

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/unsay/unsay/internal/durable"
)

// Home is the path of a device's folder.
type Home string

// Default returns the folder used when --home is not given.
func Default() (Home, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("cannot find a folder for this device's files (%w); pass --home", err)
	}
	return Home(filepath.Join(dir, "unsay")), nil
}

// Path returns the path of a file in the home.
func (h Home) Path(name string) string { return filepath.Join(string(h), name) }

// Lock takes a named lock that other processes respect. It gives up after
// patience, so that a stopped process cannot hang this one's host.
func (h Home) Lock(name string, patience time.Duration) (unlock func(), err error) {
	lock := flock.New(h.Path(name+".lock"), flock.SetPermissions(0o600))
	held, err := lock.TryLock()
	if errors.Is(err, os.ErrNotExist) {
		err = os.MkdirAll(string(h), 0o700)
	}
	if err == nil && !held {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if _, err = lock.TryLockContext(ctx, time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
			return nil, fmt.Errorf("another unsay process is holding %s; stop it if it has hung", lock.Path())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the folder %s (%w); make it writable or pass another --home", h, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

const listenerLock = "listener-"

// LockListener takes the lock that processes serving one listener share.
func (h Home) LockListener(name string, patience time.Duration) (unlock func(), err error) {
	return h.Lock(listenerLock+name, patience)
}

// Listeners names everyone served from this home. It goes by their locks, which
// outlast damage to the ledger.
func (h Home) Listeners() (names []string) {
	files, _ := os.ReadDir(string(h)) // the ledger may still know them
	for _, f := range files {
		if name, ok := strings.CutPrefix(f.Name(), listenerLock); ok && strings.HasSuffix(name, ".lock") {
			names = append(names, strings.TrimSuffix(name, ".lock"))
		}
	}
	return names
}

// Replace writes a file whole and durably, or leaves the old one. The caller
// holds the lock that guards the file.
func (h Home) Replace(name string, write func(io.Writer) error) error {
	durable.RemoveLeftovers(h.Path(name))
	return durable.Replace(h.Path(name), write)
}
