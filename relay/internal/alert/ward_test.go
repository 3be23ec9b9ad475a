package alert

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/shared/wire"
)

var errCutOff = errors.New("the store is cut off")

// ward is a store and its worklist, in a bubble. Change it inside do.
type ward struct {
	t  *testing.T
	mu sync.Mutex
	care.Due
	leases            []byte
	writes            int
	down, full, wiped bool
	pings             int
}

func inWard(t *testing.T, test func(w *ward)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(&ward{t: t}) })
}

func (w *ward) do(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *ward) add(key string, reason wire.Reason) {
	w.addItem(key, wire.WorklistItem{Reason: reason, Since: time.Now().Add(-15 * time.Minute), DueAt: time.Now()})
}

func (w *ward) addItem(key string, items ...wire.WorklistItem) {
	w.settle(key)
	w.do(func() { w.Rows = append(w.Rows, wire.WorklistRow{Key: key, Items: items}) })
}

func (w *ward) settle(key string) {
	w.do(func() {
		w.Rows = slices.DeleteFunc(slices.Clone(w.Rows), func(r wire.WorklistRow) bool { return r.Key == key })
	})
}

// node is a relay's alerter, and its own way to the store.
type node struct {
	*ward
	*Alerter
	cut, partial bool
	stop         func()
}

func (n *node) reach(act func()) (err error) {
	n.do(func() {
		if n.down || n.cut {
			err = errCutOff
		} else {
			act()
		}
	})
	return err
}

func (n *node) Alerts(context.Context) (stored []byte, err error) {
	err = n.reach(func() { stored = n.leases })
	return stored, err
}

func (n *node) HasMembers(context.Context) (has bool, err error) {
	err = n.reach(func() { has = !n.wiped })
	return has, err
}

func (n *node) ChangeAlerts(_ context.Context, update func([]byte) []byte) (full error) {
	err := n.reach(func() {
		if changed := update(n.leases); n.full {
			full = errors.New("out of memory")
		} else if string(changed) != string(n.leases) {
			n.leases, n.writes = changed, n.writes+1
		}
	})
	return errors.Join(err, full)
}

func (w *ward) start(targets ...Target) *node { return w.startWith(false, targets) }

func (w *ward) startWith(alone bool, targets []Target) *node {
	n := &node{ward: w}
	n.Alerter = New(Config{
		Plan:  Plan{Targets: targets, Heartbeat: func(context.Context) error { w.do(func() { w.pings++ }); return nil }},
		Store: n, Log: slog.New(slog.DiscardHandler), Link: "https://relay.example/", Alone: alone,
		Due: func(context.Context) (due care.Due, err error) {
			err = n.reach(func() {
				if due = w.Due; n.partial {
					due = care.Due{Incomplete: true}
				}
			})
			return due, err
		},
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	n.stop = func() { cancel(); running.Wait() }
	w.t.Cleanup(n.stop)
	synctest.Wait()
	return n
}

// kill leaves the node's leases behind.
func (n *node) kill() {
	n.do(func() { n.cut = true })
	n.stop()
}

func (n *node) status() wire.Alerting {
	status, err := n.Status(n.t.Context())
	if err != nil {
		n.t.Fatal(err)
	}
	return status
}

func (w *ward) pingsIn(d time.Duration) (n int) {
	w.do(func() { w.pings = 0 })
	time.Sleep(d)
	w.do(func() { n = w.pings })
	return n
}

// pager is a target.
type pager struct {
	*ward
	Target
	got, tried    []message
	refuses, slow bool
}

func (w *ward) pager(after time.Duration, name string) *pager {
	p := &pager{ward: w}
	p.Target = Target{Kind: "webhook", Label: name, After: after, id: name, send: func(ctx context.Context, m message) (err error) {
		var slow bool
		w.do(func() {
			if p.tried, slow = append(p.tried, m), p.slow; p.refuses || slow {
				err = errors.New("it answered 503")
			} else {
				p.got = append(p.got, m)
			}
		})
		if slow {
			select {
			case <-ctx.Done():
			case <-time.After(sendTimeout):
			}
		}
		return err
	}}
	return p
}

// gets waits, and then wants just these to have come since the last call: types, with a count for a waiting one.
func (p *pager) gets(within time.Duration, want ...string) (all []message) {
	p.t.Helper()
	time.Sleep(within)
	synctest.Wait()
	p.do(func() { all, p.got = p.got, nil })
	var got []string
	for _, m := range all {
		_, kind, _ := strings.Cut(m.Type, ".")
		got = append(got, strings.TrimSuffix(fmt.Sprint(kind, " ", m.Data.Patients), " 0"))
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("%s got %q, want %q", p.Label, got, want)
	}
	return all
}

const (
	atOnce   = tick
	takeOver = grace + 3*tick
)
