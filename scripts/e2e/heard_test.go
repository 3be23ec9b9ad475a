package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
)

func TestHeardAsWrittenByEveryKindOfReply(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		const before, beforeAloud = "Take 1 – 2 tabs.", "Take 1 to 2 tablets."
		const after, afterAloud = "Do not:\n- drive\n- take over 5 mg", "Do not drive. Do not take over 5 milligrams"
		titled := func(c *record.Claims) { c.Title = "Pain & swelling" }
		s := newScene(t, era)
		s.tell(walking, toTheGate) // by now the relay knows that the device reads titles
		s.Publish("pain", before, titled)

		answer := s.ask("pain and swelling")
		wantEqual(t, "speech", answer.Speech, before)
		wantEqual[any](t, "spoken in _meta", answer.Meta["unsay/spoken"], beforeAloud)
		wantEqual[any](t, "a resource's spoken", s.read("pain").Meta["unsay/spoken"], beforeAloud)

		s.ask(walking)
		s.Publish("pain", after, titled, rig.StaleAfter(time.Now().Add(-time.Hour)))
		reply := s.ask(walking)
		wantInOrder(t, reply.Speech, "about Pain & swelling", quoted(before), quoted(after), "due for review", toTheGate)
		wantInOrder(t, fmt.Sprint(reply.Meta["unsay/spoken"]), "about Pain and swelling", quoted(beforeAloud), quoted(afterAloud), "due for review", toTheGate)
		wantInOrder(t, asJSON(t, reply.Structured["corrections"]), `"spoken":"Wait`, quoted(afterAloud))

		s.Withdraw("pain", "Take apixaban instead.")
		wantAbsent(t, s.ask("pain").Text+s.ask("pain").Text, "not replaced")
	})
}
