// Package http serves MCP over Streamable HTTP, in both protocol eras, for
// hosts that cannot launch a process. It stands in for the library's transport,
// whose sessions accept any subscription and drop notifications.
//
// The ledger belongs to the listener and not to a session, so a host may open a
// new session for every call. No client can hold up another for long: a reply has
// a deadline, and notifications wait in an outbox.
//
// Hanging up cancels a request, and what it would have carried stays owed. A legacy session's
// notifications wait for its GET, and each new GET is told again of what is owed: there is no
// Last-Event-ID. The limits are a body of 1 MiB, 64 streams, and 128 legacy sessions, beyond which
// the one idle longest ends.
package http

import (
	"context"
	"fmt"
	"log/slog"
	"mime"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	mcpserver "github.com/unsay/unsay/plugin/internal/mcp/server"
)

// Path is the one endpoint.
const Path = "/mcp"

const (
	maxSessions = 128
	maxStreams  = 64
	maxCalls    = 64 // more wait their turn
	// writeLimit is how long a client that has stopped reading can hold the turn.
	writeLimit = time.Second
	readLimit  = 10 * time.Second
	// farewell is how long requests get to finish on the way out.
	farewell = 2 * time.Second

	jsonType   = "application/json"
	eventsType = "text/event-stream"
)

// Config says who may call.
type Config struct {
	Token string
	// Names are the host names that clients may use, besides localhost and addresses.
	Names []string
	Log   *slog.Logger
}

// SplitAddress reads PORT, :PORT or HOST:PORT. With no host it means loopback.
func SplitAddress(address string) (host, port string, err error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err = net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", "", fmt.Errorf("%q is not an address; give a port, such as 8765, or HOST:PORT", strings.TrimPrefix(address, ":"))
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return host, port, nil
}

type handler struct {
	Config
	server   *mcpserver.Server
	life     context.Context
	sessions sessions
	// Semaphores.
	calls, streams chan struct{}
}

// Serve answers on listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, server *mcpserver.Server, config Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h := &handler{
		Config: config, server: server, life: ctx, sessions: sessions{byID: map[string]*session{}},
		calls: make(chan struct{}, maxCalls), streams: make(chan struct{}, maxStreams),
	}
	web := &http.Server{
		Handler: h, ReadTimeout: readLimit, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
		// For refusals. Replies and streams set their own before each write.
		WriteTimeout: 2 * readLimit,
		ErrorLog:     slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	leaving, stop := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer stop()
	if web.Shutdown(leaving) != nil {
		return web.Close()
	}
	return nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if !h.admit(w, r) {
		return
	}
	version := r.Header.Get(mcp.HeaderProtocolVersion)
	switch {
	case r.Method == http.MethodPost:
		h.post(w, r)
	case mcp.IsModernProtocol(version) || r.Header.Get(mcp.HeaderSessionID) == "" || (r.Method != http.MethodGet && r.Method != http.MethodDelete):
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "send MCP messages with POST; GET and DELETE are for a session that initialize has opened")
	default:
		s := h.session(w, r)
		if s == nil {
			return
		}
		defer h.sessions.release(s)
		if r.Method == http.MethodGet {
			h.notifications(w, r, s)
			return
		}
		h.sessions.end(s)
		w.WriteHeader(http.StatusNoContent)
	}
}

// accepts checks the Accept header. A client that sends none takes anything.
func accepts(w http.ResponseWriter, r *http.Request, offered string) bool {
	header := strings.Join(r.Header.Values("Accept"), ",")
	family, _, _ := strings.Cut(offered, "/")
	for item := range strings.SplitSeq(header, ",") {
		if kind, _, _ := mime.ParseMediaType(item); header == "" || kind == offered || kind == family+"/*" || kind == "*/*" {
			return true
		}
	}
	refuse(w, http.StatusNotAcceptable, "send Accept: "+jsonType+", "+eventsType)
	return false
}
