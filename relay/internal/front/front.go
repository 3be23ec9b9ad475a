// Package front is what stands between the network and the API: TLS, timeouts,
// the limit on connections and the drain at shutdown.
package front

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

// shutdownTimeout is how long requests under way get to finish.
const shutdownTimeout = 15 * time.Second

// Guard answers 503 to /readyz once draining is done, and to a new stream when
// streams hold nine tenths of l's connections: however many devices connect, a
// clinician can still publish. Nor can idle connections fill the last tenth, since
// none is kept alive while half of it is in use.
func Guard(draining context.Context, l *Listener, streams func() int, next http.Handler) http.Handler {
	maxStreams := int(l.limit - max(1, l.limit/10))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/readyz" && draining.Err() != nil:
			r.Pattern = "GET /readyz"
			unavailable(w, "This node is shutting down.")
		case r.URL.Path == "/v1/stream" && streams() >= maxStreams:
			r.Pattern = "GET /v1/stream"
			l.refused.Add(1)
			unavailable(w, "This node has as many devices as it can take.")
		default:
			if l.Open()-streams() > (int(l.limit)-maxStreams)/2 {
				w.Header().Set("Connection", "close")
			}
			next.ServeHTTP(w, r)
		}
	})
}

func unavailable(w http.ResponseWriter, why string) {
	const status = http.StatusServiceUnavailable
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Retry-After", "3")
	w.Header().Set("Connection", "close")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(wire.Problem{
		Title: http.StatusText(status), Status: status, Code: wire.CodeUnavailable, Detail: why + " Try again shortly.",
	})
}

// Serve serves until ctx ends and for delay after that, then stops accepting and
// lets the requests under way finish. Websockets are their owner's to close.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, delay time.Duration, logger *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ErrorLog: log.New(serverLog{logger}, "", 0), MaxHeaderBytes: 16 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	time.Sleep(delay)
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	err := server.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		logger.Warn("cut off requests that had not finished", "after", shutdownTimeout.String())
		err = server.Close()
	}
	<-failed
	return err
}

// serverLog keeps clients' addresses, which can be patients' homes, out of
// net/http's messages, and anyone on the internet from filling the log.
type serverLog struct{ log *slog.Logger }

func (l serverLog) Write(p []byte) (int, error) {
	message := strings.TrimSpace(string(p))
	if strings.HasPrefix(message, "http: TLS handshake error") {
		l.log.Debug("a TLS handshake failed", "error", message[strings.LastIndex(message, ": ")+2:])
	} else if rest, ok := strings.CutPrefix(message, "http: panic serving "); ok {
		_, rest, _ = strings.Cut(rest, ": ")
		l.log.Error("a request panicked", "error", rest)
	} else {
		l.log.Warn(message)
	}
	return len(p), nil
}
