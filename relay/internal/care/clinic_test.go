package care

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	takeIt = "Take ibuprofen with food."
	stopIt = "Do not take ibuprofen."
)

var must = storetest.Must

// counted counts the commands that are sent to read.
type counted struct {
	backend.Data
	reads atomic.Int64
}

func (c *counted) Query(ctx context.Context, queue func(redis.Pipeliner)) error {
	return c.Data.Query(ctx, func(pipe redis.Pipeliner) {
		queue(pipe)
		c.reads.Add(int64(pipe.Len()))
	})
}

func (c *counted) Read(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	c.reads.Add(1)
	return c.Data.Read(ctx, script, keys, args...)
}

// node is a relay whose background work the test does by hand. The World's own Store is another node.
type node struct {
	*Service
	w       *storetest.World
	backend *counted
	deafen  func()
	heard   sync.Map // the messages of hearAll
}

func newNode(w *storetest.World, limit time.Duration) *node {
	n := &node{w: w, backend: &counted{Data: w.Backend}}
	n.Service = &Service{Store: store.New(n.backend, w.Keys), OverdueAfter: limit}
	n.Store.OnChange(n.index.changed)
	n.listen()
	return n
}

func (n *node) listen() {
	ctx, stop := context.WithCancel(context.Background())
	subscribed, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		_ = n.Store.Listen(ctx, sync.OnceFunc(func() { close(subscribed) }), func(news store.News) { n.heard.Store(news.Subject, true) })
	}()
	<-subscribed
	n.deafen = func() { stop(); <-done }
	n.w.T.Cleanup(n.deafen)
}

var messages atomic.Int64

// hearAll returns once the node has had all the news so far.
func (n *node) hearAll() {
	through := []redis.UniversalClient{n.w.Backend.Client()}
	if cluster, ok := through[0].(*redis.ClusterClient); ok { // only one master's messages keep their order
		var mu sync.Mutex
		must(n.w.T, cluster.ForEachMaster(n.w.T.Context(), func(_ context.Context, master *redis.Client) error {
			mu.Lock()
			defer mu.Unlock()
			through = append(through, master)
			return nil
		}))
	}
	for _, server := range through {
		message := fmt.Sprint("test", messages.Add(1))
		must(n.w.T, server.Publish(n.w.T.Context(), "unsay:news:"+n.w.Keys.Name("channel"), message).Err())
		redistest.Eventually(n.w.T, "the news arrives", func() bool { _, ok := n.heard.Load(message); return ok })
	}
}

// catchUp does what Run would.
func (n *node) catchUp() *node {
	n.w.T.Helper()
	ctx := n.w.T.Context()
	n.hearAll()
	n.index.doubt() // so that it hurries
	must(n.w.T, n.sweep(ctx, n.era()))
	_, err := n.check(ctx, everyone, n.index.pending(time.Now().Add(time.Hour), -1), patientsAtOnce)
	must(n.w.T, err)
	n.saveHints(ctx)
	return n
}

func (n *node) page(reader storetest.Person, token string) wire.Worklist {
	n.w.T.Helper()
	list, err := n.Worklist(n.w.T.Context(), reader.Member, token)
	must(n.w.T, err)
	return list
}

func describe(list wire.Worklist) string {
	var rows []string
	for _, row := range list.Items {
		text := row.Patient
		for _, item := range row.Items {
			text += ":" + string(item.Reason)
		}
		rows = append(rows, text)
	}
	if list.Incomplete {
		rows = append(rows, "INCOMPLETE")
	}
	return strings.Join(rows, " ")
}

// shows checks an admin's worklist, once the news has arrived.
func (n *node) shows(want string) wire.Worklist {
	n.w.T.Helper()
	if n.Store.Subscription() != 0 {
		n.hearAll()
	}
	list := n.page(n.w.Admin, "")
	if got := describe(list); got != want {
		n.w.T.Fatalf("the worklist is %q, want %q", got, want)
	}
	return list
}

// home is a patient with a device.
type home struct {
	w      *storetest.World
	id     string
	device storetest.Person
	seq    int64
}

func newHome(w *storetest.World, id string) *home {
	w.AddPatient(id)
	must(w.T, w.Store.Grant(w.T.Context(), w.Admin.ID, w.Author.Member, id))
	h := &home{w: w, id: id}
	h.device = h.join(wire.FeatureTell)
	return h
}

func (h *home) join(features ...wire.Feature) storetest.Person {
	m := store.Member{Role: wire.Device, Label: "Kitchen speaker", Patient: h.id}
	m.Features = wire.FeaturesOf(features...)
	return h.w.Enrol(m, h.id)
}

func (h *home) publish(topic, text string, options ...func(*record.Claims)) store.Head {
	h.w.T.Helper()
	head, _ := h.w.Store.Head(h.w.T.Context(), h.id, topic)
	claims := record.Claims{
		Patient: h.id, Topic: topic, Audience: record.User, Version: head.Version + 1, Prev: head.Hash, Action: record.Set, Text: text, IssuedAt: time.Now().Unix(),
	}
	for _, option := range options {
		option(&claims)
	}
	return h.w.Append(claims)
}

func tell(when record.Tell) func(*record.Claims) { return func(c *record.Claims) { c.Tell = when } }

func (h *home) report(head store.Head, state wire.ReceiptState) {
	h.w.T.Helper()
	h.seq++
	r := storetest.Receipt(head, h.seq, state)
	if state == wire.Played {
		r.Told = []wire.Told{{Version: head.Version, Hash: head.Hash, State: record.Active, At: r.At}}
	}
	must(h.w.T, h.w.Store.PutReceipts(h.w.T.Context(), h.w.Store.Feed(h.device.Member, h.id), []wire.Receipt{r}))
}

// told leaves the patient with words that they heard.
func (h *home) told() *home {
	h.report(h.publish("ibuprofen", takeIt), wire.Played)
	return h
}

// call is recorded through another node.
func (h *home) call(topic string) {
	h.w.T.Helper()
	_, err := (&Service{Store: h.w.Store}).Handled(h.w.T.Context(), h.w.Author.Member, wire.Patient{ID: h.id}, topic, wire.HandledRequest{})
	must(h.w.T, err)
}

func (h *home) key(name string) string { return "unsay:{" + h.w.Store.Key(h.id) + "}:" + name }

// spoil damages every value of a hash.
func spoil(w *storetest.World, key string) {
	w.T.Helper()
	fields, err := w.Backend.Client().HKeys(w.T.Context(), key).Result()
	if must(w.T, err); len(fields) == 0 {
		w.T.Fatalf("%s is empty", key)
	}
	for _, field := range fields {
		w.Do("HSET", key, field, "damaged")
	}
}

// addCrowd adds more than a page of patients, so that only the index can find a row.
func addCrowd(w *storetest.World, name string, n int) {
	var adding sync.WaitGroup
	for i := range n {
		adding.Go(func() { w.AddPatient(fmt.Sprint(name, i)) })
	}
	adding.Wait()
}

// eachCrowd runs test with a crowd on the embedded store and on Redis.
func eachCrowd(t *testing.T, test func(*testing.T, *storetest.World)) {
	storetest.Each(t, func(t *testing.T, w *storetest.World) {
		addCrowd(w, "p", 100)
		test(t, w)
	})
}
