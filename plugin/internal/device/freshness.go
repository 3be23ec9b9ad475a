package device

import (
	"context"
	"sync"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

const (
	// silenceLimit is one missed heartbeat, with room for a late one.
	silenceLimit = wire.HeartbeatInterval * 3 / 2
	// patience is how long an answer waits for the relay, and shortPatience how
	// long once the relay has already kept one waiting in vain.
	patience      = 900 * time.Millisecond
	shortPatience = 200 * time.Millisecond
)

// freshness knows whether the replica is the relay's present. Whoever needs to
// be sure takes a ticket, which only a sync that starts afterwards can settle.
type freshness struct {
	wake chan struct{} // tells the link that a ticket was taken

	mu      sync.Mutex
	asked   uint64
	settled uint64
	// missed is the latest ticket whose holder stopped waiting. They have yet to
	// look, so the answer to an earlier sync must not confirm.
	missed uint64
	moved  chan struct{} // closed when settled moves
	last   reading       // the latest confirmation
	live   bool          // and nothing has cast doubt on it since
	silent bool
	cause  error // why the link is down
}

func newFreshness() *freshness {
	return &freshness{wake: make(chan struct{}, 1), moved: make(chan struct{})}
}

func (f *freshness) take() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.asked++
	return f.asked
}

// waiting reports whether a ticket later than this one is unsettled.
func (f *freshness) waiting(after uint64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.asked > max(after, f.settled)
}

// await returns once the relay has been asked and has answered, failed or kept silent.
func (f *freshness) await(ctx context.Context) {
	ticket := f.take()
	signal(f.wake)
	f.mu.Lock()
	defer f.mu.Unlock()
	limit := patience
	if f.silent {
		limit = shortPatience
	}
	wait, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for f.settled < ticket && wait.Err() == nil {
		moved := f.moved
		f.mu.Unlock()
		select {
		case <-moved:
		case <-wait.Done():
		}
		f.mu.Lock()
	}
	if f.settled < ticket && ctx.Err() == nil {
		f.live, f.silent, f.missed = false, true, max(f.missed, ticket)
	}
}

func (f *freshness) settleLocked(ticket uint64) {
	if ticket > f.settled {
		f.settled = ticket
		close(f.moved)
		f.moved = make(chan struct{})
	}
}

// confirm records that the replica matched the relay's head.
func (f *freshness) confirm(ticket uint64, r reading) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last, f.live, f.silent, f.cause = r, ticket >= f.missed, false, nil
	f.settleLocked(ticket)
}

// doubt ends the last confirmation, and fails the tickets up to this one.
func (f *freshness) doubt(ticket uint64, cause error, silent bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.live, f.cause, f.silent = false, cause, silent
	f.settleLocked(ticket)
}

func (f *freshness) status() (confirmed bool, last reading, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.live && f.last.at.age() < silenceLimit, f.last, f.cause
}

// signal leaves a wake-up in a channel of capacity one.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
