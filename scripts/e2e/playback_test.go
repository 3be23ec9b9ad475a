package e2e

import (
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// reportingScene has a host that reports playback, and a listener who has heard toTheGate to the end.
func reportingScene(t *testing.T, era rig.Era) *scene {
	t.Helper()
	s := newScene(t, era, "--playback-reports")
	s.tell(walking, toTheGate)
	s.follow(walking)
	return s
}

// report returns how many corrections the plugin says are then owed.
func (s *scene) report(reply rig.Reply, outcome string) int {
	s.t.Helper()
	result := s.host.Report(reply.PlaybackID, outcome)
	owed, ok := result.Structured["owed"].(float64)
	if result.IsError || !ok {
		s.t.Fatalf("reporting %q as %s: %s", reply.PlaybackID, outcome, result.Text)
	}
	wantNoCorrection(s.t, result)
	wantAbsent(s.t, asJSON(s.t, result), toTheGate, toTheShop, toThePark)
	return int(owed)
}

func TestPlaybackACorrectionIsOwedUntilItHasFinished(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := reportingScene(t, era)
		s.push(walking, toTheShop)
		correction := func() rig.Reply {
			t.Helper()
			reply := s.host.Read(rig.Corrections)
			s.wantChange(reply, walking, toTheGate, toTheShop)
			return reply
		}

		correction() // never reported
		wantEqual(t, "owed after not_started", s.report(correction(), "not_started"), 1)
		wantEqual(t, "the number of calls to stop after not_started", s.notified(rig.Corrections), 1)
		wantEqual(t, "owed after interrupted", s.report(correction(), "interrupted"), 1)
		wantEqual(t, "the number of calls to stop after interrupted", s.notified(rig.Corrections), 2)

		s.host.Restart()
		last := s.ask(walking)
		s.wantChange(last, walking, toTheGate, toTheShop)
		wantEqual(t, "the id in _meta", last.Meta["unsay/playbackId"], any(last.PlaybackID))
		wantEqual(t, "owed after finished", s.report(last, "finished"), 0)
		s.nothingOwed()
		wantEqual(t, "the id of a reply without words", s.call("list_topics", nil).PlaybackID, "")
	})
}

func TestPlaybackOnlyWordsThatMayHaveBeenHeardAreRetracted(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era, "--playback-reports")
		for _, outcome := range []string{"not_started", "interrupted", "finished", "unreported"} {
			topic := outcome
			s.Publish(topic, toTheGate)
			answer := s.ask(topic)
			if outcome != "unreported" {
				s.report(answer, outcome)
			}
			s.Publish(topic, toTheShop)
			reply := s.ask(topic)
			if outcome == "not_started" {
				wantWords(t, reply, toTheShop)
			} else {
				s.wantChange(reply, topic, toTheGate, toTheShop)
			}
			s.report(reply, "finished")
		}
	})
}

func TestPlaybackAChangeBeforeTheFirstAudioNeedsNoRetraction(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Modern, "--playback-reports")
	s.Publish(walking, toTheGate)
	s.follow(walking)
	answer := s.read(walking)
	wantEqual(t, "owed", s.push(walking, toTheShop).Owed, true)
	wantEqual(t, "owed after not_started", s.report(answer, "not_started"), 0)
	s.nothingOwed()
	wantWords(t, s.read(walking), toTheShop)
}

func TestPlaybackNotStartedRemovesThatServingAlone(t *testing.T) {
	t.Parallel()
	s := reportingScene(t, rig.Legacy)
	s.report(s.read(walking), "not_started")
	s.push(walking, toTheShop)
	s.report(s.read(walking), "not_started")
	s.push(walking, toThePark)
	wantAbsent(t, s.wantChange(s.read(walking), walking, toTheGate, toThePark), toTheShop)
}

func TestPlaybackACutRetractionLeavesBothWordingsToRetract(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := reportingScene(t, era)
		s.push(walking, toTheShop)
		s.report(s.read(walking), "interrupted")
		s.push(walking, toThePark)
		reply := s.read(walking)
		wantRetraction(t, reply, s.URI(walking), quoted(toTheGate), quoted(toTheShop), quoted(toThePark))
		s.report(reply, "not_started")

		// Going back to the first words is a change too, now that the second may have been heard.
		wantEqual(t, "owed", s.push(walking, toTheGate).Owed, true)
		reply = s.read(walking)
		wantEqual(t, "mentions of the current words", strings.Count(s.wantChange(reply, walking, toTheShop, toTheGate), toTheGate), 1)
		wantEqual(t, "owed after finished", s.report(reply, "finished"), 0)
	})
}

func TestPlaybackALateReportDoesNotSettleLaterWords(t *testing.T) {
	t.Parallel()
	s := reportingScene(t, rig.Legacy)
	s.push(walking, toTheShop)
	first := s.read(walking)
	s.push(walking, toThePark)
	s.read(walking)
	wantEqual(t, "owed", s.report(first, "finished"), 1)

	s.push(walking, "Stay indoors.")
	retraction := wantRetraction(t, s.read(walking), s.URI(walking), quoted(toTheShop), quoted(toThePark), quoted("Stay indoors."))
	wantAbsent(t, retraction, toTheGate)
}

func TestPlaybackFinishedSettlesOnlyTheTopicsItCarried(t *testing.T) {
	t.Parallel()
	s := reportingScene(t, rig.Legacy)
	s.tell(woundCare, keepItDry)
	s.host.Subscribe(s.URI(woundCare))
	s.push(walking, toTheShop)
	s.push(woundCare, mayShower)
	wantEqual(t, "owed", s.report(s.read(walking), "finished"), 1)
	s.wantChange(s.host.Read(rig.Corrections), woundCare, keepItDry, mayShower)
}

func TestPlaybackABadReportLosesNothing(t *testing.T) {
	t.Parallel()
	s := reportingScene(t, rig.Legacy)
	carer := s.start(rig.HostConfig{Flags: []string{"--playback-reports", "--listener", "carer"}})
	heard := s.read(walking)
	s.report(heard, "finished")
	s.host.Report(heard.PlaybackID, "not_started") // it cannot be unheard

	s.push(walking, toTheShop)
	reply := s.read(walking)
	s.wantChange(reply, walking, toTheGate, toTheShop)
	wantEqual(t, "isError for an unknown outcome", s.host.Report(reply.PlaybackID, "done").IsError, true)
	wantEqual(t, "isError for no arguments", s.host.Call("report_playback", nil).IsError, true)
	s.host.Report("no-such-id", "finished")
	carer.host.Report(reply.PlaybackID, "finished")
	s.wantChange(s.read(walking), walking, toTheGate, toTheShop)
}

func TestPlaybackIsNotOfferedUnlessAskedFor(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.read(walking)
	rigtest.Must(s.host.Session.ListTools(t.Context(), nil))(t)
	wantAbsent(t, everythingSent(s.host.Plugin), "playbackId", "report_playback")
}
