package server

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
)

// Session is one host's connection.
type Session struct {
	server *Server
	push   Writer

	initialized atomic.Bool // the legacy handshake is complete
	batches     atomic.Bool
	departing   atomic.Bool

	mu   sync.Mutex
	open map[string]*Call // requests not yet answered, by id

	// The rest is guarded by the server's turn.
	subscribed map[string]bool     // legacy subscriptions, by URI
	listens    map[string]*listen  // modern ones, by request id
	seen       map[string]sighting // each topic as this host last knew it, by URI
	gap        bool                // the warning of damage was owed then
	recent     []written
}

// NewSession returns a session whose legacy notifications go to push.
func (s *Server) NewSession(push Writer) *Session {
	return &Session{server: s, push: push, open: map[string]*Call{}, subscribed: map[string]bool{}, listens: map[string]*listen{}}
}

// Accept takes one message or batch, in arrival order, and never blocks. A cancellation
// takes hold here, so that it can overtake the request it cancels. The caller
// then runs the Call; out gets its reply and, for a listen, its notifications.
func (s *Session) Accept(ctx context.Context, raw []byte, out Writer) *Call {
	c := s.accept(ctx, raw, out)
	switch c.Method {
	case mcp.MethodInitialize:
		s.batches.Store(c.Params.ProtocolVersion == batchVersion)
	case "":
		c.acceptBatch()
	}
	return c
}

func (s *Session) accept(ctx context.Context, raw []byte, out Writer) *Call {
	c := &Call{session: s, raw: raw, out: out}
	c.ctx, c.cancel = context.WithCancel(ctx)
	c.badID = !c.decode(raw)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !c.ID.IsNil():
		s.open[c.ID.String()] = c
	case c.Method == mcp.MethodNotificationCancelled:
		if target := s.open[c.Params.RequestID.String()]; target != nil {
			target.cancel()
		}
	}
	return c
}

func (s *Session) forget(c *Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[c.ID.String()] == c {
		delete(s.open, c.ID.String())
	}
}

// Depart says that the host is going away. Replies are still written, but since
// nobody may read them, none counts as finished.
func (s *Session) Depart() { s.departing.Store(true) }

// Remind notifies the host again of all that is owed, for a transport that may have lost a notification.
func (s *Session) Remind() {
	s.server.dialogue.BetweenTurns(func() {
		for uri, owed := range s.owedURIs() {
			if owed {
				s.updated(uri, true)
			}
		}
	})
}

// Run sends notifications until ctx ends, then completes any open listens.
func (s *Session) Run(ctx context.Context) {
	changed, stop := s.server.device.Watch()
	defer stop()
	for ctx.Err() == nil {
		s.server.dialogue.BetweenTurns(func() {
			s.server.running[s] = true
			s.notifyChanges()
		})
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	s.server.dialogue.BetweenTurns(func() {
		delete(s.server.running, s)
		s.endListens()
	})
}
