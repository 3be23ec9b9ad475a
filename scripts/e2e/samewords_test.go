package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestSameWordsNeverInterruptWhenReconfirmed(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		const words = "Don't walk to the café - rest instead."
		s := newScene(t, era)
		s.tell(walking, words)
		s.follow(walking)
		for _, again := range []string{
			words,
			"DON'T WALK TO THE CAFÉ - REST INSTEAD.",
			"Don’t walk to the café — rest instead.",
			"Don't walk to the cafe\u0301 - rest instead.",
			"Don't  walk to the café -\nrest instead",
		} {
			update := s.push(walking, again, rig.StaleAfter(time.Now().AddDate(0, 1, 0)))
			wantEqual(t, "unsay/owed after "+again, update.Meta["unsay/owed"], any(false))
			s.nothingOwed()
		}
		wantNoCorrection(t, s.read(walking))
		wantNoCorrection(t, s.ask(walking))
		wantEqual(t, "the number of calls to stop", s.notified(rig.Corrections), 0)
	})
}

func TestSameWordsNeverInterruptButNearlyTheSameDo(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	for i, pair := range [][2]string{
		{"Take 1-2 tablets.", "Take 12 tablets."},
		{"Take 1 2 mg tablet.", "Take 12 mg tablet."},
		{"Take 2.5 mg.", "Take 25 mg."},
		{"You may drive.", "You may drive?"},
	} {
		topic := fmt.Sprint("dose_", i)
		s.tell(topic, pair[0], rig.AcceptWording)
		s.Publish(topic, pair[1], rig.AcceptWording)
		s.wantChange(s.ask(topic), topic, pair[0], pair[1])
	}
}

func TestSameWordsNeverInterruptAfterAChangeUndoneUnheard(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.follow(walking)
		check := func() {
			t.Helper()
			wantEqual(t, "owed", s.host.NextUpdate(s.URI(walking)).Owed, false)
			s.nothingOwed()
			wantWords(t, s.read(walking), toTheGate)
			wantWords(t, s.ask(walking), toTheGate)
		}

		// Undone while the link was down: the host is never told to stop.
		s.link.Refuse()
		s.Publish(walking, toTheShop)
		s.Withdraw(walking, "")
		s.Publish(walking, toTheGate)
		s.link.Heal()
		check()
		wantEqual(t, "the number of calls to stop", s.notified(rig.Corrections), 0)

		// Undone before the host read the correction: there is none left to read.
		s.push(walking, toTheShop)
		s.Publish(walking, toTheGate)
		check()
		wantEqual(t, "the number of calls to stop", s.notified(rig.Corrections), 1)
		wantAbsent(t, everythingSent(s.host.Plugin), toTheShop)
	})
}

func TestSameWordsNeverInterruptAgainWhileACorrectionWaits(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.follow(walking)
		s.push(walking, toTheShop)
		nurse := rigtest.Must(s.Clinic.NewAuthor("Your nurse", s.ID))(t)
		rigtest.Must(nurse.Publish(s.ID, walking, toTheShop))(t)
		wantEqual(t, "owed", s.host.NextUpdate(s.URI(walking)).Owed, true)
		wantEqual(t, "the number of calls to stop", s.notified(rig.Corrections), 1)

		// The change is still the physio's.
		retraction := wantRetraction(t, s.read(walking), s.URI(walking), quoted(toTheGate), rigtest.AuthorLabel, quoted(toTheShop))
		wantAbsent(t, retraction, "nurse")
	})
}

// The catch-up is too long for one frame, and every frame but the last ends on other words.
func TestSameWordsNeverInterruptPartWayThroughALongCatchUp(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Modern)
	s.tell(walking, toTheGate)
	s.follow(walking)
	s.link.Refuse()
	long := strings.Repeat("𝒜", record.MaxTextLength)
	for range wire.MaxFrameBytes/len(long) + 1 {
		s.Publish(walking, long)
	}
	s.Publish(walking, toTheGate)
	s.link.Heal()

	wantEqual(t, "owed", s.host.NextUpdate(s.URI(walking)).Owed, false)
	wantWords(t, s.read(walking), toTheGate)
	wantEqual(t, "the number of updates", s.notified(s.URI(walking))+s.notified(rig.Corrections), 1)
}
