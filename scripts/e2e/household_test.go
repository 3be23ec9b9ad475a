package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

const (
	tablets = "tablets"
	takeTwo = "Take two tablets."
	takeOne = "Take one tablet."
	takeSix = "Take six drops."

	playbackReports = "--playback-reports"
)

// A household is a patient whose undelivered changes are overdue at once.
type household struct {
	*rigtest.Patient
	t     *testing.T
	relay *rig.Relay
}

func newHousehold(t *testing.T) household {
	t.Parallel()
	relay, patient := receiptsRelay(t)
	return household{patient, t, relay}
}

func (h household) invite(label string, whose wire.For, via *rig.Proxy) string {
	h.t.Helper()
	request := wire.InviteRequest{Role: wire.Device, Label: label, Patients: []string{h.ID}, For: whose}
	return rigtest.Must(via.Invite(rigtest.Must(h.Clinic.Admin.Invite(h.t.Context(), request))(h.t).URL))(h.t)
}

// room enrols a device, and starts a host on it with these flags.
func (h household) room(label string, whose wire.For, flags ...string) *scene {
	h.t.Helper()
	s := &scene{Patient: h.Patient, t: h.t, relay: h.relay, link: rigtest.Proxy(h.t, h.relay.Addr), home: h.t.TempDir()}
	rigtest.Check(h.t, rig.Join(s.home, h.invite(label, whose, s.link)))
	return s.start(rig.HostConfig{Flags: flags})
}

func (h household) revoke(label string) {
	h.t.Helper()
	rigtest.Check(h.t, h.Clinic.Revoke(rigtest.Must(h.Clinic.FindDevice(label, h.ID))(h.t)))
}

func (h household) telephone(note string) wire.Delivery {
	h.t.Helper()
	return rigtest.Must(h.Author.Handled(h.t.Context(), h.ID, tablets, wire.HandledRequest{Note: note}))(h.t)
}

func (h household) history() []wire.Delivery {
	h.t.Helper()
	all := rigtest.Must(h.Author.TopicReceipts(h.t.Context(), h.ID, tablets))(h.t)
	slices.Reverse(all)
	return all
}

// summary is a delivery as "status/evidence FLAGS: row row", where a row is its state and "!" if owed.
func summary(d wire.Delivery) string {
	words := []string{strings.TrimSuffix(string(d.Status)+"/"+string(d.Evidence), "/")}
	for _, flag := range []struct {
		set  bool
		name string
	}{{d.Unconfirmed, "unconfirmed"}, {d.Overdue, "overdue"}, {d.Handled != nil, "handled"}} {
		if flag.set {
			words = append(words, flag.name)
		}
	}
	words[len(words)-1] += ":"
	for _, r := range d.Receipts {
		words = append(words, string(r.State)+map[bool]string{true: "!"}[r.Owed])
	}
	return strings.Join(words, " ")
}

// shows waits until the clinician sees this summary of the first topic.
func (h household) shows(want string) (d wire.Delivery) {
	h.t.Helper()
	err := rig.Until("the clinician to see "+want, func() bool {
		d = rigtest.Must(h.Author.Receipts(h.t.Context(), h.ID))(h.t)[0]
		return summary(d) == want
	})
	if err != nil {
		h.t.Fatalf("%v; the last was %s", err, summary(d))
	}
	return d
}

// hear has the listener ask about the tablets, and hear the answer out.
func (s *scene) hear() rig.Reply {
	s.t.Helper()
	return s.finish(s.ask(tablets))
}

func (s *scene) finish(reply rig.Reply) rig.Reply {
	s.t.Helper()
	if reply.PlaybackID != "" {
		s.host.Report(reply.PlaybackID, "finished")
	}
	return reply
}

// copyHome returns a copy of the device's folder as it is now.
func (s *scene) copyHome() string {
	s.t.Helper()
	home := s.t.TempDir()
	rigtest.Check(s.t, os.CopyFS(home, os.DirFS(s.home)))
	return home
}

func TestDeliveredMeansToldACorrectionPlayedInOneRoomIsSettledInAll(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen, bedroom := h.room("Kitchen", wire.ForPatient, playbackReports), h.room("Bedroom", wire.ForPatient, playbackReports)
	kitchen.hear()
	bedroom.hear()
	h.Publish(tablets, takeOne)
	h.shows("owed overdue: received! received!")

	bedroom.link.Refuse()
	kitchen.wantChange(kitchen.hear(), tablets, takeTwo, takeOne)
	h.shows("delivered/played: played not_needed")
	bedroom.link.Heal()
	bedroom.host.Restart()
	bedroom.nothingOwed()
}

func TestDeliveredMeansToldWordsFromOneRoomAreTakenBackInTheNext(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen, bedroom := h.room("Kitchen", wire.ForPatient, playbackReports), h.room("Bedroom", wire.ForPatient, playbackReports)
	apart := h.room("Hall", "")
	visitor := bedroom.start(rig.HostConfig{Flags: []string{"--listener", "visitor"}})
	bedroom.follow()
	kitchen.hear()
	h.shows("delivered/played: played not_needed not_told not_told")
	kitchen.host.Kill()
	h.revoke("Kitchen")

	h.Publish(tablets, takeOne)
	bedroom.host.NextUpdate(rig.Corrections)
	retraction := bedroom.wantChange(bedroom.finish(bedroom.host.Read(rig.Corrections)), tablets, takeTwo, takeOne)
	wantInOrder(t, retraction, "about tablets", "I said")
	h.shows("delivered/played: played not_told not_told")
	apart.nothingOwed()
	visitor.nothingOwed()
}

