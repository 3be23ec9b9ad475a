package e2e

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestOnceWhicheverPathDeliversIt(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		paths := []func() rig.Reply{
			func() rig.Reply { return s.read(walking) },
			func() rig.Reply { return s.host.Read(rig.Corrections) },
			func() rig.Reply { return s.ask(walking) },
			func() rig.Reply { return s.call("list_topics", nil) },
			func() rig.Reply { return s.call("whats_changed", nil) },
		}
		told, current := toTheGate, toTheShop
		s.tell(walking, told)
		s.follow(walking)
		for _, first := range paths {
			s.push(walking, current)
			s.wantChange(first(), walking, told, current)
			for _, later := range paths {
				wantNoCorrection(t, later())
			}
			told, current = current, told
		}
	})
}

func TestOnceAcrossReconnectsAndRestarts(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := ownScene(t, era, rig.RelayConfig{})
		s.tell(walking, toTheGate)
		s.Publish(walking, toTheShop)
		s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)

		s.link.Cut()
		s.nothingOwed()
		rigtest.Check(t, s.relay.Restart())
		s.nothingOwed()
		s.host.Restart()
		s.follow(walking)
		wantWords(t, s.read(walking), toTheShop)
		wantEqual(t, "the number of updates", len(s.host.Updates()), 0)
	})
}

// askAtOnce has each host make a tool call at the same time, and counts the retractions.
func askAtOnce(t *testing.T, hosts ...*rigtest.Host) int {
	var retractions atomic.Int64
	var calls sync.WaitGroup
	for _, host := range hosts {
		calls.Go(func() {
			reply, err := host.Host.Call("list_topics", nil)
			if err != nil {
				t.Error(err)
			}
			retractions.Add(int64(len(reply.Corrections)))
		})
	}
	calls.Wait()
	return int(retractions.Load())
}

func TestOnceAmongParallelToolCalls(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.follow(walking)
		for _, words := range []string{toTheShop, toThePark, toTheGate} {
			s.push(walking, words)
			wantEqual(t, "the number of retractions", askAtOnce(t, slices.Repeat([]*rigtest.Host{s.host}, 8)...), 1)
		}
	})
}

func TestOnceBetweenTwoProcessesOnOneHome(t *testing.T) {
	t.Parallel()
	first := newScene(t, rig.Legacy)
	second := first.start(rig.HostConfig{Era: rig.Modern})
	first.tell(walking, toTheGate)
	first.follow(walking)
	second.follow(walking)

	// What one told, the other takes back.
	wantEqual(t, "owed, in the second process", second.push(walking, toTheShop).Owed, true)
	first.host.NextUpdate(first.URI(walking))
	second.wantChange(second.read(walking), walking, toTheGate, toTheShop)
	second.nothingOwed()
	first.nothingOwed()

	for _, words := range slices.Repeat([]string{toThePark, toTheGate}, 5) {
		first.push(walking, words)
		second.host.NextUpdate(second.URI(walking))
		wantEqual(t, "the number of retractions", askAtOnce(t, first.host, second.host), 1)
		first.nothingOwed()
		second.nothingOwed()
	}

	first.host.Kill()
	second.push(walking, toTheShop)
	second.wantChange(second.read(walking), walking, toTheGate, toTheShop)
}

// The plugin dies the moment its reply is out. It may repeat itself, but it must
// know that the listener can hold the words of that reply.
func TestOnceACrashLosesNoServing(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	told := "Take 1 turn round the garden."
	s.tell(walking, told)
	for i := range 8 {
		s.host.Restart()
		current := fmt.Sprintf("Take %d turns round the garden.", i+2)
		s.Publish(walking, current)
		s.wantChange(s.call("list_topics", nil), walking, told, current)
		told = current
	}
}
