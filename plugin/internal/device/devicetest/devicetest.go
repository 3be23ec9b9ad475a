// Package devicetest runs a device against a scripted relay, over pipes, so that a
// test can run inside a synctest bubble.
package devicetest

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/home"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// Relay speaks the stream's protocol for one patient, ada, and one connection at a time.
type Relay struct {
	Device *device.Device
	conns  chan net.Conn
	closed chan struct{}

	mu       sync.Mutex
	log      []wire.Entry
	heads    map[string]record.Revision
	frames   chan wire.Frame // to the open stream
	set      string          // of the change set being written
	silent   bool
	dials    int
	receipts []wire.Receipt
}

// Start returns a relay whose Device is enrolled and connected.
func Start(t *testing.T) *Relay {
	r := &Relay{conns: make(chan net.Conn), closed: make(chan struct{}), heads: map[string]record.Revision{}}
	folder := home.Home(t.TempDir())
	const enrolment = `{"format":1,"seed":"s","relay":"http://127.0.0.1","token":"t","member":"m","patient":"ada","timezone":"UTC"}`
	if err := os.WriteFile(folder.Path("device.json"), []byte(enrolment), 0o600); err != nil {
		t.Fatal(err)
	}
	r.Device = device.New(device.Config{
		Home: folder, Listener: "default", Log: slog.New(slog.DiscardHandler),
		HTTP: &http.Client{Transport: &http.Transport{DialContext: r.dial}},
	})
	var running sync.WaitGroup
	running.Go(func() { _ = http.Serve(listener{r}, http.HandlerFunc(r.stream)) })
	running.Go(func() { r.Device.Run(t.Context()) })
	t.Cleanup(func() {
		close(r.closed)
		running.Wait()
		time.Sleep(time.Minute) // for the timers of closed streams
	})
	synctest.Wait()
	return r
}

func (r *Relay) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case r.conns <- far:
		return near, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type listener struct{ *Relay }

func (listener) Close() error   { return nil }
func (listener) Addr() net.Addr { return &net.TCPAddr{} }
func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, errors.New("closed")
	}
}

func (r *Relay) stream(w http.ResponseWriter, request *http.Request) {
	conn, err := (&websocket.Upgrader{Subprotocols: []string{wire.Subprotocol}}).Upgrade(w, request, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	frames, gone := make(chan wire.Frame, 1000), make(chan struct{})
	defer close(gone)
	r.locked(func() {
		r.frames, r.dials = frames, r.dials+1
		r.sendLocked(r.changesLocked(0, wire.Cursor(request.URL.Query().Get("since"))))
	})
	go func() {
		for heartbeats := time.Tick(wire.HeartbeatInterval); ; {
			select {
			case frame := <-frames:
				_ = conn.WriteJSON(frame)
			case <-heartbeats:
				r.locked(func() {
					r.sendLocked(wire.Frame{Type: wire.FrameHeartbeat, Changes: wire.Changes{Cursor: r.cursorLocked()}})
				})
			case <-gone:
				return
			}
		}
	}()
	for {
		var frame wire.Frame
		if conn.ReadJSON(&frame) != nil {
			return
		}
		r.locked(func() {
			if frame.Type == wire.FrameSync {
				r.sendLocked(r.changesLocked(frame.ID, frame.Cursor))
			} else if !r.silent {
				r.receipts = append(r.receipts, frame.Receipts...)
				r.sendLocked(wire.Frame{Type: wire.FrameAck, ID: frame.ID})
			}
		})
	}
}

func (r *Relay) locked(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

func (r *Relay) cursorLocked() wire.Cursor { return wire.Position{Seq: uint64(len(r.log))}.Cursor() }

func (r *Relay) changesLocked(id uint64, since wire.Cursor) wire.Frame {
	at, _ := since.Position()
	return wire.Frame{Type: wire.FrameChanges, ID: id, Changes: wire.Changes{From: since, Cursor: r.cursorLocked(), Revisions: r.log[at.Seq:]}}
}

func (r *Relay) sendLocked(frame wire.Frame) {
	if frame.Time = time.Now(); !r.silent {
		r.frames <- frame
	}
}

// Write stores a topic's next revision, and pushes nothing.
func (r *Relay) Write(topic, text string, options ...func(*record.Claims)) (written record.Revision) {
	time.Sleep(time.Millisecond) // each is dated after the last
	r.locked(func() {
		head := r.heads[topic]
		c := record.Claims{Patient: "ada", Topic: topic, Audience: record.User, Version: head.Version + 1, Prev: head.Hash, Action: record.Set, Text: text, IssuedAt: time.Now().Unix()}
		for _, option := range options {
			option(&c)
		}
		jws, _ := record.Sign(c, "author", key)
		written, _ = record.Decode(record.Envelope{JWS: jws, WrittenAt: time.Now(), Author: "Your physio", AuthorKey: record.KeyOf(key.Public().(ed25519.PublicKey)), Set: r.set}.Encode())
		r.heads[topic], r.log = written, append(r.log, wire.Entry{Topic: topic, Version: c.Version, Envelope: written.Raw})
	})
	return written
}

// Publish is Write, and returns once the device has taken the push.
func (r *Relay) Publish(topic, text string, options ...func(*record.Claims)) record.Revision {
	var since wire.Cursor
	r.locked(func() { since = r.cursorLocked() })
	written := r.Write(topic, text, options...)
	r.locked(func() { r.sendLocked(r.changesLocked(0, since)) })
	synctest.Wait()
	return written
}

// Together pushes all that write stores as one change set.
func (r *Relay) Together(write func()) {
	var since wire.Cursor
	r.locked(func() { since, r.set = r.cursorLocked(), string(r.cursorLocked()) })
	write()
	r.locked(func() {
		r.set = ""
		r.sendLocked(r.changesLocked(0, since))
	})
	synctest.Wait()
}

// Share pushes a ledger, and no revision.
func (r *Relay) Share(l wire.Ledger) {
	r.locked(func() {
		frame := r.changesLocked(0, r.cursorLocked())
		frame.Ledgers = []wire.Ledger{l}
		r.sendLocked(frame)
	})
	synctest.Wait()
}

// Silence makes the relay drop every frame, either way, and close nothing.
func (r *Relay) Silence(silent bool) { r.locked(func() { r.silent = silent }) }

// Dials counts the streams opened so far.
func (r *Relay) Dials() (n int) {
	r.locked(func() { n = r.dials })
	return n
}

// Receipts waits a second, and returns those stored since the last call.
func (r *Relay) Receipts() (all []wire.Receipt) {
	time.Sleep(time.Second)
	r.locked(func() { all, r.receipts = r.receipts, nil })
	return all
}
