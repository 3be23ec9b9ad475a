// Package durable writes private files that a crash leaves either whole or absent.
package durable

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

// Create writes a new file, mode 0600. The error wraps os.ErrExist if path is taken.
func Create(path string, write func(io.Writer) error) error {
	return publish(path, write, func(temp, path string) error {
		err := os.Link(temp, path)
		if err == nil || errors.Is(err, os.ErrExist) {
			return err
		}
		// Some file systems have no hard links: claim the name, then fill it.
		claim, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(claim.Close(), os.Rename(temp, path))
	})
}

// CanReplaceOpen reports whether Replace works on a file that is open.
const CanReplaceOpen = runtime.GOOS != "windows"

// Writer is what Create and Replace pass on. Sync spares them a long one at the end.
type Writer interface {
	io.Writer
	Sync() error
}

type buffer struct {
	*bufio.Writer
	file *os.File
}

func (b buffer) Sync() error {
	if err := b.Flush(); err != nil {
		return err
	}
	return b.file.Sync()
}

// Replace writes a file, mode 0600, over any that is at path. It keeps the old
// file's owner, so that a command run as root does not lock the service out.
func Replace(path string, write func(io.Writer) error) error {
	return publish(path, write, func(temp, path string) error {
		keepOwner(temp, path)
		return os.Rename(temp, path)
	})
}

// RemoveLeftovers deletes what a killed Create or Replace of path left behind.
// The caller must know that none is running.
func RemoveLeftovers(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if ok, _ := filepath.Match(tempPattern(path), entry.Name()); ok {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}

func tempPattern(path string) string { return filepath.Base(path) + ".*.tmp" }

func publish(path string, write func(io.Writer) error, place func(temp, path string) error) error {
	temp, err := os.CreateTemp(filepath.Dir(path), tempPattern(path))
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	buffered := buffer{bufio.NewWriterSize(temp, 64<<10), temp}
	if err = write(buffered); err == nil {
		err = buffered.Sync()
	}
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	if err := place(temp.Name(), path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// MkdirAll makes a directory and its parents, mode 0700, and syncs each new name.
func MkdirAll(dir string) error {
	parent := filepath.Dir(filepath.Clean(dir))
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	} else if errors.Is(err, os.ErrNotExist) && parent != filepath.Clean(dir) {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return SyncDir(parent)
}

// SyncDir makes the names in a directory survive a power cut. Windows has no such call.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
