package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const deadline = 30 * time.Second

var (
	must = storetest.Must
	// never is a pace at which only pub/sub can deliver.
	never = timing{sweep: 24 * time.Hour, heartbeat: 24 * time.Hour, fresh: deadline, quiet: time.Hour, stuck: time.Hour}
	brisk = timing{sweep: 20 * time.Millisecond, heartbeat: 100 * time.Millisecond, fresh: 2 * time.Second, quiet: time.Hour, stuck: time.Hour}
)

type node struct {
	*Hub
	t      *testing.T
	url    string
	header http.Header // that its devices send
	stop   func()
}

// start runs a hub as another node would: with a store of its own on w's backend.
func start(t *testing.T, w *storetest.World, pace timing) *node {
	n := &node{Hub: New(store.New(w.Backend, w.Keys), slog.New(slog.DiscardHandler)), t: t, header: http.Header{}}
	n.timing = pace
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		n.Run(ctx)
		close(done)
	}()
	n.stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(n.stop)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		m, err := n.store.Authenticate(r.Context(), r.URL.Query().Get("token"))
		if err != nil || n.Attach(rw, r, m, wire.Cursor(r.URL.Query().Get("since"))) != nil {
			rw.WriteHeader(http.StatusBadRequest)
		}
	}))
	server.Config.ConnState = func(c net.Conn, _ http.ConnState) { _ = c.(*net.TCPConn).SetWriteBuffer(32 << 10) }
	server.Start()
	t.Cleanup(server.Close)
	n.url = "ws" + strings.TrimPrefix(server.URL, "http")
	return n
}

// device follows the protocol, and fails the test if the relay does not.
type device struct {
	*websocket.Conn
	t      *testing.T
	cursor wire.Cursor
	texts  []string
	resets int
	more   bool
}

func (n *node) dial(who storetest.Person, since wire.Cursor) *device {
	n.t.Helper()
	conn, resp, err := (&websocket.Dialer{Subprotocols: []string{wire.Subprotocol}}).Dial(n.url+"?token="+who.Token+"&since="+string(since), n.header)
	must(n.t, err)
	_ = resp.Body.Close()
	n.t.Cleanup(func() { _ = conn.Close() })
	return &device{Conn: conn, t: n.t, cursor: since}
}

func (n *node) connect(who storetest.Person) *device {
	d := n.dial(who, "")
	d.until(func(f wire.Frame) bool { return !f.More })
	return d
}

func (d *device) next() (f wire.Frame, err error) {
	d.t.Helper()
	if err := d.ReadJSON(&f); err != nil {
		return f, err
	}
	switch {
	case d.more && f.Type != wire.FrameChanges, f.More && f.ID != 0:
		d.t.Fatalf("%s %d came among the pages", f.Type, f.ID)
	case f.Type == wire.FrameHeartbeat && (f.Cursor != d.cursor || f.Time.IsZero()):
		d.t.Fatalf("a heartbeat names %s, and the stream is at %s", f.Cursor, d.cursor)
	case f.Type == wire.FrameChanges && f.From == d.cursor:
		if d.cursor, d.more = f.Cursor, f.More; f.Reset {
			d.texts, d.resets = nil, d.resets+1
		}
		for _, entry := range f.Revisions {
			r, err := record.Decode(entry.Envelope)
			must(d.t, err)
			d.texts = append(d.texts, r.Text)
		}
	case f.Type == wire.FrameChanges && f.ID == 0:
		d.t.Fatalf("changes continue from %s, and the stream is at %s", f.From, d.cursor)
	}
	return f, nil
}

func (d *device) until(done func(wire.Frame) bool) wire.Frame {
	d.t.Helper()
	_ = d.SetReadDeadline(time.Now().Add(deadline))
	for {
		f, err := d.next()
		if err != nil {
			d.t.Fatalf("with %.200s: %v", strings.Join(d.texts, " "), err)
		}
		if done(f) {
			return f
		}
	}
}

func (d *device) has(want string) {
	d.t.Helper()
	if strings.Join(d.texts, " ") != want {
		d.until(func(wire.Frame) bool { return strings.Join(d.texts, " ") == want })
	}
}

func (d *device) closesWith(code int) {
	d.t.Helper()
	_ = d.SetReadDeadline(time.Now().Add(deadline))
	for {
		if _, err := d.next(); websocket.IsCloseError(err, code) {
			return
		} else if err != nil {
			d.t.Fatalf("got %v, want close %d", err, code)
		}
	}
}

func is(kind wire.FrameType, id uint64) func(wire.Frame) bool {
	return func(f wire.Frame) bool { return f.Type == kind && f.ID == id }
}

