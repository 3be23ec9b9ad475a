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

func TestOneMessageCoversAllRepeatsHourlyAndEndsInAnAllClear(t *testing.T) {
	inWard(t, func(w *ward) {
		p := w.pager(0, "desk")
		w.start(p.Target)
		p.gets(10 * time.Minute)
		w.add("ada", wire.ReasonOwed)
		w.add("bo", wire.ReasonNoDevice)
		p.gets(atOnce, "waiting 2")
		w.add("cy", wire.ReasonNotTold)
		p.gets(time.Hour - time.Minute)
		repeat := p.gets(time.Minute+tick, "waiting 3")[0]
		want := "Unsay: 3 patients need a call.\nMay still follow old words: 1\nNot yet told of a change: 1\nNo device to tell them: 1\n" +
			"Longest wait: 1 h 15 min\nThe worklist: https://relay.example/"
		if repeat.Text != want || repeat.Data.OldestWaitSeconds/60 != 75 {
			t.Errorf("the repeat is %+v", repeat)
		}
		w.settle("ada")
		w.settle("bo")
		p.gets(time.Minute)
		w.settle("cy")
		p.gets(grace - tick)
		p.gets(2*tick, "clear")
		p.gets(2 * time.Hour)
	})
}

func TestWhatCannotWaitForTheRepeat(t *testing.T) {
	inWard(t, func(w *ward) {
		p := w.pager(0, "desk")
		w.start(p.Target)
		w.add("ada", wire.ReasonOwed)
		p.gets(atOnce, "waiting 1")
		w.add("bo", wire.ReasonUrgent)
		p.gets(atOnce, "waiting 2")
		w.add("cy", wire.ReasonCallback)
		p.gets(atOnce, "waiting 3")
		w.add("ada", wire.ReasonUrgent)
		p.gets(atOnce, "waiting 3")
		w.addItem("ada", wire.WorklistItem{Reason: wire.ReasonUrgent}, wire.WorklistItem{Reason: wire.ReasonUrgent, Topic: "stairs"})
		if m := p.gets(atOnce, "waiting 3")[0]; m.subject != "Unsay: 3 patients need a call, 2 urgently" {
			t.Errorf("the subject is %q", m.subject)
		}
		w.add("cy", wire.ReasonCallback) // answered, and asked again, between two looks
		p.gets(atOnce, "waiting 3")
		p.gets(time.Minute)

		w.add("di", wire.ReasonOwed)
		p.gets(time.Minute)
		w.do(func() { w.Rows = w.Rows[3:] })
		p.gets(atOnce, "waiting 1") // nobody that the desk was told of is left
	})
}

func TestStepsAreTimedFromWhenARowBecameDue(t *testing.T) {
	inWard(t, func(w *ward) {
		desk, manager := w.pager(0, "desk"), w.pager(30*time.Minute, "manager")
		w.add("ada", wire.ReasonUrgent)
		time.Sleep(20 * time.Minute) // with no relay running
		w.start(desk.Target, manager.Target)
		desk.gets(0, "waiting 1")
		w.add("ada", wire.ReasonOwed) // a further change, with a later date
		manager.gets(10*time.Minute - tick)
		manager.gets(2*tick, "waiting 1")

		w.add("bo", wire.ReasonOwed)
		w.settle("ada")
		manager.gets(29 * time.Minute) // no all-clear, since someone waits
		w.settle("bo")
		manager.gets(time.Minute, "clear")

		w.add("cy", wire.ReasonUrgent)
		manager.gets(29 * time.Minute)
		w.settle("cy")
		manager.gets(time.Hour) // it was never told, so it needs no all-clear

		w.addItem("di", wire.WorklistItem{Reason: wire.ReasonUnreadable})
		manager.gets(29 * time.Minute)
		if m := manager.gets(2*time.Minute, "waiting 1")[0]; !strings.Contains(m.Text, "wait: 30 min") {
			t.Errorf("a row with no date gave %q", m.Text)
		}
	})
}

func TestAnEmptyListIsNoAllClearUnlessItProvesSomething(t *testing.T) {
	for name, doubt := range map[string]func(*ward) *bool{
		"unconfirmed": func(w *ward) *bool { return &w.Unconfirmed },
		"incomplete":  func(w *ward) *bool { return &w.Incomplete },
	} {
		t.Run(name, func(t *testing.T) {
			inWard(t, func(w *ward) {
				p := w.pager(0, "desk")
				w.start(p.Target)
				w.add("ada", wire.ReasonOwed)
				p.gets(atOnce, "waiting 1")
				w.do(func() { w.Rows, *doubt(w) = nil, true })
				p.gets(2 * time.Hour)
				w.do(func() { *doubt(w) = false })
				p.gets(takeOver, "clear")
			})
		})
	}
}

