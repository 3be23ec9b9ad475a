package hub

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

// closeGrace is how long a device has to take a close frame and answer it.
const closeGrace = time.Second

// stream is one device's connection.
type stream struct {
	hub   *Hub
	conn  *websocket.Conn
	feed  *store.Feed
	slice *slice
	gone  chan struct{} // closed when the reader has ended

	// By Hub.now.
	heard         atomic.Int64
	writingSince  atomic.Int64  // 0 between writes
	nextHeartbeat time.Duration // the sweep's alone

	pace     *rate.Limiter // of frames other than receipts; made when the first one comes
	instance string        // what was last stored of it; for whoever is storing receipts
	warned   bool          // of receipts that were dropped; for the same
	disputed []string      // as last sent; the sender's alone

	mu             sync.Mutex
	at             wire.Position // where the frames sent so far end; only the sender changes it
	begun          bool          // a first answer has been sent; only the sender changes it, and the next two
	told, restored string
	todo           work
	sending        bool // a sender is running
	closed         bool
	receipts       receiptQueue
}

func newStream(h *Hub, conn *websocket.Conn, feed *store.Feed) *stream {
	s := &stream{hub: h, conn: conn, feed: feed, gone: make(chan struct{})}
	// Devices that reconnect together should not stay together.
	s.nextHeartbeat = h.now() + h.timing.heartbeat - rand.N(h.timing.heartbeat*4/5)
	s.hear()
	conn.SetReadLimit(wire.MaxRequestBytes)
	feed.Sent = s.position
	conn.SetPongHandler(func(string) error {
		s.hearControl()
		return nil
	})
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error {
		s.hearControl()
		return pong(data)
	})
	return s
}

func (s *stream) position() wire.Position {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.at
}

func (s *stream) hear() { s.heard.Store(int64(s.hub.now())) }

func (s *stream) silence(now time.Duration) time.Duration { return now - time.Duration(s.heard.Load()) }

func (s *stream) dropIfDead(now time.Duration) {
	if since := time.Duration(s.writingSince.Load()); since != 0 && now-since > s.hub.timing.stuck {
		s.close(websocket.CloseTryAgainLater, "too slow; reconnect to resume")
	} else if s.silence(now) > 3*s.hub.timing.quiet {
		s.close(websocket.CloseTryAgainLater, "no answer to pings")
	}
}

// closeIfShutOut closes the stream if err says that the device has lost its
// access. Only a store that says "revoked" is passed on as that, since the
// device then deletes what it holds.
func (s *stream) closeIfShutOut(err error) {
	switch {
	case errors.Is(err, store.ErrRevoked):
		s.close(wire.CloseRevoked, "revoked")
	case errors.Is(err, store.ErrNotFound):
		s.close(websocket.CloseTryAgainLater, "the relay has no record of this device")
	}
}

// close does not block. Only the first call counts.
func (s *stream) close(code int, reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	s.hub.workers.Go(func() {
		deadline := time.Now().Add(closeGrace)
		if s.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), deadline) == nil {
			// Closing a socket with unread data resets it, which could lose the frame.
			select {
			case <-s.gone:
			case <-time.After(time.Until(deadline)):
			}
		}
		_ = s.conn.Close()
	})
}

func (s *stream) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}
