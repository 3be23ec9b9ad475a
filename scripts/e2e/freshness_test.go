package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

var unconfirmedWithAge = regexp.MustCompile(`\[UNCONFIRMED[^\]]*(\d+|an?|one) (second|minute|hour|day)`)

func wantUnconfirmed(t *testing.T, reply rig.Reply) {
	t.Helper()
	if reply.Confirmed || !unconfirmedWithAge.MatchString(reply.Text) {
		t.Errorf("want an UNCONFIRMED note with an age, got confirmed %v and:\n%s", reply.Confirmed, reply.Text)
	}
}

func TestHonestFreshnessWithTheRelayUnreachable(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.Publish(woundCare, keepItDry)
		fresh := s.tell(walking, toTheGate)
		wantAbsent(t, fresh.Text, "UNCONFIRMED")
		since := s.call("whats_changed", nil).Structured["asOf"]
		s.link.Refuse()
		s.Publish(walking, toTheShop)

		for range 2 { // the second time, it has not reached the relay since it started
			for _, reply := range []rig.Reply{s.host.Ask(walking), s.read(walking)} {
				wantUnconfirmed(t, reply)
				wantWords(t, reply, toTheGate)
				wantInOrder(t, reply.Text, "[UNCONFIRMED", toTheGate)
				if reply.Speech == fresh.Speech || strings.ContainsAny(reply.Speech, "[]") {
					t.Errorf("the speech should warn, without brackets: %s", reply.Speech)
				}
			}
			wantWords(t, s.read(woundCare), keepItDry)
			wantUnconfirmed(t, s.host.Call("list_topics", nil))
			wantUnconfirmed(t, s.host.Read(rig.Corrections))
			wantUnconfirmed(t, s.host.Ask("no_such_topic"))
			changes := s.host.Call("whats_changed", map[string]any{"since": since})
			wantUnconfirmed(t, changes)
			wantAbsent(t, changes.Text, "Nothing has changed", "Nothing changed", "No changes")
			s.host.Restart()
		}

		s.link.Heal()
		s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)
		wantAbsent(t, s.ask(walking).Text, "UNCONFIRMED")
	})
}

func TestHonestFreshnessOnALinkThatHasGoneSilent(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Modern)
	s.tell(walking, toTheGate)
	s.follow(walking)
	s.link.BlackHole()
	s.Publish(walking, toTheShop)

	wantWords(t, s.read(walking), toTheGate) // local, so it needs no link
	reply := s.host.Ask(walking)
	wantUnconfirmed(t, reply)
	wantWords(t, reply, toTheGate)

	s.link.Heal() // the old connection stays silent, and nothing closes it
	s.host.NextUpdate(rig.Corrections)
	s.wantChange(s.read(walking), walking, toTheGate, toTheShop)
}

func TestHonestFreshnessWhenTheRelayHasLostRedis(t *testing.T) {
	t.Parallel()
	server := rigtest.Redis(t, rig.RedisConfig{})
	s := ownScene(t, rig.Legacy, rig.RelayConfig{Redis: server.URL})
	s.tell(walking, toTheGate)
	server.Kill()
	wantUnconfirmed(t, s.host.Ask(walking))
	rigtest.Check(t, server.Start())
	wantWords(t, s.ask(walking), toTheGate)
}

func TestHonestFreshnessSaysStaleEndedAndWithdrawn(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.Publish(woundCare, keepItDry)
		s.Withdraw(woundCare, "")
		date := soon()
		s.Publish(walking, toTheGate, rig.StaleAfter(date))
		s.Publish(weight, fullWeight, rig.EndsAt(date))
		s.nothingOwed()

		s.link.Refuse() // dates pass offline too
		waitPast(date)
		rigtest.Until(t, "the review date to be noticed", func() bool { return s.read(walking).Meta["unsay/stale"] == true })
		for range 2 {
			for topic, note := range map[string]string{walking: "[STALE", weight: "[ENDED", woundCare: "[WITHDRAWN"} {
				for _, reply := range []rig.Reply{s.read(topic), s.host.Ask(topic)} {
					wantNoCorrection(t, reply)
					if !regexp.MustCompile(regexp.QuoteMeta(note) + `[^\]]*(\d|just now|today)`).MatchString(reply.Text) {
						t.Errorf("want a %s note with an age or date:\n%s", note, reply.Text)
					}
					wantAbsent(t, reply.Speech, "[", keepItDry, "In plain terms")
				}
			}
			s.link.Heal()
			s.nothingOwed()
		}
		wantEqual(t, "stale", s.ask(walking).Structured["stale"], any(true))
		wantEqual(t, "the state", s.ask(weight).Structured["state"], any("ended"))
		wantEqual(t, "the state", s.ask(woundCare).Structured["state"], any("withdrawn"))
		wantInOrder(t, s.ask(weight).Speech, "ended")
		wantInOrder(t, s.ask(woundCare).Speech, "withdrawn")
	})
}

func TestHonestFreshnessPutsARetractionBeforeAnyNote(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.follow(walking)
		s.push(walking, toTheShop)
		s.link.Refuse()
		reply := s.host.Ask(walking)
		s.wantChange(reply, walking, toTheGate, toTheShop)
		wantUnconfirmed(t, reply)
	})
}

func TestHonestFreshnessWhateverTheDevicesClockSays(t *testing.T) {
	t.Parallel()
	for _, offset := range []string{"72h", "-72h"} {
		t.Run(offset, func(t *testing.T) {
			t.Parallel()
			clock := filepath.Join(t.TempDir(), "clock")
			rigtest.Check(t, os.WriteFile(clock, []byte(offset), 0o600))
			relay, clinic := commonRelay(t)
			s := enrolled(t, relay, clinic).start(rig.HostConfig{Binary: rig.ClockFaultPlugin, Env: []string{"UNSAY_CLOCK_FAULT_FILE=" + clock}})

			tomorrow := time.Now().Add(24 * time.Hour)
			wantAbsent(t, s.tell(walking, toTheGate, rig.StaleAfter(tomorrow), rig.EndsAt(tomorrow)).Text, "STALE", "ENDED", "UNCONFIRMED")
			s.Publish(walking, toTheShop)
			wantRetraction(t, s.ask(walking), s.URI(walking), "just told you", quoted(toTheGate), "just now", quoted(toTheShop))
		})
	}
}
