package http

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// keepAlive keeps proxies from closing a quiet stream, and finds a dead client.
	keepAlive = 15 * time.Second
	// streamWriteLimit can be generous, because a stream's writes hold nobody up.
	streamWriteLimit = 10 * time.Second
)

// outbox holds a stream's messages, so that sending one never waits for the client.
// A repeat replaces its earlier copy: that bounds it by the size of the plan, and loses no news.
type outbox struct {
	wake chan struct{}

	mu      sync.Mutex
	pending [][]byte
}

func newOutbox() *outbox { return &outbox{wake: make(chan struct{}, 1)} }

func (o *outbox) add(data []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending = append(slices.DeleteFunc(o.pending, func(p []byte) bool { return bytes.Equal(p, data) }), data)
	o.nudge()
	return nil
}

func (o *outbox) nudge() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) take() [][]byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := o.pending
	o.pending = nil
	return taken
}

func isResponse(data []byte) bool {
	var m message
	return json.Unmarshal(data, &m) == nil && m.Method == ""
}

// reserveStream refuses the request unless it can have a stream, which it must then release.
func (h *handler) reserveStream(w http.ResponseWriter, r *http.Request) bool {
	if !accepts(w, r, eventsType) {
		return false
	}
	select {
	case h.streams <- struct{}{}:
		return true
	default:
		refuseBusy(w, "streams")
		return false
	}
}

func (h *handler) releaseStream() { <-h.streams }

// notifications serves a legacy session's GET.
func (h *handler) notifications(w http.ResponseWriter, r *http.Request, s *session) {
	ctx, cancel := h.sessions.stream(s)
	defer cancel()
	if !h.reserveStream(w, r) {
		return
	}
	defer h.releaseStream()
	defer context.AfterFunc(r.Context(), cancel)()
	s.Remind() // an earlier stream may have died with a notification in it
	pump(ctx, w, s.outbox, s.outbox.take())
}

// listen serves a modern subscriptions/listen, as a session of its own.
func (h *handler) listen(w http.ResponseWriter, r *http.Request, raw []byte) {
	if !h.reserveStream(w, r) {
		return
	}
	defer h.releaseStream()
	s, out := h.server.NewSession(discard), newOutbox()
	_ = s.Accept(r.Context(), raw, out.add).Run() // an outbox cannot fail
	first := out.take()
	if len(first) == 1 && isResponse(first[0]) {
		_ = (&reply{w: w, modern: true}).write(first[0]) // a refusal
		return
	}
	// When the server stops, Run completes the listen, and that response ends the stream.
	ctx, cancel := context.WithCancel(h.life)
	var notifying sync.WaitGroup
	notifying.Go(func() { s.Run(ctx) })
	pump(r.Context(), w, out, first)
	cancel()
	notifying.Wait()
}

// pump streams batch and then the outbox, until it has sent a response or ctx ends.
func pump(ctx context.Context, w http.ResponseWriter, out *outbox, batch [][]byte) {
	w.Header().Set("Content-Type", eventsType)
	w.Header().Set("X-Accel-Buffering", "no")
	// The server ends the response with a write of its own, perhaps long after our last.
	defer func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeLimit)) }()
	tick := time.NewTicker(keepAlive)
	defer tick.Stop()
	for ; ; batch = out.take() {
		var events []byte
		for _, data := range batch {
			events = fmt.Appendf(events, "event: message\ndata: %s\n\n", data)
		}
		if events == nil {
			events = []byte(":\n\n")
		}
		if send(w, events, streamWriteLimit) != nil || slices.ContainsFunc(batch, isResponse) {
			return
		}
		select {
		case <-out.wake:
		case <-tick.C:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			out.nudge() // the wake-up may have been meant for the stream that replaces this one
			return
		}
	}
}
