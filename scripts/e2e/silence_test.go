package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// Orders of events in which the plugin could keep quiet about something that the listener is owed.

func TestNeverMissedWhenAnotherProcessSaidItHadEnded(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.follow(walking)
	other := s.start(rig.HostConfig{})
	ends := soon()
	s.push(walking, toTheGate, rig.EndsAt(ends))
	waitPast(ends)
	rigtest.Until(t, "the end to be told", func() bool { return strings.Contains(other.ask(walking).Text, "[ENDED") })

	before := s.notified(rig.Corrections)
	s.push(walking, toTheGate)
	wantEqual(t, "the number of calls to stop", s.notified(rig.Corrections), before+1)
	wantRetraction(t, s.host.Read(rig.Corrections), s.URI(walking), "ended", quoted(toTheGate))
}

func TestNeverMissedByASubscriberOnceDamageIsRepaired(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.follow(walking)
	s.push(walking, toTheShop)
	s.link.Refuse()
	s.rewriteState(func(state []byte) []byte { return append(state, "noise\n"...) })
	s.host.Subscribe(rig.Corrections)
	s.host.NextUpdate(rig.Corrections)
	wantInOrder(t, s.host.Read(rig.Corrections).Text, "damaged")

	s.link.Heal()
	s.host.NextUpdate(rig.Corrections)
	s.wantChange(s.host.Read(rig.Corrections), walking, toTheGate, toTheShop)
}

func TestNeverMissedByAHostThatSubscribedWhileTheStateWasLocked(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.follow(walking)
	s.push(walking, toTheShop)
	rigtest.Check(t, s.host.Hangup())

	hung := flock.New(filepath.Join(s.home, "state.lock"))
	rigtest.Check(t, hung.Lock())
	s.host.Restart()
	s.host.Subscribe(rig.Corrections)
	rigtest.Must(s.host.Session.ListResources(t.Context(), nil))(t) // the subscription has finished trying
	rigtest.Check(t, hung.Close())
	s.host.NextUpdate(rig.Corrections)
	s.wantChange(s.host.Read(rig.Corrections), walking, toTheGate, toTheShop)
}

// Whoever finds the file ruined no longer knows from it who the listeners were.
func TestNeverMissedSilentlyWhenDoctorFindsTheDamageFirst(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy, "--listener", "ada")
	s.tell(walking, toTheGate)
	receiptsBecome(t, s.Patient, "delivered: given")
	rigtest.Check(t, s.host.Hangup())
	s.Publish(walking, toTheShop)
	rigtest.Check(t, os.WriteFile(filepath.Join(s.home, "state.log"), bytes.Repeat([]byte{0}, 4096), 0o600))
	doctor := rigtest.Must(rig.PluginBinary.Run("doctor", "--home", s.home))(t)

	s.host.Restart()
	wantInOrder(t, s.call("whats_changed", nil).Text, quoted(toTheGate), quoted(toTheShop), "Wait — my record of what I have told you was damaged")
	wantInOrder(t, doctor.Stdout, "corrections owed: 2")
}

func TestHonestFreshnessInACorrectionThatOpensAnInternalNote(t *testing.T) {
	t.Parallel()
	ada := commonPatient(t)
	relay, clinic := commonRelay(t)
	s := &scene{Patient: ada, t: t, relay: relay, link: rigtest.Proxy(t, relay.Addr), home: t.TempDir()}
	invite := rigtest.Must(clinic.DeviceInvite("Speaker", ada.ID, true))(t)
	rigtest.Check(t, rig.Join(s.home, rigtest.Must(s.link.Invite(invite))(t)))
	s = s.start(rig.HostConfig{})
	s.Publish("mood", "Anxious about falling.", rig.Internal, rig.StaleAfter(soon().AddDate(0, 0, -1)))
	s.tell(walking, toTheGate)
	s.follow(walking)
	s.push(walking, toTheShop)
	s.link.Refuse()

	reply := s.host.Ask("mood")
	s.wantChange(reply, walking, toTheGate, toTheShop)
	wantInOrder(t, reply.Speech, "I couldn’t check for changes")
	wantAbsent(t, reply.Speech, "mood", "Anxious")
}

func TestNeverMissedSilentlyWhenTheDevicesFileIsDeleted(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	receiptsBecome(t, s.Patient, "delivered: given")
	rigtest.Check(t, s.host.Hangup())
	rigtest.Check(t, os.Remove(filepath.Join(s.home, "state.log")))
	s.Publish(walking, toTheShop)
	s.host.Restart()
	wantInOrder(t, s.call("whats_changed", nil).Text, quoted(toTheGate), quoted(toTheShop), "Wait — my record of what I have told you was damaged")
	wantWords(t, s.ask(walking), toTheShop)
}

func TestNeverMissedByASubscriberWhenTheFileIsLostUnderIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.follow()
	lock := flock.New(filepath.Join(s.home, "state.lock"))
	rigtest.Check(t, lock.Lock())
	rigtest.Check(t, os.Remove(filepath.Join(s.home, "state.log")))
	rigtest.Check(t, lock.Close())
	s.Publish(walking, toTheShop)
	s.host.NextUpdate(rig.Corrections)
	wantInOrder(t, s.host.Read(rig.Corrections).Text, "damaged")
}
