package e2e

import (
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

const (
	callReached       = "has reached your care team"
	callNotKnown      = "they don’t know that you want"
	notForEmergencies = "not for emergencies"
)

// askForCall checks what the listener hears of a request, and what a model is shown.
func (s *scene) askForCall(topic any, outcome string, hears ...string) rig.Reply {
	s.t.Helper()
	reply := s.host.Call("request_callback", map[string]any{"topic": topic})
	wantEqual(s.t, "the outcome", reply.Structured["callback"], any(outcome))
	wantEqual(s.t, "isError", reply.IsError, false)
	for _, words := range []string{reply.Speech, reply.Text} {
		if wantInOrder(s.t, words, append(hears, notForEmergencies)...); outcome != "sent" {
			wantAbsent(s.t, words, callReached)
		}
	}
	return reply
}

// callsWanted returns the items that ask the patient's author for a call.
func (s *scene) callsWanted() (all []wire.WorklistItem) {
	s.t.Helper()
	for _, row := range rigtest.Must(s.Author.Worklist(s.t.Context()))(s.t).Items {
		for _, item := range row.Items {
			if row.Patient == s.ID && item.Reason == wire.ReasonCallback {
				all = append(all, item)
			}
		}
	}
	return all
}

func TestSomeoneIsCalledWhenThePatientAsks(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(woundCare, keepItDry)
		s.tell(walking, toTheGate)
		wantAbsent(t, asJSON(t, s.askForCall("Wound care", "sent", callReached)), keepItDry)
		items := s.callsWanted()
		if len(items) != 1 || items[0].Topic != woundCare || items[0].Text != keepItDry {
			t.Fatalf("the worklist has %+v", items)
		}

		// A correction leads, and no longer points at the last thing said.
		s.follow(walking)
		s.push(walking, toTheShop)
		wantAbsent(t, s.askForCall("no such thing", "sent", stopPhrase, quoted(toTheGate), quoted(toTheShop), callReached).Speech, "just told you")
		s.nothingOwed()
		s.askForCall(7, "sent", callReached)
		wantPrefix(t, s.call("repeat_last", nil).Speech, "Your request for a call")

		ctl := ctlAuthor(t, s.Patient, nil)
		ctlExits(t, ctl, 0, []string{"callbacks", s.ID}, "about "+woundCare+".", "Waiting")
		ctlExits(t, ctl, 0, []string{"called-back", s.ID, s.callsWanted()[0].Callback.ID, "Went through it."})
		wantEqual(t, "the calls wanted", len(s.callsWanted()), 0)
	})
}

func TestARequestForACallThatFailsSaysSo(t *testing.T) {
	t.Parallel()
	s := ownScene(t, rig.Legacy, rig.RelayConfig{})
	s.tell(walking, toTheGate)
	s.link.Close()
	s.askForCall(walking, "not_sent", "couldn’t reach", callNotKnown)
	wantEqual(t, "the calls wanted", len(s.callsWanted()), 0)

	revoked := s.start(rig.HostConfig{Home: s.Enrol(nil)})
	revoked.ask(walking)
	for _, m := range rigtest.Must(s.Clinic.Admin.Members(t.Context()))(t) {
		if m.Role == wire.Device {
			rigtest.Check(t, s.Clinic.Revoke(m.ID))
		}
	}
	for _, host := range []*scene{revoked, revoked, s.start(rig.HostConfig{Home: t.TempDir()})} {
		host.askForCall(walking, "not_sent", "isn’t connected", callNotKnown)
	}
}

func TestAnUnansweredRequestForACallIsUnknownAndHoldsUpNoCorrection(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Modern)
	s.tell(walking, toTheGate)
	s.follow(walking)
	s.push(walking, toTheShop)
	s.link.DropReplies(true)
	asked := make(chan rig.Reply, 1)
	go func() {
		reply, _ := s.host.Host.Call("request_callback", nil)
		asked <- reply
	}()
	rigtest.Until(t, "the request to be stored", func() bool { return len(s.callsWanted()) == 1 })
	// Had the request kept the turn, the correction would have gone with its result.
	wantInOrder(t, s.read(walking).Speech, stopPhrase, quoted(toTheShop))
	reply := <-asked
	wantEqual(t, "the outcome", reply.Structured["callback"], any("unknown"))
	wantInOrder(t, reply.Speech, "can’t tell whether", notForEmergencies)
}

func TestCompatAReleasedRelayTakesNoRequestForACall(t *testing.T) {
	t.Parallel()
	s := newCompatScene(t, compatBuild{relay: rig.ReleasedRelay}, rig.RelayConfig{})
	s.askForCall("", "not_sent", "doesn’t take requests", callNotKnown)
}

func TestListenAsksForACall(t *testing.T) {
	s := listenScene(t)
	s.Publish(walking, toTheGate)
	l := s.listen(listenEngine)
	l.shows("  walking\n")
	l.types("Call me about 1")
	l.next(callReached, notForEmergencies).finish()
	l.leaves()
	wantEqual(t, "the topic", s.callsWanted()[0].Topic, walking)
}
