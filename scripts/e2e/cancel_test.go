package e2e

import (
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// A rawScene's host can cancel at an exact point, which the SDK's cannot.
type rawScene struct {
	*scene
	raw *rig.RawHost
}

func newRawScene(t *testing.T, era rig.Era) rawScene {
	t.Helper()
	relay, clinic := commonRelay(t)
	s := enrolled(t, relay, clinic)
	return rawScene{s, rigtest.StartRawHost(t, rig.HostConfig{Home: s.home, Era: era})}
}

func toolParams(tool string, args map[string]any) map[string]any {
	return map[string]any{"name": tool, "arguments": args}
}

var (
	listTopics = toolParams("list_topics", map[string]any{})
	askWalking = toolParams("get_instruction", map[string]any{"topic": walking})
)

// call is scene.call, and also returns the request's id.
func (s rawScene) call(params map[string]any) (reply rig.Reply, id int) {
	s.t.Helper()
	rigtest.Until(s.t, "a confirmed answer", func() bool {
		var line string
		id, line = s.raw.Request("tools/call", params)
		rigtest.Check(s.t, s.raw.Send(line))
		reply = rigtest.Must(rigtest.Must(s.raw.Await(id))(s.t).Reply())(s.t)
		return reply.Confirmed || len(reply.Corrections) > 0
	})
	return reply, id
}

// cancelEarly cancels a call while the plugin is still checking with the relay.
func (s rawScene) cancelEarly(params map[string]any) (id int) {
	s.t.Helper()
	s.link.SetDelay(400 * time.Millisecond)
	defer s.link.SetDelay(0)
	id, line := s.raw.Request("tools/call", params)
	rigtest.Check(s.t, s.raw.Send(line, rig.Cancellation(id)))
	rigtest.Must(s.raw.Call("tools/list", nil))(s.t)
	return id
}

func TestOnlyWhatWasToldExcludesACallCancelledBeforeItsReply(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newRawScene(t, era)
		s.Publish(walking, toTheGate)
		s.call(listTopics)
		first := s.cancelEarly(askWalking)
		s.call(listTopics)
		s.Publish(walking, toTheShop)
		reply, _ := s.call(askWalking)
		wantWords(t, reply, toTheShop)

		// Nor does such a call use up a correction.
		s.Publish(walking, toThePark)
		second := s.cancelEarly(listTopics)
		reply, _ = s.call(listTopics)
		s.wantChange(reply, walking, toTheShop, toThePark)

		rigtest.Check(t, s.raw.Hangup())
		for _, line := range s.raw.Lines() {
			if m := line.Message(); m.Answers(first) || m.Answers(second) {
				t.Errorf("a cancelled request was answered: %s", line.Data)
			}
		}
	})
}

func TestNeverMissedWhenTheListenerTalksOverTheRetraction(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newRawScene(t, era)
		s.Publish(walking, toTheGate)
		s.call(askWalking)
		s.Publish(walking, toTheShop)
		reply, id := s.call(listTopics)
		rigtest.Check(t, s.raw.Send(rig.Cancellation(id)))
		s.wantChange(reply, walking, toTheGate, toTheShop)

		reply, id = s.call(listTopics)
		rigtest.Check(t, s.raw.Send(rig.Cancellation(id)))
		s.wantChange(reply, walking, toTheGate, toTheShop)

		// Either wording may have been heard.
		s.Publish(walking, toThePark)
		reply, _ = s.call(listTopics)
		wantRetraction(t, reply, s.URI(walking), quoted(toTheGate), quoted(toTheShop), quoted(toThePark))

		rigtest.Check(t, s.raw.Send(rig.Cancellation(9999)))
		reply, _ = s.call(listTopics)
		wantNoCorrection(t, reply)
	})
}
