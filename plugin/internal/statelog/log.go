// Package statelog keeps a device's tables in memory and in one append-only file
// that several processes share.
//
// The replica and the ledger are in the same file so that they cannot disagree
// after a power cut: the sync that records a serving also covers the revision
// it served. Start with Log.Do.
package statelog

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/unsay/unsay/internal/durable"
	"github.com/unsay/unsay/plugin/internal/home"
)

const (
	fileName    = "state.log"
	damagedName = "state.log.damaged"
	// madeName is an empty file that tells a log that was lost from one not yet begun.
	madeName = "state.log.made"
	// slack is how many outdated rows the file may hold, beyond one per live row.
	slack        = 1000
	lockPatience = 2 * time.Second
)

// Log is one process's view of the file.
type Log struct {
	home     home.Home
	logger   *slog.Logger
	onDamage func()

	mu      sync.Mutex
	tables  map[string]table
	file    *os.File // open only inside Do, because Windows cannot replace an open file
	header  string   // of the file that was read; empty if it must be written whole
	offset  int64    // how much of the file the tables reflect
	written int      // rows in the file, outdated ones included
	failing bool
}

// New returns the home's log, unread. If lines turn out to be damaged, the rest
// are kept, the file is copied aside, and onDamage runs inside that Do.
func New(h home.Home, logger *slog.Logger, onDamage func()) *Log {
	return &Log{home: h, logger: logger, onDamage: onDamage, tables: map[string]table{}}
}

// Do runs fn with the tables up to date and other processes shut out, then
// appends what it changed, as one line. If that fails the changes stay in memory
// for the next try: a full disk must not hide a new revision. Call Sync for a
// change that has to be on disk.
func (l *Log) Do(fn func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	unlock, err := l.home.Lock("state", lockPatience)
	if err != nil {
		return err
	}
	defer unlock()
	defer l.closeFile()
	if err := l.catchUp(); err != nil {
		return fmt.Errorf("cannot read %s: %w", l.home.Path(fileName), err)
	}
	fn()
	err = l.flush()
	if err != nil && !l.failing {
		l.logger.Error("cannot save this device's state; free some disk space", "error", err)
	}
	l.failing = err != nil
	return nil
}

// Sync, inside Do, makes every change so far durable.
func (l *Log) Sync() error {
	if err := l.flush(); err != nil || l.file == nil {
		return err
	}
	return l.file.Sync()
}

// Erase deletes the file and every row, whether or not the file can be read.
func (l *Log) Erase() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget()
	unlock, err := l.home.Lock("state", lockPatience)
	if err != nil {
		return err
	}
	defer unlock()
	for _, name := range []string{madeName, fileName, fileName + ".new", damagedName} { // a released plugin writes through .new
		durable.RemoveLeftovers(l.home.Path(name))
		if err := os.Remove(l.home.Path(name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (l *Log) forget() {
	for _, t := range l.tables {
		t.forget()
	}
	l.header, l.offset, l.written = "", 0, 0
}

func (l *Log) closeFile() {
	if l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}

// catchUp reads what other processes have appended.
func (l *Log) catchUp() error {
	f, err := os.OpenFile(l.home.Path(fileName), os.O_RDWR, 0)
	if errors.Is(err, os.ErrNotExist) {
		if l.offset > 0 {
			l.forget()
		}
		// Unsaved rows mean that the loss is known, and the disk is full.
		if _, err := os.Stat(l.home.Path(madeName)); err == nil && len(l.changes()) == 0 {
			l.logger.Error("this device's state has been deleted", "file", l.home.Path(fileName))
			l.onDamage()
		}
		return nil
	}
	if err != nil {
		return err
	}
	l.file = f
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	header, err := readHeader(f)
	if err != nil {
		return err
	}
	if size == l.offset && size > 0 && (header == l.header || l.header == "") {
		return nil
	}
	// Unsaved rows cannot be merged with another process's, so the file wins.
	if header == "" || header != l.header || size < l.offset || len(l.changes()) > 0 {
		l.forget()
		l.header, l.offset = header, int64(len(header))
	}
	end, damaged, err := l.replay(io.NewSectionReader(f, l.offset, size-l.offset))
	if err != nil {
		l.forget()
		return err
	}
	l.offset += end
	if damaged || header == "" {
		l.salvage(size)
	} else if l.offset < size {
		return f.Truncate(l.offset)
	}
	return nil
}

func (l *Log) salvage(size int64) {
	err := l.home.Replace(damagedName, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(l.file, 0, size))
		return err
	})
	l.logger.Error("this device's state was damaged; keeping what can be read", "copy", l.home.Path(damagedName), "copyError", err)
	l.header, l.offset = "", size
	l.onDamage()
}

func (l *Log) changes() map[string]map[string]any {
	changes := map[string]map[string]any{}
	for name, t := range l.tables {
		for key := range t.unsaved() {
			if changes[name] == nil {
				changes[name] = map[string]any{}
			}
			changes[name][key] = t.row(key)
		}
	}
	return changes
}

func (l *Log) flush() error {
	changes := l.changes()
	if len(changes) == 0 {
		return nil
	}
	live := 0
	for _, t := range l.tables {
		live += t.size()
	}
	if l.header == "" || l.written > 2*live+slack {
		// On a nearly full disk an append may still fit where a rewrite did not.
		if err := l.rewrite(); err == nil || l.header == "" {
			return err
		}
	}
	line, err := encodeLine(changes)
	if err == nil && l.file == nil {
		l.file, err = os.OpenFile(l.home.Path(fileName), os.O_RDWR, 0)
	}
	if err != nil {
		return err
	}
	if _, err := l.file.WriteAt(line, l.offset); err != nil {
		return errors.Join(err, l.file.Truncate(l.offset))
	}
	l.offset += int64(len(line))
	for name, rows := range changes {
		l.written += len(rows)
		clear(l.tables[name].unsaved())
	}
	return nil
}

// rewrite replaces the file with one line per live row.
func (l *Log) rewrite() error {
	l.closeFile()
	header := newHeader()
	size, rows := len(header), 0
	err := l.home.Replace(fileName, func(w io.Writer) error {
		_, _ = io.WriteString(w, header) // w keeps an error until it is flushed
		for name, t := range l.tables {
			for _, key := range t.Keys() {
				line, err := encodeLine(map[string]map[string]any{name: {key: t.row(key)}})
				if err != nil {
					return err
				}
				_, _ = w.Write(line)
				size, rows = size+len(line), rows+1
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	_ = os.WriteFile(l.home.Path(madeName), nil, 0o600) // the state is saved, and the next rewrite tries again
	l.header, l.offset, l.written = header, int64(size), rows
	for _, t := range l.tables {
		clear(t.unsaved())
	}
	return nil
}
