package backend

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
)

// maxBatch bounds how long one batch keeps the next waiting.
const maxBatch = 256

// Call is one run of a script. The function that runs its batch sets Reply or Err.
type Call struct {
	Script *Script
	Keys   []string
	Args   []string
	Reply  any
	Err    error

	asking     bool // follows a Cluster ASK redirection
	evenIfFull bool
	taken      atomic.Bool // by a batch, or by a caller that gave up first
	done       chan struct{}
}

// Batcher groups the calls that arrive while earlier ones are running. It never
// waits for more, and a call that finds a free lane runs on its own goroutine.
type Batcher struct {
	// Run answers every call. Its context is the caller's for a lone call, and
	// has no deadline otherwise.
	Run func(ctx context.Context, calls []*Call)
	// Lanes is how many batches may run at once.
	Lanes int

	mu      sync.Mutex
	running int
	queue   []*Call
}

// Do runs call. If ctx ends after the call was begun, the error wraps ErrOutcomeUnknown.
func (b *Batcher) Do(ctx context.Context, call *Call) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	b.mu.Lock()
	if b.running < b.Lanes {
		b.running++
		b.mu.Unlock()
		b.Run(ctx, []*Call{call})
		if batch := b.next(); batch != nil {
			go b.drain(batch)
		}
		return call.Reply, call.Err
	}
	call.done = make(chan struct{})
	b.queue = append(b.queue, call)
	b.mu.Unlock()
	select {
	case <-call.done:
		return call.Reply, call.Err
	case <-ctx.Done():
		if call.taken.CompareAndSwap(false, true) {
			return nil, ctx.Err()
		}
		return nil, unknown(ctx.Err())
	}
}

// drain holds a lane until the queue is empty.
func (b *Batcher) drain(batch []*Call) {
	for ; batch != nil; batch = b.next() {
		b.Run(context.Background(), batch)
		for _, call := range batch {
			close(call.done)
		}
	}
}

// next takes the waiting calls, or gives up the lane and returns nil.
func (b *Batcher) next() []*Call {
	b.mu.Lock()
	defer b.mu.Unlock()
	var batch []*Call
	for len(b.queue) > 0 && len(batch) < maxBatch {
		if call := b.queue[0]; call.taken.CompareAndSwap(false, true) {
			batch = append(batch, call)
		}
		b.queue[0], b.queue = nil, b.queue[1:]
	}
	if batch == nil {
		b.running--
	}
	return batch
}

func unknown(cause error) error { return fmt.Errorf("%w: %w", ErrOutcomeUnknown, cause) }
