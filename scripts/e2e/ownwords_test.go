package e2e

import (
	"slices"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

const emergency = "If this is an emergency"

func TestATopicIsFoundByWhatThePatientCallsIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	ctl := ctlAuthor(t, s.Patient, nil)
	publish := func(args ...string) { ctlExits(t, ctl, 0, slices.Concat([]string{"publish", s.ID}, args)) }
	publish("furosemide", takeTwo, "--also", "water tablets", "--also", "morning pills")
	publish("aspirin", takeSix, "--also", "Morning pills")
	publish("furosemide", takeOne)
	ctlExits(t, ctl, 0, []string{"plan", s.ID}, "Also called: water tablets | morning pills")

	several := s.ask("morning pills")
	wantInOrder(t, several.Speech, "aspirin", "furosemide", "Which do you mean?")
	wantAbsent(t, everythingSent(s.host.Plugin), takeOne, takeSix)
	wantWords(t, s.ask("Water tablets"), takeOne)

	ctlExits(t, ctl, 0, []string{"publish", s.ID, "Water tablets", takeSix, "--dry-run"}, "also belongs to furosemide")
	ctlExits(t, ctl, 0, []string{"publish", s.ID, "aspirin", takeSix, "--also", "Furosemide"}, "also belongs to furosemide")
	publish("aspirin", takeSix, "--also", "none")
	wantWords(t, s.ask("morning pills"), takeOne)
	ctlExits(t, ctl, 1, []string{"publish", s.ID, "aspirin", takeSix, "--also", "a|b|c|d|e|f|g|h|i|j|k"}, "11 names")
}

func TestOnlyWhatWasToldAGuessTellsNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.Publish(woundCare, keepItDry)
	s.Publish("pain_relief", takeTwo)
	for question, nearest := range map[string]string{"Must the dressing stay dry?": "wound care", "I have chest pain": "pain relief", "I fell over": ""} {
		reply := s.ask(question)
		wantInOrder(t, reply.Speech, emergency, nearest)
		wantInOrder(t, reply.Text, emergency, nearest)
		wantAbsent(t, asJSON(t, reply), keepItDry, takeTwo, question)
	}
	s.Publish(woundCare, mayShower)
	s.Publish("pain_relief", takeOne)
	s.nothingOwed()
}

func TestRepeatingGivesTheLastWordsOrTheirCorrection(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		repeat := func() rig.Reply { return s.call("repeat_last", nil) }
		wantInOrder(t, repeat().Speech, "no earlier instruction")
		s.tell(woundCare, keepItDry)
		s.tell(walking, toTheGate)
		rigtest.Check(t, s.host.Hangup())
		s.host.Restart()
		wantEqual(t, "the repeat", repeat().Speech, toTheGate)

		miss := s.ask("I have chest pain")
		wantEqual(t, "the repeat of a miss", repeat().Speech, miss.Speech)

		s.Publish(walking, toTheShop)
		s.wantChange(repeat(), walking, toTheGate, toTheShop)
		wantInOrder(t, repeat().Speech, "about walking: "+toTheShop)

		s.Publish(walking, toThePark)
		s.Publish(woundCare, mayShower)
		s.host.Sync()
		both := repeat()
		wantWords(t, both, toThePark)
		wantInOrder(t, both.Speech, "about walking: "+toThePark, "about wound care: "+mayShower)
	})
}
