package main

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

//go:embed tryit
var tryIt embed.FS

const tryItPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// serve runs the try-it page on loopback until ctx ends. The page's own calls
// need the secret in the link; the relay behind /relay/ needs a member's token, as ever.
func serve(ctx context.Context, w *ward, pace time.Duration, stdout, stderr io.Writer) error {
	secret := rand.Text()
	// A reset brings a channel, which is closed once the new ward is being served.
	resets := make(chan chan struct{})
	var site atomic.Pointer[http.ServeMux]
	speaker, err := openSite(w, pace, secret, resets, &site)
	if err != nil {
		return err
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { site.Load().ServeHTTP(w, r) })
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	fmt.Fprintln(stderr, "Open this link on this computer. The people in it are fictional. Ctrl-C stops everything and deletes the data.")
	fmt.Fprintf(stdout, "http://%s/#%s\n", listener.Addr(), secret)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case err = <-failed:
		case <-w.relay.Done():
			err = errors.New("the relay exited:\n" + w.relay.Log.String())
		case <-speaker.host.Done():
			err = errors.New("the plugin exited:\n" + speaker.host.Log.String())
		case done := <-resets:
			speaker.listen(func() {})
			if err = reopen(w); err == nil {
				speaker, err = openSite(w, pace, secret, resets, &site)
			}
			close(done)
		}
	}
	if ctx.Err() != nil { // Ctrl-C reached the children too
		return nil
	}
	return err
}

// reopen puts a new ward in w's place. Nothing less would do: a relay never forgets what was said.
func reopen(w *ward) error {
	fresh, err := openWard()
	if err != nil {
		return err
	}
	old := *w
	*w = *fresh
	return old.close()
}

// openSite gives w a speaker, and has site serve the two.
func openSite(w *ward, pace time.Duration, secret string, resets chan<- chan struct{}, site *atomic.Pointer[http.ServeMux]) (*speaker, error) {
	speaker, err := newSpeaker(w, pace)
	if err != nil {
		return nil, err
	}
	relay, err := url.Parse(w.relay.URL)
	if err != nil {
		return nil, err
	}
	calls := speaker.routes()
	calls.HandleFunc("POST /reset", func(w http.ResponseWriter, r *http.Request) {
		done := make(chan struct{})
		select {
		case resets <- done:
			<-done
			fmt.Fprintln(w, "null")
		case <-r.Context().Done():
		}
	})
	files, _ := fs.Sub(tryIt, "tryit") // the name is constant and valid
	mux := http.NewServeMux()
	mux.Handle("/", withPolicy(http.FileServerFS(files)))
	mux.Handle("/relay/", http.StripPrefix("/relay", frameable(relay)))
	mux.Handle("/speaker/", http.StripPrefix("/speaker", withSecret(secret, calls)))
	site.Store(mux)
	return speaker, nil
}

// frameable passes the relay through unchanged, except that our own page may frame its console.
func frameable(relay *url.URL) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:  func(r *httputil.ProxyRequest) { r.SetURL(relay) },
		ErrorLog: log.New(io.Discard, "", 0), // every closed tab cancels a request
		ModifyResponse: func(resp *http.Response) error {
			const name = "Content-Security-Policy"
			if policy := resp.Header.Get(name); policy != "" {
				resp.Header.Set(name, strings.Replace(policy, "frame-ancestors 'none'", "frame-ancestors 'self'", 1))
			}
			return nil
		},
	}
}

func withPolicy(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", tryItPolicy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		next.ServeHTTP(w, r)
	})
}

func withSecret(secret string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+secret)) != 1 {
			http.Error(w, "Open the whole link that the demo printed, including the part after #.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