func TestDeliveredMeansToldALateReportFromAnOfflineRoomStaysOwed(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen, bedroom := h.room("Kitchen", wire.ForPatient, playbackReports), h.room("Bedroom", wire.ForPatient, playbackReports)
	h.shows("not_told overdue: not_told not_told")
	bedroom.link.Refuse()
	bedroom.finish(bedroom.host.Ask(tablets)) // earlier by any clock, but the kitchen cannot know

	h.Publish(tablets, takeOne)
	wantWords(t, kitchen.hear(), takeOne)
	kitchen.follow()
	bedroom.link.Heal()
	h.shows("owed overdue: received! received!")
	kitchen.host.NextUpdate(rig.Corrections)
	kitchen.wantChange(kitchen.finish(kitchen.host.Read(rig.Corrections)), tablets, takeTwo, takeOne)
	h.shows("delivered/played: played not_needed")
}

func TestDeliveredMeansToldAfterTheOldWordsHaveStoppedInAnotherRoom(t *testing.T) {
	for _, link := range []string{"up", "lost"} {
		t.Run(link, func(t *testing.T) {
			h := newHousehold(t)
			h.Publish(tablets, takeTwo)
			kitchen, bedroom := h.room("Kitchen", wire.ForPatient, playbackReports), h.room("Bedroom", wire.ForPatient, playbackReports)
			long := kitchen.ask(tablets)
			h.shows("not_told overdue: playing not_told")
			h.Publish(tablets, takeOne)
			h.shows("owed overdue: received! received!")
			if link == "lost" {
				kitchen.link.Refuse()
			}
			bedroom.wantChange(bedroom.hear(), tablets, takeTwo, takeOne)
			h.shows("owed overdue: received! played")
			bedroom.nothingOwed()

			kitchen.finish(long)
			kitchen.link.Heal()
			kitchen.host.Restart()
			kitchen.wantChange(kitchen.hear(), tablets, takeTwo, takeOne)
			h.shows("delivered/played: played not_needed")
		})
	}
}

func TestOnlyWhatWasToldNotWordsThatNeverStartedInAnotherRoom(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen, bedroom := h.room("Kitchen", wire.ForPatient, playbackReports), h.room("Bedroom", wire.ForPatient, playbackReports)
	queued := kitchen.ask(tablets)
	h.Publish(tablets, takeOne)
	h.shows("owed overdue: received! received!")
	kitchen.host.Report(queued.PlaybackID, "not_started")
	h.shows("not_told overdue: not_told not_told")
	wantWords(t, bedroom.hear(), takeOne)
}

func TestDeliveredMeansToldACorrectionOnlyGivenSettlesNoOtherRoom(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen, bedroom := h.room("Kitchen", wire.ForPatient, playbackReports), h.room("Bedroom", wire.ForPatient)
	kitchen.hear()
	h.shows("delivered/played: played not_needed")
	h.Publish(tablets, takeOne)
	bedroom.wantChange(bedroom.hear(), tablets, takeTwo, takeOne)
	h.shows("owed overdue: received! given")
	bedroom.host.Restart()
	bedroom.nothingOwed()
	kitchen.wantChange(kitchen.hear(), tablets, takeTwo, takeOne)
	h.shows("delivered/played: played not_needed")
}

func TestDeliveredMeansToldOnTheWeakestEvidence(t *testing.T) {
	for name, whose := range map[string]wire.For{"apart": "", "sharing": wire.ForPatient} {
		t.Run(name, func(t *testing.T) {
			h := newHousehold(t)
			h.Publish(tablets, takeTwo)
			stock := h.room("Kitchen", whose)
			stock.hear()
			h.shows("delivered/given: given")
			h.Publish(tablets, takeTwo)
			h.shows("delivered/given: not_needed")

			h.Publish(tablets, takeOne)
			stock.wantChange(stock.hear(), tablets, takeTwo, takeOne)
			h.shows("delivered/given: given")
			wantWords(t, h.room("Bedroom", whose, playbackReports).hear(), takeOne)
			h.shows("delivered/given: given played")
		})
	}
}

func TestDeliveredMeansToldAPlainRepeatDoesNotLowerTheEvidence(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	speaker := h.room("Kitchen", wire.ForPatient, playbackReports)
	speaker.hear()
	stock := speaker.start(rig.HostConfig{})
	stock.hear()
	rigtest.Check(t, stock.host.Close())
	h.Publish(tablets, takeTwo)
	h.shows("delivered/played: not_needed")
}

func TestDeliveredMeansToldThePatientAndNotTheirCarer(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen, phone := h.room("Kitchen", wire.ForPatient), h.room("Son's phone", wire.ForCarer, playbackReports)
	phone.hear()
	wantEqual(t, "whose it is", h.shows("not_told overdue: not_told played").Receipts[1].For, wire.ForCarer)

	h.Publish(tablets, takeOne)
	wantWords(t, kitchen.hear(), takeOne)
	h.shows("owed overdue: given received!")
	phone.wantChange(phone.hear(), tablets, takeTwo, takeOne)
	h.shows("delivered/given: given played")

	h.Publish(tablets, takeSix)
	h.telephone("")
	h.Publish(tablets, takeOne)
	phone.nothingOwed()
}
