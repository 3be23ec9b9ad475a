package delivery

import (
	"testing"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func (s *story) request(at int, text string, tell record.Tell) record.Revision {
	r := s.publish(at, set(text))
	s.Requests.All = s.Requests.All.With(tell, telling.Request{Origin: s.Origin.Version, At: minute(at)})
	return r
}

func (s *story) binds(want record.Tell) {
	s.t.Helper()
	if got := s.Delivery(s.Current.WrittenAt, limit).Tell; got != want {
		s.t.Errorf("tell is %q, want %q", got, want)
	}
}

func TestNowIsOverdueAfterFiveMinutesAndGivenIsNotEnough(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.request(0, "Stop.", record.TellNow)
	s.report(0, receipt(v1, wire.NotTold))
	s.expect(4, "not_told k:not_told")
	s.expect(5, "not_told OVERDUE k:not_told")
	s.report(0, receipt(v1, wire.Given, v1))
	s.expect(6, "delivered OVERDUE k:given")
	s.binds(record.TellNow)
	s.call(7)
	s.expect(7, "delivered handled k:given")
	s.binds("")
}

func TestAnUntoldRequestKeepsItsClockThroughLaterRevisions(t *testing.T) {
	for tell, due := range map[record.Tell]int{record.TellNow: 5, record.TellNext: 15} {
		s := newStory(t, "k")
		s.request(0, "Halt.", tell)
		v2 := s.request(3, "Stop.", record.TellAsked)
		s.report(0, receipt(v2, wire.NotTold))
		s.binds(tell)
		s.expect(due-1, "not_told k:not_told")
		s.expect(due, "not_told OVERDUE k:not_told")
	}
}

func TestANowThatWasHeardBindsNothingLater(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.request(0, "Stop.", record.TellNow)
	s.report(0, receipt(v1, wire.Played, v1))
	v2 := s.publish(60, set("Rest."))
	s.report(0, receipt(v2, wire.Received, v1))
	s.expect(74, "owed k:received+owed")
	s.report(0, receipt(v2, wire.Given, v2)) // which settles the telling that was played
	s.expect(90, "delivered k:given")
	s.binds("")
}

func TestAskedIsOverdueOnlyForSomeoneWhoHoldsOlderWords(t *testing.T) {
	s := newStory(t, "k")
	s.request(0, "Rest.", record.TellAsked)
	v2 := s.publish(1, set("Rest."))
	s.report(0, receipt(v2, wire.NotTold))
	s.binds(record.TellAsked)
	s.expect(60, "not_told k:not_told")
	s.report(0, receipt(v2, wire.Given, v2))
	v3 := s.request(70, "Walk.", record.TellAsked)
	s.report(0, receipt(v3, wire.Received, v2))
	s.expect(85, "owed OVERDUE k:received+owed")
}

func TestAskedDoesNotOutlastItsWords(t *testing.T) {
	s := newStory(t, "k")
	s.request(0, "Rest.", record.TellAsked)
	s.report(0, receipt(s.publish(1, set("Walk.")), wire.NotTold))
	s.binds("")
	s.expect(16, "not_told OVERDUE k:not_told")
}