func TestStreamCatchesUpThenGetsEveryRevisionInOrder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, w *storetest.World) {
		var want []string
		publish := func(count int) {
			for range count {
				want = append(want, w.Publish("count", fmt.Sprint(len(want))).Text)
			}
		}
		publish(130)
		ordinary := start(t, w, never).dial(w.Device(false), "")
		busy := start(t, w, brisk).dial(w.Device(false), "")
		publish(100)
		ordinary.has(strings.Join(want, " "))
		busy.has(strings.Join(want, " "))
		busy.until(is(wire.FrameHeartbeat, 0))

		w.PublishInternal("note", "Anxious.")
		publish(1)
		if f := ordinary.until(func(wire.Frame) bool { return true }); len(f.Revisions) != 1 || f.Revisions[0].Topic != "count" {
			t.Errorf("an internal write reached an ordinary device: %+v", f)
		}
	})
}

func TestEverySyncIsAnsweredWhateverElseIsSent(t *testing.T) {
	t.Parallel()
	w := storetest.Embedded(t)
	w.Publish("weight", "None.")
	d := start(t, w, never).connect(w.Device(false))
	for _, junk := range []string{"", "{", `{"type":"future"}`, `{"type":"sync","id":"x"}`} {
		must(t, d.WriteMessage(websocket.TextMessage, []byte(junk)))
	}
	for id := range uint64(50) {
		must(t, d.WriteJSON(map[string]any{"type": "sync", "id": id + 1, "cursor": d.cursor, "future": true}))
	}
	for id := range uint64(50) {
		if f := d.until(is(wire.FrameChanges, id+1)); f.Reset || len(f.Revisions) != 0 {
			t.Fatalf("at the head, got %+v", f)
		}
	}
	must(t, d.WriteJSON(wire.Frame{Type: wire.FrameSync, ID: 99, Changes: wire.Changes{Cursor: "yesterday"}}))
	if f := d.until(is(wire.FrameChanges, 99)); !f.Reset || f.From != "yesterday" || len(f.Revisions) != 1 {
		t.Errorf("for an unreadable cursor, got %+v", f)
	}
	must(t, d.WriteMessage(websocket.TextMessage, make([]byte, wire.MaxRequestBytes+1)))
	if _, err := d.next(); err == nil {
		t.Error("a frame past the limit left the stream open")
	}
}

func TestSweepFindsWhatPubSubNeverTold(t *testing.T) {
	storetest.Each(t, func(t *testing.T, w *storetest.World) {
		who := w.Device(false)
		w.Publish("weight", "Some.")
		first := w.Dump()
		w.Publish("weight", "None.")
		second := w.Dump()
		w.Restore(first)
		w.Publish("weight", "Full.")
		other := w.Dump()
		_, err := w.Store.Revoke(t.Context(), w.Admin.ID, who.Member)
		must(t, err)
		revoked := w.Dump()

		w.Restore(first)
		d := start(t, w, brisk).connect(who)
		for _, step := range []struct {
			dump   storetest.Dump
			texts  string
			resets int
		}{{second, "Some. None.", 0}, {other, "Some. Full.", 1}, {first, "Some.", 2}} {
			w.Restore(step.dump)
			if d.has(step.texts); d.resets != step.resets {
				t.Errorf("%q came after %d resets, want %d", step.texts, d.resets, step.resets)
			}
		}
		w.Restore(revoked)
		d.closesWith(wire.CloseRevoked)
	})
}

func TestLastRevisionInAPubSubGapArrivesWithNoFurtherTraffic(t *testing.T) {
	t.Parallel()
	server := redistest.StartServer(t)
	w := storetest.Redis(t, server.URL())
	d := start(t, w, never).connect(w.Device(false))
	w.Publish("weight", "Some.")
	d.has("Some.")
	server.Do("ACL", "SETUSER", "default", "-subscribe")
	server.Do("CLIENT", "KILL", "TYPE", "pubsub")
	w.Publish("weight", "None.")
	server.Do("ACL", "SETUSER", "default", "+subscribe")
	d.has("Some. None.")
}

func TestOnlyARevocationClosesAsRevoked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, w *storetest.World) {
		one, two := w.Device(false), w.Device(false)
		backup := w.Dump()
		forgotten := start(t, w, brisk).connect(w.Device(false))
		w.Restore(backup)
		forgotten.closesWith(websocket.CloseTryAgainLater)

		stopping := start(t, w, never)
		restarted := stopping.connect(one)
		go stopping.stop()
		restarted.closesWith(websocket.CloseServiceRestart)

		n := start(t, w, never)
		revoked, erased := n.connect(one), n.connect(two)
		_, err := w.Store.Revoke(t.Context(), w.Admin.ID, one.Member)
		must(t, err)
		w.Publish("weight", "None.")
		if revoked.closesWith(wire.CloseRevoked); len(revoked.texts) != 0 {
			t.Errorf("a revoked device got %q", revoked.texts)
		}
		erased.has("None.")
		must(t, w.Store.ErasePatient(t.Context(), w.Admin.ID, storetest.Patient))
		erased.closesWith(wire.CloseRevoked)
	})
}

