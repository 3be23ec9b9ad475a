package stamp

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/unsay/unsay/relay/internal/backend"
	"github.com/unsay/unsay/relay/internal/seal"
)

// Interval is how often a running relay rereads the stamp.
const Interval = time.Second

// Watched is a backend that follows its stamp. It changes key when the stamp
// does, puts back a stamp that was flushed away, and refuses to run scripts on a
// store that is being restored or that its keys do not open.
type Watched struct {
	backend.Backend
	keys    *seal.Keyring
	log     *slog.Logger
	refusal atomic.Pointer[error]
	stop    context.CancelFunc
	stopped chan struct{}
}

// Watch follows b's stamp until Close, which also closes b.
func Watch(b backend.Backend, keys *seal.Keyring, log *slog.Logger) *Watched {
	ctx, stop := context.WithCancel(context.Background())
	w := &Watched{Backend: b, keys: keys, log: log, stop: stop, stopped: make(chan struct{})}
	go func() {
		defer close(w.stopped)
		for ticks := time.Tick(Interval); ; {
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

func (w *Watched) follow(ctx context.Context) {
	found, err := Read(ctx, w.Backend)
	if err == nil && found == (Stamp{}) {
		if found, err = restamp(ctx, w.Backend, w.keys); err == nil {
			w.log.Error("the store lost its format record, so it was flushed or replaced; if data is missing, restore a backup")
		}
	}
	if err != nil {
		return // an unreachable store fails each request by itself
	}
	before := w.keys.Active()
	if err := found.Adopt(w.keys); err != nil {
		if w.refusal.Swap(&err) == nil {
			w.log.Error("not serving", "error", err)
		}
		return
	}
	if w.refusal.Swap(nil) != nil {
		w.log.Info("serving again")
	}
	if after := w.keys.Active(); after != before {
		w.log.Info("sealing with another key", "key", after)
	}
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
