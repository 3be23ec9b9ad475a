package embedded

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/unsay/unsay/internal/durable"
)

const (
	// The journal is compacted when it is twice its last compacted size plus this.
	compactSlack = 1 << 20
	// purgeDelay is how long deleted keys, such as an erased patient's, stay in the journal.
	purgeDelay = time.Minute
	// Writes wait while one key is copied, or this many of a hash's fields.
	fieldsAtOnce = 256
	// syncEvery keeps a write's own sync from queueing behind a large one.
	syncEvery = 4 << 20
)

// compaction is a new journal being written, key by key, while writes go on. A change to a key that
// is still to be copied needs no record in it; any other is added. The store's mutex guards it.
type compaction struct {
	pending []command // not in the file yet
}

func (c *compaction) add(cmd command) { c.pending = append(c.pending, cmd) }

// encodeEach gives each command a record of its own, so that none is large.
func encodeEach(commands []command) (records []byte) {
	for _, cmd := range commands {
		records = append(records, encodeRecord([]command{cmd})...)
	}
	return records
}

// followLocked lists a journalled change's keys, and gives it to a compaction that would miss it.
func (s *Store) followLocked(cmd command) {
	missed := false
	for _, key := range cmd.keys() {
		round, listed := s.keys[key]
		if !listed {
			s.keys[key] = s.round
		}
		missed = missed || !listed || round == s.round
	}
	if missed && s.compaction != nil {
		s.compaction.add(cmd)
	}
}

// compactIfDueLocked starts a compaction now, or in a while if keys have been deleted.
func (s *Store) compactIfDueLocked(deleted bool) {
	switch {
	case s.journal.size > s.compactAt:
		s.compactAt = 2 * s.journal.size // until it ends
		s.background.Go(func() { _ = s.Compact() })
	case deleted && s.purge == nil:
		s.purge = time.AfterFunc(purgeDelay, func() { _ = s.Compact() })
	}
}

// Compact rewrites the journal to hold only the present data. Reads and writes go on meanwhile.
func (s *Store) Compact() error { return s.compact(func(w durable.Writer) durable.Writer { return w }) }

// compact writes through wrap, by which a test can step in.
func (s *Store) compact(wrap func(durable.Writer) durable.Writer) error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal == nil {
		return errNotWritable
	}
	if s.purge != nil {
		s.purge.Stop()
		s.purge = nil
	}
	s.compaction, s.round = &compaction{}, s.round+1
	err := s.journal.rewrite(func(w durable.Writer) error { return s.copyLocked(wrap(w)) })
	if s.compaction = nil; err != nil { // the writes are safe in the old journal
		s.compactAt = s.journal.size + compactSlack
		s.compactIfDueLocked(true)
		return fmt.Errorf("compact the journal: %w", err)
	}
	s.compacted, s.compactAt = s.journal.size, 2*s.journal.size+compactSlack
	return nil
}

// copyLocked writes the keys and all that happens meanwhile. It lets go of the mutex at each step.
func (s *Store) copyLocked(w durable.Writer) error {
	c, db, unsynced := s.compaction, s.draft.db, 0
	step := func(sync bool) error {
		commands := c.pending
		c.pending = nil
		s.mu.Unlock()
		defer s.mu.Lock()
		records := encodeEach(commands)
		_, err := w.Write(records)
		if unsynced += len(records); err == nil && (sync || unsynced > syncEvery) {
			unsynced, err = 0, w.Sync()
		}
		return err
	}
	for key, round := range s.keys {
		if round == s.round { // made since this began
			continue
		}
		if s.keys[key] = s.round; !db.Exists(key) {
			delete(s.keys, key)
		}
		var fields []string
		var commands []command
		var err error
		if db.Type(key) == "hash" {
			fields, err = db.HKeys(key)
		} else {
			commands, err = db.dump(key)
		}
		for _, cmd := range commands {
			c.add(cmd)
		}
		// A field's value is written after any change that was added for it, and so stands.
		for some := range slices.Chunk(fields, fieldsAtOnce) {
			if cmd := db.dumpFields(key, some); err == nil && cmd != nil {
				c.add(cmd)
				err = step(false)
			}
		}
		if err == nil {
			err = step(false)
		}
		if err != nil {
			return err
		}
	}
	if err := step(true); err != nil {
		return err
	}
	s.keepOpenLocked()
	_, err := w.Write(encodeEach(c.pending))
	return err
}

// keepOpenLocked has the old journal's blocks freed once writes are going again, and not as it is replaced.
func (s *Store) keepOpenLocked() {
	if old, err := os.Open(s.journal.path); err == nil && !durable.CanReplaceOpen {
		_ = old.Close()
	} else if err == nil {
		s.background.Go(func() {
			s.Size()
			_ = old.Close()
		})
	}
}
