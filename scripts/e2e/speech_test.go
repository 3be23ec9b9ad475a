package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestStopFirstVerbatimAfterAPermission(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(weight, partialWeight)
		s.Publish(weight, fullWeight)
		reply := s.ask(weight)
		wantEqual(t, "the speech", reply.Speech, s.wantChange(reply, weight, partialWeight, fullWeight))
		wantPrefix(t, reply.Speech,
			"Wait — don’t do that. What I just told you is out of date. I said “Partial weight-bearing on the operated leg.” "+
				"Your physio changed it just now: “Full weight-bearing as tolerated.” In plain terms, ")
	})
}

func TestStopFirstVerbatimNeverSaysDontAfterAProhibition(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		for i, told := range []string{
			noWeight,
			"No weight on that leg.",
			"Keep taking the tablet.",
			"Do not start full weight-bearing as tolerated.",
			"Full weight-bearing as tolerated is not allowed.",
		} {
			topic := fmt.Sprint("rule_", i)
			s.tell(topic, told)
			s.Publish(topic, toTheGate)
			retraction := s.wantChange(s.ask(topic), topic, told, toTheGate)
			wantPrefix(t, retraction, "Wait — what I just told you is out of date.")
			wantAbsent(t, strings.ToLower(retraction), "do that")
		}
	})
}

func TestStopFirstVerbatimNamesATopicThatWasNotTheLastSpoken(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(weight, partialWeight)
		s.tell(woundCare, keepItDry)
		s.Publish(weight, fullWeight)
		retraction := s.wantChange(s.call("list_topics", nil), weight, partialWeight, fullWeight)
		wantInOrder(t, retraction, "about weight bearing is out of date", partialWeight)
		wantAbsent(t, retraction, "just told you", "do that", keepItDry)

		// One reply that carries two topics leaves neither as the last thing said.
		s.Publish(weight, partialWeight)
		both := s.ask(woundCare)
		wantInOrder(t, both.Speech, s.wantChange(both, weight, fullWeight, partialWeight), keepItDry)
		s.Publish(weight, noWeight)
		wantInOrder(t, s.wantChange(s.ask(weight), weight, partialWeight, noWeight), "about weight bearing")
	})
}

func TestStopFirstVerbatimKeepsAwkwardText(t *testing.T) {
	t.Parallel()
	const (
		old     = "Take 2.5 mg.\n\tSay \"when\" & <b>stop</b> at 50%s, naïvely \\ 🙂 مرحبا."
		current = "[STALE] {{topic}} $1 is only text: “rest”."
	)
	s := newScene(t, rig.Modern)
	wantWords(t, s.tell(walking, old, rig.AcceptWording), old)
	s.Publish(walking, current, rig.AcceptWording)
	reply := s.ask(walking)
	s.wantChange(reply, walking, old, current)
	wantEqual(t, "the instruction", reply.Structured["instruction"], any(current))
	wantEqual(t, "stale", reply.Structured["stale"], any(false))
}

func TestStopFirstVerbatimDoesNotBuryNewWordsUnderLongOldOnes(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, strings.Repeat("Climb one stair and come down again. ", 9)+"Then rest.")
	s.Publish(walking, toTheGate)
	wantAbsent(t, wantRetraction(t, s.ask(walking), s.URI(walking), walking, quoted(toTheGate)), "Climb one stair")
}

func TestStopFirstVerbatimGlossesOnlyWhenCertain(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		cases := rigtest.Must(os.ReadFile(filepath.Join("..", "..", "shared", "speech", "testdata", "gloss.jsonl")))(t)
		// Recombinations that are in no list, which only a grammar gets right.
		lines := append(strings.Split(strings.TrimSpace(string(cases)), "\n"),
			`{"text": "WBAT right leg with crutches.", "weight_bearing_gloss": "required"}`,
			`{"text": "Toe-touch weight-bearing on the left leg with a frame.", "weight_bearing_gloss": "required"}`,
			`{"text": "NWB on the operated leg.", "weight_bearing_gloss": "required"}`,
			`{"text": "WBAT right leg with crutches after Easter.", "weight_bearing_gloss": "forbidden"}`,
			`{"text": "Unrestricted weightbearing is unwise.", "weight_bearing_gloss": "forbidden"}`,
			`{"text": "Non-weight-bearing, half your body weight.", "weight_bearing_gloss": "forbidden"}`)
		if len(lines) < 80 {
			t.Fatalf("only %d cases", len(lines))
		}
		s := newScene(t, era)
		s.tell(weight, toTheGate)
		for _, line := range lines {
			var c struct {
				Text  string
				Label string `json:"weight_bearing_gloss"`
			}
			rigtest.Check(t, json.Unmarshal([]byte(line), &c))
			s.Publish(weight, c.Text, rig.AcceptWording)
			retraction, answer := s.ask(weight), s.read(weight)
			wantWords(t, answer, c.Text)

			gloss := weightGloss(t, answer.Meta["unsay/gloss"])
			wantEqual(t, "the tool's gloss of "+c.Text, weightGloss(t, retraction.Structured["gloss"]), gloss)
			switch {
			case (gloss != "") != (c.Label == "required"):
				t.Errorf("%q: a gloss is %s, and got %q", c.Text, c.Label, gloss)
			case gloss != "":
				for _, said := range []string{answer.Text, answer.Speech, retraction.Speech} {
					wantInOrder(t, said, c.Text, gloss)
				}
			default:
				_, added, _ := strings.Cut(answer.Speech, c.Text)
				wantAbsent(t, added, "weight")
			}
		}
	})
}

// weightGloss returns the weight-bearing gloss in a list of glosses, if there is one.
func weightGloss(t *testing.T, list any) string {
	t.Helper()
	var glosses []struct{ Kind, Label, Gloss string }
	rigtest.Check(t, json.Unmarshal([]byte(asJSON(t, list)), &glosses))
	if glosses == nil {
		t.Errorf("want a list of glosses, even if empty, got %v", list)
	}
	for _, g := range glosses {
		if g.Kind == "weight_bearing" {
			return g.Gloss
		}
	}
	return ""
}