func TestNoHeartbeatWhileTheStoreIsDown(t *testing.T) {
	t.Parallel()
	server := redistest.StartServer(t)
	w := storetest.Redis(t, server.URL())
	d := start(t, w, brisk).connect(w.Device(false))
	d.until(is(wire.FrameHeartbeat, 0))
	server.Kill()
	// A reading from before the kill may be sent for as long as it is fresh.
	stale := time.Now().Add(brisk.fresh)
	_ = d.SetReadDeadline(stale.Add(10 * brisk.heartbeat))
	for {
		f, err := d.next()
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			return
		} else if err != nil || f.Time.After(stale) {
			t.Fatalf("with the store down, got %+v, %v", f, err)
		}
	}
}

func TestReceiptsAreAckedOnlyOnceStored(t *testing.T) {
	t.Parallel()
	w := storetest.Embedded(t)
	who, head := w.Device(false), w.Publish("weight", "None.")
	d := start(t, w, brisk).connect(who)
	before := w.Backend.Writes.Load()
	w.Backend.FailFrom.Store(before + 1)
	must(t, d.WriteJSON(map[string]any{"type": "receipts", "id": 1, "receipts": []any{map[string]any{"seq": "x"}, storetest.Receipt(head, 1, wire.Given)}}))
	must(t, d.WriteJSON(wire.Frame{Type: wire.FrameSync, ID: 2, Changes: wire.Changes{Cursor: d.cursor}}))
	synced := false
	d.until(func(f wire.Frame) bool {
		if synced = synced || f.ID == 2; f.Type == wire.FrameAck {
			t.Fatal("acked, and not stored")
		}
		return synced && w.Backend.Writes.Load() > before+2
	})
	w.Backend.FailFrom.Store(0)
	d.until(is(wire.FrameAck, 1))
	if got, err := w.Store.Reports(t.Context(), storetest.Patient); err != nil || len(got.Receipts["weight"]) != 1 {
		t.Errorf("stored %+v, %v", got, err)
	}
}

func TestSlowDeviceIsCutOffAndResumes(t *testing.T) {
	t.Parallel()
	w, pace := storetest.Embedded(t), brisk
	pace.stuck = 200 * time.Millisecond
	n, who := start(t, w, pace), w.Device(false)
	slow := n.connect(who)
	must(t, slow.NetConn().(*net.TCPConn).SetReadBuffer(4096))
	const count = 60
	for range count {
		w.Publish("long", strings.Repeat("步", 4000))
	}
	redistest.Eventually(t, "the slow device is cut off", func() bool { return n.Count() == 0 })
	resumed := start(t, w, brisk).dial(who, slow.cursor)
	resumed.until(func(wire.Frame) bool { return len(resumed.texts) == count })
}

func TestDeadPeerIsNoticedAndALiveOneKept(t *testing.T) {
	t.Parallel()
	w, pace := storetest.Embedded(t), brisk
	pace.quiet = time.Second
	n := start(t, w, pace)
	live, dead := n.connect(w.Device(false)), n.connect(w.Device(false))
	dead.SetPingHandler(func(string) error { return nil })
	live.until(func(wire.Frame) bool { return n.Count() == 1 })
	dead.closesWith(websocket.CloseTryAgainLater)
	w.Publish("weight", "None.")
	live.has("None.")
}

func FuzzDeviceFrames(f *testing.F) {
	w := storetest.Embedded(f)
	who, head := w.Device(false), w.Publish("weight", "None.")
	feed := w.Store.Feed(who.Member, storetest.Patient)
	f.Add([]byte(`{"type":"sync","id":1,"cursor":"c1.AAAA"}`))
	for _, state := range []wire.ReceiptState{wire.Given, wire.Diverged} {
		f.Add(fmt.Appendf(nil, `{"type":"receipts","id":2,"receipts":[{"topic":"weight","version":1,"hash":%q,"listener":"a","seq":1,"state":%q,"at":"2026-01-01T00:00:00+24:00","held":%q}]}`, head.Hash, state, head.Raw))
		f.Add(fmt.Appendf(nil, `{"type":"receipts","receipts":[{"topic":"weight","version":1,"hash":%q,"listener":"a","seq":2,"state":%q,"held":%q}]}`, head.Hash, state, head.Raw))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frame := parseFrame(data)
		_, _, err := w.Store.Changes(t.Context(), feed, frame.Cursor)
		must(t, err)
		must(t, w.Store.PutReceipts(t.Context(), feed, frame.Receipts))
		_, err = w.Store.Divergences(t.Context(), storetest.Patient)
		must(t, err)
	})
}