func TestAFlushedStoreIsAnOutageAndNoAllClear(t *testing.T) {
	inWard(t, func(w *ward) {
		p := w.pager(0, "desk")
		w.start(p.Target)
		w.add("ada", wire.ReasonOwed)
		p.gets(atOnce, "waiting 1")
		w.do(func() { w.Rows, w.leases, w.wiped = nil, nil, true })
		p.gets(time.Minute, "unreadable")
	})
}

func TestOneNodeSendsAndAnotherTakesOver(t *testing.T) {
	inWard(t, func(w *ward) {
		p := w.pager(0, "desk")
		first, second, third := w.start(p.Target), w.start(p.Target), w.start(p.Target)
		w.add("ada", wire.ReasonOwed)
		p.gets(30*time.Minute, "waiting 1")
		first.kill()
		p.gets(takeOver, "waiting 1")
		p.gets(30 * time.Minute)
		second.stop()
		third.stop()
		p.do(func() { p.got = nil })
		w.settle("ada")
		w.start(p.Target)
		p.gets(grace+tick, "clear") // with no wait for a lease that was given up
	})
}

func TestANodeThatKeepsCrashingStillAlerts(t *testing.T) {
	inWard(t, func(w *ward) {
		p := w.pager(0, "desk")
		w.start(p.Target).kill()
		w.add("ada", wire.ReasonOwed)
		for range 4 {
			n := w.start(p.Target)
			time.Sleep(grace / 2)
			n.kill()
		}
		p.gets(0, "waiting 1")
	})
}

func TestAStoreThatGoesBackSilencesNothing(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		t.Run(fmt.Sprint("restarts ", restarts), func(t *testing.T) {
			inWard(t, func(w *ward) {
				p := w.pager(0, "desk")
				gone := w.start(p.Target)
				w.add("ada", wire.ReasonOwed)
				p.gets(time.Minute, "waiting 1")
				gone.kill()
				backup, rows := w.leases, w.Rows // it says that a dead node has told the desk of her
				n := w.start(p.Target)
				w.settle("ada")
				p.gets(time.Minute, "clear")
				if restarts {
					n.kill()
				}
				if w.do(func() { w.leases, w.Rows = backup, rows }); restarts {
					w.start(p.Target)
				}
				time.Sleep(takeOver)
				w.do(func() { p.got = p.got[:min(1, len(p.got))] }) // a repeat does no harm
				p.gets(0, "waiting 1")
			})
		})
	}
}

func TestAStoreThatRefusesWritesOrIsDamagedSilencesNothing(t *testing.T) {
	inWard(t, func(w *ward) {
		p := w.pager(0, "desk")
		w.start(p.Target).kill()
		w.do(func() { w.full = true })
		w.start(p.Target)
		w.add("ada", wire.ReasonOwed)
		p.gets(takeOver, "waiting 1")
		w.do(func() { w.full, w.leases = false, []byte("{") })
		w.add("bo", wire.ReasonUrgent)
		p.gets(time.Minute, "waiting 2")
	})
}

func TestAFailingTargetIsRetriedAndDelaysNoOther(t *testing.T) {
	inWard(t, func(w *ward) {
		slow, refusing, sound := w.pager(0, "a"), w.pager(0, "b"), w.pager(0, "c")
		slow.slow, refusing.refuses = true, true
		n := w.start(slow.Target, refusing.Target, sound.Target)
		w.add("ada", wire.ReasonUrgent)
		sound.gets(atOnce, "waiting 1")
		w.add("bo", wire.ReasonUrgent)
		sound.gets(atOnce, "waiting 2")
		if pings := w.pingsIn(10 * time.Minute); pings > 0 {
			t.Errorf("%d pings while targets fail", pings)
		}
		for i, target := range n.status().Targets {
			if failing := i < 2; target.Failing != failing || (target.Error != "") != failing || failing && time.Since(target.FailingSince) < 9*time.Minute {
				t.Errorf("the status has %+v", target)
			}
		}
		w.do(func() {
			tries := refusing.tried
			if last := len(tries) - 1; last < 10 || last > 16 || tries[0].id == tries[last].id || tries[last-1].id != tries[last].id {
				t.Errorf("want a try a minute, with a new id only for news; got %+v", tries)
			}
			slow.slow, refusing.refuses = false, false
		})
		refusing.gets(maxBackOff+sendTimeout+tick, "waiting 2")
		slow.gets(0, "waiting 2")
		if slices.ContainsFunc(n.status().Targets, func(t wire.AlertTarget) bool { return t.Failing || t.LastSentAt.IsZero() }) || w.pingsIn(2*time.Minute) == 0 {
			t.Errorf("after recovery, no ping or %+v", n.status())
		}
	})
}

