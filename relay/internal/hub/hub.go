// Package hub keeps devices' streams in step with their patients' logs, by the
// protocol that package wire describes.
//
// Pub/sub delivers a revision at once, and may lose it. What makes delivery
// certain is the sweep: every second, and after each resubscribe, every stream is
// compared with the store. Start with Run and Attach.
//
// An idle stream is one parked reader with a small stack. It has no timer, and
// all other work is done by goroutines that are shared, or end with it.
package hub

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/relay/internal/share"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

const (
	minResubscribeDelay = 10 * time.Millisecond
	maxResubscribeDelay = 100 * time.Millisecond
	// storeTimeout bounds one read or write on a stream's behalf.
	storeTimeout = 10 * time.Second
)

// timing is the hub's pace, which tests quicken.
type timing struct {
	sweep     time.Duration
	heartbeat time.Duration
	fresh     time.Duration // the oldest reading of the store that a heartbeat may carry
	quiet     time.Duration // a device silent this long is pinged, and at three times this it is gone
	stuck     time.Duration // the longest that one frame may take to write
}

// Hub is one node's streams.
type Hub struct {
	store    *store.Store
	log      *slog.Logger
	timing   timing
	upgrader websocket.Upgrader
	began    time.Time
	// life ends with Run, and with it the store calls made for streams.
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
	spare   chan *stream // to a sender that has nothing to do
	spares  atomic.Int32
	slices  [sweepSlices]slice
	// Each device's share of the work.
	syncs, receipts *share.Pool

	mu       sync.RWMutex
	streams  map[string][]*stream // by subject
	count    int
	attached int // ever, to deal streams out among the slices
	stopped  bool
}

// New returns a hub, which delivers nothing until Run is called.
func New(s *store.Store, log *slog.Logger) *Hub {
	h := &Hub{
		store: s, log: log, began: time.Now(), streams: map[string][]*stream{}, spare: make(chan *stream),
		syncs: share.NewPool(syncTerms), receipts: share.NewPool(receiptTerms),
		timing: timing{sweep: time.Second, heartbeat: wire.HeartbeatInterval, fresh: 2 * time.Second, quiet: 15 * time.Second, stuck: 15 * time.Second},
		upgrader: websocket.Upgrader{
			Subprotocols: []string{wire.Subprotocol}, ReadBufferSize: 256, WriteBufferSize: 4096, WriteBufferPool: new(sync.Pool),
			HandshakeTimeout: 5 * time.Second,
			// The token is a header, which no web page can set on a websocket.
			CheckOrigin: func(*http.Request) bool { return true },
			Error:       func(http.ResponseWriter, *http.Request, int, error) {},
		},
	}
	h.life, h.end = context.WithCancel(context.Background())
	for i := range h.slices {
		h.slices[i] = slice{streams: map[*stream]struct{}{}, poke: make(chan struct{}, 1)}
	}
	return h
}

// now is a monotonic clock that fits in an atomic.
func (h *Hub) now() time.Duration { return time.Since(h.began) }

// Run serves until ctx ends, then asks every device to reconnect and waits for their streams to close.
func (h *Hub) Run(ctx context.Context) {
	var loops sync.WaitGroup
	for i := range h.slices {
		loops.Go(func() { h.keepSweeping(ctx, i) })
	}
	h.keepListening(ctx)

	h.mu.Lock()
	h.stopped = true
	for _, streams := range h.streams {
		for _, s := range streams {
			s.close(websocket.CloseServiceRestart, "the relay is restarting")
		}
	}
	h.mu.Unlock()
	h.end()
	loops.Wait()
	h.workers.Wait()
}

func (h *Hub) keepListening(ctx context.Context) {
	delay, down := minResubscribeDelay, false
	for {
		err := h.store.Listen(ctx, func() {
			if down {
				h.log.Info("pub/sub is back")
			}
			delay, down = minResubscribeDelay, false
			h.sweepNow()
		}, h.deliver)
		if !down && ctx.Err() == nil {
			h.log.Warn("pub/sub is down; changes reach devices by the sweep until it is back", "error", err)
		}
		down = true
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
			delay = min(2*delay, maxResubscribeDelay)
		}
	}
}

func (h *Hub) deliver(news store.News) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	streams := h.streams[news.Subject]
	if len(streams) == 0 {
		return
	}
	update, ok := h.store.Open(news)
	for _, s := range streams {
		switch {
		case !ok:
			s.post(func(w *work) { w.check = true })
		case s.feed.Sees(update):
			s.post(func(w *work) { w.add(update) })
		}
	}
}

// ErrHandshake means that a request was not a websocket handshake for
// wire.Subprotocol. It has not been answered.
var ErrHandshake = errors.New("not a handshake for " + wire.Subprotocol)

// Attach turns an authenticated device's request into a stream that starts after
// since, and returns without waiting for it, so that the request's memory is freed.
func (h *Hub) Attach(w http.ResponseWriter, r *http.Request, device store.Member, since wire.Cursor) error {
	if !slices.Contains(websocket.Subprotocols(r), wire.Subprotocol) {
		return ErrHandshake
	}
	connected := device
	connected.Profile = wire.ProfileOf(r.Header)
	feed := h.store.Feed(connected, device.Patient)
	turn, err := h.takeDialTurn(r.Context(), feed.Subject(), device.ID)
	if err != nil {
		return err
	}
	conn, err := h.upgrader.Upgrade(w, r, nil)
	if err != nil {
		turn.End()
	}
	if _, refused := errors.AsType[websocket.HandshakeError](err); refused {
		return ErrHandshake
	} else if err != nil {
		return nil // the device went away, and there is nobody to answer
	}
	s := newStream(h, conn, feed)
	// Listed before its first read, so no revision falls between the two.
	if !h.add(s, syncRequest{since: since, turn: turn}) {
		turn.End()
		_ = conn.Close()
		return nil
	}
	h.recordProfile(s, device)
	return nil
}

func (h *Hub) add(s *stream, opening syncRequest) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopped || !h.admitLocked(s.feed.Subject(), s.feed.Member()) { // others may have dialled at once
		return false
	}
	s.slice = &h.slices[h.attached%sweepSlices]
	s.slice.streams[s] = struct{}{}
	h.streams[s.feed.Subject()] = append(h.streams[s.feed.Subject()], s)
	h.attached++
	h.count++
	s.post(func(w *work) { w.syncs = []syncRequest{opening} })
	h.workers.Go(s.read)
	return true
}

func (h *Hub) remove(s *stream) {
	h.mu.Lock()
	defer h.mu.Unlock()
	subject := s.feed.Subject()
	if h.streams[subject] = slices.DeleteFunc(h.streams[subject], func(other *stream) bool { return other == s }); len(h.streams[subject]) == 0 {
		delete(h.streams, subject)
	}
	delete(s.slice.streams, s)
	h.count--
}

// Count returns how many streams are open.
func (h *Hub) Count() int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.count
}
