package alert

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/shared/wire"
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
