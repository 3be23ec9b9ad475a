package alert

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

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
