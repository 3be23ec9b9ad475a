package embedded

import (
	"context"
	"log/slog"
	"time"
)

// outgrownAt is the data, in bytes, past which the store starts slowly and takes a gigabyte or more of memory.
const outgrownAt = 256 << 20

// Size returns the bytes in the journal, which are at most about twice those of the data.
func (s *Store) Size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.journal == nil {
		return 0
	}
	return s.journal.size
}

// outgrown goes by the data at the last compaction, since the journal also holds what has been replaced.
func (s *Store) outgrown() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.journal != nil && max(s.compacted, s.journal.size/2) > outgrownAt
}

// WatchSize warns at once, and then each hour, while the store is too large for its job.
func (s *Store) WatchSize(ctx context.Context, log *slog.Logger) {
	for ticks := time.Tick(time.Hour); ; {
		if s.outgrown() {
			log.Warn("the embedded store holds everything in memory, and has grown too large for that; move to Redis with unsay-relay backup and restore", "journalBytes", s.Size())
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}
