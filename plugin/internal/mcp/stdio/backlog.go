package stdio

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// job is one line's work. A failed write ends the session, so run's error is not needed here.
type job struct {
	run        func() error
	concurrent bool
	size       int
}

// backlog runs jobs in arrival order, apart from the goroutine that reads them.
type backlog struct {
	jobs   chan job
	room   *semaphore.Weighted
	closed chan struct{}
}

func newBacklog() *backlog {
	return &backlog{jobs: make(chan job, maxBacklog), room: semaphore.NewWeighted(maxBacklogBytes), closed: make(chan struct{})}
}

// weight makes the one semaphore bound the count as well as the bytes.
func (j job) weight() int64 { return int64(max(j.size, maxBacklogBytes/maxBacklog)) }

func (b *backlog) add(j job) error {
	if !b.room.TryAcquire(j.weight()) {
		ctx, cancel := context.WithTimeout(context.Background(), stallLimit)
		defer cancel()
		if b.room.Acquire(ctx, j.weight()) != nil {
			return errStalled
		}
	}
	b.jobs <- j
	return nil
}

// close has work return once the jobs already added are done.
func (b *backlog) close() { close(b.closed) }

func (b *backlog) work(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, maxToolCalls)
	for ctx.Err() == nil {
		var j job
		select {
		case j = <-b.jobs:
		case <-b.closed:
			if len(b.jobs) == 0 {
				return
			}
			continue
		}
		finish := func() {
			_ = j.run()
			b.room.Release(j.weight())
		}
		if !j.concurrent {
			finish()
			continue
		}
		slots <- struct{}{}
		running.Go(func() {
			finish()
			<-slots
		})
	}
}
