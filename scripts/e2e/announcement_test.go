package e2e

import (
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
)

const takeNone = "Stop taking them."

var tellNow, tellNext, tellAsked = rig.Tell(record.TellNow), rig.Tell(record.TellNext), rig.Tell(record.TellAsked)

// wantAnnouncement checks that a reply opens with one announcement about the tablets, and returns it.
func (s *scene) wantAnnouncement(reply rig.Reply, words string, tell record.Tell) string {
	s.t.Helper()
	if len(reply.Corrections) != 1 {
		s.t.Fatalf("want one announcement, got %d:\n%s", len(reply.Corrections), reply.Text)
	}
	said := "A message from " + strings.Replace(rigtest.AuthorLabel, "Your", "your", 1) + " about tablets: " + quoted(words)
	wantEqual(s.t, "the announcement", reply.Corrections[0], rig.Correction{URI: s.URI(tablets), Retraction: said, Kind: "announcement", Tell: string(tell)})
	wantPrefix(s.t, reply.Text, said)
	wantPrefix(s.t, reply.Speech, said)
	wantAbsent(s.t, asJSON(s.t, reply), stopPhrase, "I said", "unsay/previous")
	return said
}

func TestAnAnnouncementLeadsTheNextResultOnceOnAHostWithOnlyTools(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.Publish(walking, toTheGate, tellAsked)
		s.Publish(tablets, takeTwo)
		s.nothingOwed()
		s.Publish(tablets, takeNone, tellNext)
		reply := s.ask(walking)
		s.wantAnnouncement(reply, takeNone, record.TellNext)
		wantInOrder(t, reply.Speech, takeNone, toTheGate)
		s.nothingOwed()
		wantWords(t, s.ask(tablets), takeNone)
		s.Publish(tablets, takeOne)
		s.wantChange(s.ask(walking), tablets, takeNone, takeOne)
	})
}

func TestAnAnnouncementWakesASubscriberAndIsOwedUntilPlayed(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era, playbackReports)
		s.Publish(tablets, takeNone)
		s.follow(tablets)
		s.push(tablets, takeNone, tellNow) // the same words, which nobody has had
		s.host.NextUpdate(rig.Corrections)
		reply := s.host.Read(rig.Corrections)
		said := s.wantAnnouncement(reply, takeNone, record.TellNow)
		wantEqual(t, "owed", s.host.Report(reply.PlaybackID, "interrupted").Structured["owed"], any(1.0))
		s.host.NextUpdate(rig.Corrections)
		reply = s.read(tablets)
		wantEqual(t, "the speech", reply.Speech, said)
		wantAbsent(t, asJSON(t, reply), "unsay/previous")
		wantEqual(t, "owed", s.host.Report(reply.PlaybackID, "finished").Structured["owed"], any(0.0))
		s.push(tablets, takeNone, tellNow)
		s.nothingOwed()
		wantEqual(t, "the notifications", s.notified(rig.Corrections), 2)
	})
}
