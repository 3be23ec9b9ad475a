package http

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	mcpserver "github.com/unsay/unsay/plugin/internal/mcp/server"
)

// session is a legacy client's, from initialize until DELETE or eviction.
type session struct {
	*mcpserver.Session
	id     string
	outbox *outbox
	ctx    context.Context
	cancel context.CancelFunc

	// Guarded by the table's mutex.
	users      int    // requests and streams in progress
	lastUse    uint64 // on the table's clock
	stopStream context.CancelFunc
}

// sessions is the table of them. Many clients never say goodbye, so a new session
// may evict the one idle longest. That loses nothing: its client starts another.
type sessions struct {
	mu    sync.Mutex
	byID  map[string]*session
	clock uint64
}

// open returns a new session to be released, or nil if every place is in use.
func (t *sessions) open(life context.Context, server *mcpserver.Server) *session {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.byID) >= maxSessions {
		var idlest *session
		for _, s := range t.byID {
			if s.users == 0 && (idlest == nil || s.lastUse < idlest.lastUse) {
				idlest = s
			}
		}
		if idlest == nil {
			return nil
		}
		t.endLocked(idlest)
	}
	s := &session{id: rand.Text(), outbox: newOutbox(), users: 1}
	s.Session = server.NewSession(s.outbox.add)
	s.ctx, s.cancel = context.WithCancel(life)
	t.byID[s.id] = s
	go s.Run(s.ctx)
	return s
}

// find returns a session to be released, or nil.
func (t *sessions) find(id string) *session {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.byID[id]
	if s != nil {
		s.users++
	}
	return s
}

func (t *sessions) release(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clock++
	s.users, s.lastUse = s.users-1, t.clock
}

func (t *sessions) end(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endLocked(s)
}

func (t *sessions) endLocked(s *session) {
	delete(t.byID, s.id)
	s.Depart()
	s.cancel()
}

// stream returns the life of a session's new GET stream, and ends the one before.
// The client would not have opened another if that one still worked.
func (t *sessions) stream(s *session) (context.Context, context.CancelFunc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.stopStream != nil {
		s.stopStream()
	}
	ctx, cancel := context.WithCancel(s.ctx)
	s.stopStream = cancel
	return ctx, cancel
}

// session returns the request's session, to be released, or refuses the request.
func (h *handler) session(w http.ResponseWriter, r *http.Request) *session {
	id := r.Header.Get(mcp.HeaderSessionID)
	if !knownVersion(w, mcp.RequestId{}, r.Header.Get(mcp.HeaderProtocolVersion)) {
		return nil
	}
	if id == "" {
		refuse(w, http.StatusBadRequest, "send initialize first, and then its "+mcp.HeaderSessionID+" with every request")
		return nil
	}
	s := h.sessions.find(id)
	if s == nil {
		// Not JSON-RPC, which a client could take for the failure of one request only.
		http.Error(w, "that session has ended; send initialize again", http.StatusNotFound)
	}
	return s
}
