package delivery

import (
	"fmt"
	"testing"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// waits checks the topic's item at a minute: its reason, and the minute at which the wait began.
func (s *story) waits(at int, want string) {
	s.t.Helper()
	got := ""
	if item, waiting := s.Waiting(minute(at), limit); waiting {
		got = fmt.Sprint(item.Reason, " since ", item.Since.Sub(start).Minutes())
	}
	if got != want {
		s.t.Errorf("at minute %d: %q; want %q", at, got, want)
	}
}

func (s *story) publishToTell(at int, text string, tell record.Tell) record.Revision {
	c := set(text)
	c.Tell = tell
	r := s.publish(at, c)
	s.Requests.All = s.Requests.All.With(tell, telling.Request{Origin: s.Origin.Version, At: r.WrittenAt})
	return r
}

func TestWhatReachesTheWorklistForEachTell(t *testing.T) {
	for tell, want := range map[record.Tell][3]string{ // a first version, a change, and one to words that they hold
		record.TellNow:   {"urgent since 0", "urgent since 0", "urgent since 0"},
		record.TellNext:  {"not_received since 0", "not_received since 0", "owed since 0"},
		record.TellAsked: {"", "", "owed since 0"},
		"":               {"", "not_received since 0", "owed since 0"},
	} {
		for i := range want {
			s := newStory(t, "k")
			if i > 0 {
				v1 := s.publish(-100, set("Rest."))
				if s.report(0, receipt(v1, wire.NotTold)); i == 2 {
					s.report(0, receipt(v1, wire.Played, v1))
				}
			}
			s.publishToTell(0, "Walk.", tell)
			s.waits(4, "")
			if tell == record.TellNow {
				s.waits(5, want[i])
			} else {
				s.waits(14, "")
			}
			s.waits(15, want[i])
			s.call(16)
			s.waits(1000, "")
		}
	}
}

func TestAWaitRunsFromTheFirstChangeThatWasMissed(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(-100, set("Rest."))
	s.report(0, receipt(v1, wire.Played, v1))
	s.publish(0, set("Wlak."))
	s.publish(20, set("Walk."))
	s.waits(21, "owed since 0")
	s.waits(100, "owed since 0")
}

func TestAskingAgainTakesNobodyOffTheWorklist(t *testing.T) {
	for tell, want := range map[record.Tell]string{record.TellNow: "urgent since 0", record.TellNext: "not_received since 0"} {
		s := newStory(t, "k")
		heard := s.publishToTell(-100, "Rest.", tell)
		s.report(0, receipt(heard, wire.Played, heard))
		s.publishToTell(0, "Stop ibuprofin.", tell)
		s.waits(4, "")

		s = newStory(t, "k")
		s.publishToTell(0, "Stop ibuprofin.", tell)
		s.publishToTell(20, "Stop ibuprofen.", tell)
		s.waits(21, want)
		s.waits(100, want)
		s.call(101)
		s.publishToTell(110, "Stop ibuprofen and aspirin.", tell)
		s.waits(111, "")
	}
}

func TestAFaultWaitsFromWhenItBegan(t *testing.T) {
	s := newStory(t, "k", "old")
	s.publish(0, set("Rest."))
	s.Devices[1].JoinedAt, s.Devices[1].TooOld = minute(50), true
	s.waits(50, "unreadable since 50")
	s.call(51)
	s.waits(52, "")

	s.Diverged = []wire.Divergence{{Device: "k", Held: wire.Revision{Text: "Walk.", WrittenAt: minute(60)}}}
	s.waits(61, "diverged since 60")
	s.call(62)
	s.waits(63, "diverged since 60")
}
