package stamp

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/seal"
)

const (
	interval = time.Second
	// Notice is long enough for every relay that can reach the store to see a new stamp.
	Notice = 3 * interval
)

// Watched is a backend that follows its stamp. It changes key when the stamp
// does, puts back a stamp that was flushed away, and refuses to touch the data of a
// store that is being restored, that its keys do not open, or that has become a replica.
type Watched struct {
	backend.Backend
	keys    *seal.Keyring
	log     *slog.Logger
	refusal atomic.Pointer[error]
	full    atomic.Bool // or in some other way refusing writes
	stop    context.CancelFunc
	stopped chan struct{}
}

// Watch follows b's stamp until Close, which also closes b.
func Watch(b backend.Backend, keys *seal.Keyring, log *slog.Logger) *Watched {
	ctx, stop := context.WithCancel(context.Background())
	w := &Watched{Backend: b, keys: keys, log: log, stop: stop, stopped: make(chan struct{})}
	go func() {
		defer close(w.stopped)
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				w.follow(ctx)
			case <-ctx.Done():
				return
			}
		}
	}()
	return w
}

// TakesWrites reports whether the store did when last asked.
func (w *Watched) TakesWrites() bool { return !w.full.Load() && w.refusal.Load() == nil }

func (w *Watched) refuse(err error) {
	if w.refusal.Swap(&err) == nil {
		w.log.Error("not serving", "error", err)
	}
}

// sound reports whether the store's reads can be trusted, and notes whether it takes writes.
func (w *Watched) sound(ctx context.Context) bool {
	r, ok := w.Backend.(*backend.Redis)
	if !ok {
		return true
	}
	err := r.Health(ctx)
	if errors.Is(err, backend.ErrReplica) {
		w.refuse(err)
		return false
	}
	_, refused := errors.AsType[redis.Error](err)
	if was := w.full.Swap(err != nil); refused && !was {
		w.log.Error("Redis is refusing writes, so nothing can be published and no receipt is stored", "error", err)
	} else if was && err == nil {
		w.log.Info("Redis takes writes again")
	}
	return err == nil || refused || w.refusal.Load() == nil
}

func (w *Watched) follow(ctx context.Context) {
	if !w.sound(ctx) {
		return
	}
	found, err := Read(ctx, w.Backend)
	if err == nil && found == (Stamp{}) {
		if found, err = restamp(ctx, w.Backend, w.keys); err == nil {
			w.log.Error("the store lost its format record, so it was flushed or replaced; if data is missing, restore a backup")
		}
	}
	if err != nil {
		return // an unreachable store fails each request by itself
	}
	if found.Next != "" && !w.keys.Holds(found.Next) {
		_, _ = w.Backend.Write(ctx, objectScript, []string{Key}, found.Next) // tried again at the next tick
	}
	before := w.keys.Active()
	if err := found.Adopt(w.keys); err != nil {
		w.refuse(err)
		return
	}
	if w.refusal.Swap(nil) != nil {
		w.log.Info("serving again")
	}
	if after := w.keys.Active(); after != before {
		w.log.Info("sealing with another key", "key", after)
	}
}

// Query implements backend.Backend. Half a store would answer that nothing is overdue.
func (w *Watched) Query(ctx context.Context, queue func(redis.Pipeliner)) error {
	if err := w.refusal.Load(); err != nil {
		return *err
	}
	return w.Backend.Query(ctx, queue)
}

// Read implements backend.Backend.
func (w *Watched) Read(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	if err := w.refusal.Load(); err != nil {
		return nil, *err
	}
	return w.Backend.Read(ctx, script, keys, args...)
}

// Write implements backend.Backend.
func (w *Watched) Write(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	if err := w.refusal.Load(); err != nil {
		return nil, *err
	}
	return w.Backend.Write(ctx, script, keys, args...)
}

// Close implements backend.Backend.
func (w *Watched) Close() error {
	w.stop()
	<-w.stopped
	return w.Backend.Close()
}