func TestATargetThatOneNodeCannotReachGoesToAnother(t *testing.T) {
	inWard(t, func(w *ward) {
		blocked, open := w.pager(0, "desk"), w.pager(0, "desk")
		blocked.refuses = true
		first, second := w.start(blocked.Target), w.start(open.Target)
		w.add("ada", wire.ReasonOwed)
		open.gets(time.Minute)
		if !second.status().Targets[0].Failing || w.pingsIn(handOverAfter/3) > 0 {
			t.Error("the second node does not know that the first is failing")
		}
		open.gets(handOverAfter, "waiting 1")
		if first.status().Targets[0].Failing || first.steps[0].failing() {
			t.Error("the first node still says that it fails")
		}
	})
}

func TestAnyNodeThatCannotReadTheStoreSaysSo(t *testing.T) {
	inWard(t, func(w *ward) {
		desk, manager := w.pager(0, "desk"), w.pager(30*time.Minute, "manager")
		w.start(desk.Target, manager.Target)
		standby := w.start(desk.Target, manager.Target)
		cutOff := func(cut bool) { w.do(func() { standby.cut = cut }) }
		cutOff(true)
		desk.gets(grace - tick)
		cutOff(false)
		desk.gets(time.Minute)

		cutOff(true)
		desk.gets(grace+tick, "unreadable")
		manager.gets(29 * time.Minute)
		manager.gets(time.Minute, "unreadable")
		desk.gets(31*time.Minute, "unreadable")
		cutOff(false)
		desk.gets(time.Minute, "readable")
		manager.gets(0, "readable")
	})
}

func TestASenderThatIsCutOffGivesWay(t *testing.T) {
	inWard(t, func(w *ward) {
		own, other := w.pager(0, "desk"), w.pager(0, "desk")
		sender := w.start(own.Target)
		w.start(other.Target)
		w.do(func() { sender.cut = true })
		w.add("ada", wire.ReasonOwed)
		other.gets(takeOver, "waiting 1")
		own.gets(0, "unreadable")
	})
}

func TestASenderWhoseListIsIncompleteGivesWayButStillStandsIn(t *testing.T) {
	inWard(t, func(w *ward) {
		p := w.pager(0, "desk")
		sender, other := w.start(p.Target), w.start(p.Target)
		w.do(func() { sender.partial = true })
		w.add("ada", wire.ReasonOwed)
		p.gets(takeOver, "waiting 1")
		w.do(func() { sender.partial, w.Incomplete = false, true })
		other.kill()
		if m := p.gets(time.Minute, "waiting 1")[0]; !m.Data.Incomplete || !strings.Contains(m.Text, "there may be more") {
			t.Errorf("an incomplete list gave %+v", m)
		}
	})
}

func TestTheHeartbeatStopsUnlessAlertingWorks(t *testing.T) {
	inWard(t, func(w *ward) {
		w.startWith(true, []Target{w.pager(0, "desk").Target})
		for _, fault := range []*bool{&w.down, &w.Incomplete} {
			if pings := w.pingsIn(10*time.Minute + tick); pings < 9 || pings > 11 {
				t.Errorf("%d pings in ten sound minutes", pings)
			}
			if w.do(func() { *fault = true }); w.pingsIn(tick)+w.pingsIn(10*time.Minute) > 1 {
				t.Error("the pings went on")
			}
			w.do(func() { *fault = false })
		}
	})
}

func TestARelayAloneWaitsForNobodyAndIdlesWithoutWriting(t *testing.T) {
	inWard(t, func(w *ward) {
		p := w.pager(0, "desk")
		w.startWith(true, []Target{p.Target}).kill()
		if w.startWith(true, nil).status().Configured {
			t.Error("a relay that lost its --alert says that it has one")
		}
		w.add("ada", wire.ReasonOwed)
		w.startWith(true, []Target{p.Target})
		p.gets(0, "waiting 1")
		p.gets(30 * time.Minute)
		if w.do(func() {}); w.writes > 4 {
			t.Errorf("%d writes", w.writes)
		}
	})
}

func TestStatusCoversEveryRunningNode(t *testing.T) {
	inWard(t, func(w *ward) {
		desk, manager := w.pager(0, "desk"), w.pager(time.Minute, "manager")
		bare, first, second := w.start(), w.start(manager.Target), w.start(desk.Target)
		w.add("ada", wire.ReasonOwed)
		manager.gets(2*time.Minute, "waiting 1")
		desk.gets(0, "waiting 1")
		if s := bare.status(); !s.Configured || len(s.Targets) != 2 || s.Targets[1].After != 60 || s.Targets[1].LastSentAt.IsZero() {
			t.Errorf("a node with no --alert says %+v", s)
		}
		first.kill()
		second.stop()
		if time.Sleep(listedFor); bare.status().Configured {
			t.Errorf("with both gone it says %+v", bare.status())
		}
	})
}
