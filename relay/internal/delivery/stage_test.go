package delivery

import (
	"testing"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// taper is four tablets, and one fewer at each of these minutes.
func taper(at ...int) record.Claims {
	c := set("Four.")
	for i, from := range at {
		c.Stages = append(c.Stages, record.Stage{From: minute(from), Text: []string{"Three.", "Two.", "One."}[i]})
	}
	return c
}

// atStage is a receipt from a device at one stage, whose listener holds the words of another, or none if that is negative.
func atStage(r record.Revision, stage, holds int) wire.Receipt {
	out := wire.Receipt{Version: r.Version, Hash: r.Hash, Listener: "default", Stage: stage, State: wire.NotTold}
	if holds >= 0 {
		out.Told = []wire.Told{{Version: r.Version, Hash: r.Hash, Stage: holds, State: record.Active, At: minute(holds)}}
		if out.State, out.Owed = wire.Played, holds != stage; out.Owed {
			out.State = wire.Received
		}
	}
	return out
}

func TestAStageIsDeliveredOnlyOnceItsOwnWordsAreTold(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, taper(100, 200))
	s.report(0, atStage(v1, 0, 0))
	s.expect(99, "delivered k:played")
	if next := s.NextTurn(minute(99), limit); !next.Equal(minute(100)) {
		t.Errorf("the next turn is at %s", next)
	}
	s.expect(100, "not_received k:pending+owed")
	s.waits(114, "")
	s.waits(115, "owed since 100")
	s.report(0, atStage(v1, 1, 0))
	s.expect(116, "owed OVERDUE k:received+owed")
	if item, _ := s.Waiting(minute(116), limit); item.Text != "Three." || item.Held[0].Text != "Four." {
		t.Errorf("the caller is shown %+v", item)
	}
	s.report(0, atStage(v1, 1, 1))
	s.expect(117, "delivered k:played")
	s.waits(199, "")
	s.waits(215, "owed since 200")
}

func TestTheWaitForAnUntoldTaperRunsFromItsFirstStage(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, taper(100, 200))
	s.report(0, atStage(v1, 0, -1))
	s.waits(99, "")
	if d := s.Delivery(minute(99), limit); !d.Routine {
		t.Errorf("a first version is not routine: %+v", d)
	}
	s.report(0, atStage(v1, 2, -1))
	s.waits(201, "not_told since 100")
	if item, _ := s.Waiting(minute(201), limit); item.Text != "Two." || item.Before != "Four." {
		t.Errorf("the caller is shown %+v", item)
	}
}

func TestTheWaitForABareDateRunsFromEightInThePatientsMorning(t *testing.T) {
	london, _ := time.LoadLocation("Europe/London")
	// The clocks go back in that night, so it is nine hours long.
	midnight := int(time.Date(2026, 10, 25, 0, 0, 0, 0, london).Sub(start).Minutes())
	for _, holds := range []int{-1, 0} {
		s := newStory(t, "k")
		s.Patient.Timezone = "Europe/London"
		s.report(0, atStage(s.publish(0, taper(midnight)), 1, holds))
		s.waits(midnight+15, "")
		s.waits(midnight+9*60+14, "")
		if item, _ := s.Waiting(minute(midnight+9*60+15), limit); item.Since.In(london).Format(time.Kitchen) != "8:00AM" {
			t.Errorf("the item is %+v", item)
		}
	}
}

func TestACallAnswersForOneStage(t *testing.T) {
	s := newStory(t)
	s.publish(0, taper(100, 200))
	s.waits(115, "no_device since 100")
	s.call(116)
	s.waits(199, "")
	s.waits(215, "owed since 200")
	if d := s.Delivery(minute(215), limit); d.Calls[0].Lapsed != wire.LapseWordsChanged {
		t.Errorf("the call is %+v", d.Calls[0])
	}
}

func TestACallLapsesWhenADeviceMovesOnWithATaperThatWasStopped(t *testing.T) {
	s := newStory(t, "k")
	s.report(0, atStage(s.publish(0, taper(100)), 0, 0))
	s.publish(10, set("Stop."))
	s.call(30)
	s.waits(99, "")
	if item, _ := s.Waiting(minute(100), limit); item.Reason != wire.ReasonOwed || s.Delivery(minute(100), limit).Calls[0].Lapsed != wire.LapseDeviceMovedOn {
		t.Errorf("the item is %+v", item)
	}
}

func TestNewStagesMustReachTheDevice(t *testing.T) {
	s := newStory(t, "k")
	s.report(0, atStage(s.publish(0, taper(100)), 0, 0))
	s.publish(10, taper(200))
	s.expect(11, "not_received k:pending")
	s.waits(25, "not_received since 10")
}

func TestAReconfirmationLeavesAnUntoldStageWaiting(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, taper(100))
	v2 := s.publish(110, set("Three."))
	s.Requests.All.Stage = telling.Started(v1, 1)
	s.report(0, receipt(v2, wire.NotTold))
	s.waits(115, "not_told since 100")
	if d := s.Delivery(minute(115), limit); d.Tell != record.TellNext || d.Author != "Author 1" || !d.ChangedAt.Equal(minute(100)) {
		t.Errorf("%+v", d)
	}
}
