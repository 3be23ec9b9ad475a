package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// withFullDisk makes the plugin's writes to files fail for a while.
func (s *scene) withFullDisk(during func()) {
	s.t.Helper()
	var limit unix.Rlimit
	rigtest.Check(s.t, unix.Prlimit(s.host.PID(), unix.RLIMIT_FSIZE, nil, &limit))
	rigtest.Check(s.t, unix.Prlimit(s.host.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: limit.Max}, nil))
	during()
	rigtest.Check(s.t, unix.Prlimit(s.host.PID(), unix.RLIMIT_FSIZE, &limit, nil))
}

func TestStopFirstVerbatimNamesItsTopicAfterAnAnswerThatWasNotRecorded(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(woundCare, keepItDry)
	s.tell(weight, fullWeight)
	s.withFullDisk(func() { wantWords(t, s.ask(woundCare), keepItDry) })
	s.Publish(weight, noWeight)
	retraction := wantRetraction(t, s.call("list_topics", nil), s.URI(weight), "about weight bearing", quoted(noWeight))
	wantAbsent(t, retraction, "don’t do that")
}

func TestNeverMissedSilentlyWhenWordsTakenBackOnAFullDiskAreReinstated(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.withFullDisk(func() {
		s.Withdraw(walking, "")
		wantRetraction(t, s.call("list_topics", nil), s.URI(walking), "withdrawn")
	})
	s.Publish(walking, toTheGate)
	s.host.Sync()
	status := func() wire.Status {
		return rigtest.Must(s.Author.Receipts(t.Context(), s.ID))(t)[0].Status
	}
	rigtest.Until(t, "the receipt", func() bool { return status() == wire.StatusNotTold || status() == wire.StatusDelivered })
	wantEqual(t, "the status", status(), wire.StatusNotTold)

	wantInOrder(t, s.ask(walking).Text, toTheGate)
	rigtest.Until(t, "the words to show as delivered", func() bool { return status() == wire.StatusDelivered })
}

// behindTheBedroom returns a kitchen that is offline, and whose words the bedroom has taken back.
func behindTheBedroom(h household) *scene {
	h.Publish(tablets, takeTwo)
	kitchen, bedroom := h.room("Kitchen", wire.ForPatient, playbackReports), h.room("Bedroom", wire.ForPatient, playbackReports)
	kitchen.hear()
	h.shows("delivered/played: played not_needed")
	kitchen.link.Refuse()
	h.Publish(tablets, takeOne)
	bedroom.wantChange(bedroom.hear(), tablets, takeTwo, takeOne)
	return kitchen
}

// A crash would lose the repeat, and the bedroom's earlier correction would pass for having settled it.
func TestDeliveredMeansToldSoARoomWithAFullDiskRepeatsNothing(t *testing.T) {
	kitchen := behindTheBedroom(newHousehold(t))
	kitchen.withFullDisk(func() {
		said := kitchen.host.Ask(tablets).Text
		wantAbsent(t, said, takeTwo)
		wantInOrder(t, said, "care team")
	})
}

func TestNeverMissedWhenAFullDiskRepeatsWordsThatAnotherRoomTakesBack(t *testing.T) {
	h := newHousehold(t)
	kitchen := behindTheBedroom(h)
	// As if the released plugin had joined it, which does not note that it shares.
	enrolment := filepath.Join(kitchen.home, "device.json")
	rigtest.Check(t, os.WriteFile(enrolment, bytes.Replace(rigtest.Must(os.ReadFile(enrolment))(t), []byte(`"shares"`), []byte(`"unknown"`), 1), 0o600))
	kitchen.withFullDisk(func() { wantWords(t, kitchen.host.Ask(tablets), takeTwo) })

	kitchen.link.Heal()
	h.shows("owed overdue: received! received!")
	kitchen.wantChange(kitchen.hear(), tablets, takeTwo, takeOne)
}
