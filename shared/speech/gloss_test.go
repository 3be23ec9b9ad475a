package speech

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type glossCase struct {
	Text  string
	Label string `json:"weight_bearing_gloss"`
}

func labelledCases(t testing.TB) []glossCase {
	var cases []glossCase
	for line := range strings.Lines(readFile(t, "testdata/gloss.jsonl")) {
		var c glossCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	for line := range strings.Lines(readFile(t, "testdata/gloss_more.txt")) {
		if line[0] == '#' {
			continue
		}
		text, err := strconv.Unquote(`"` + strings.TrimSuffix(line[2:], "\n") + `"`)
		if err != nil {
			t.Fatal(line, err)
		}
		cases = append(cases, glossCase{text, map[byte]string{'+': "required", '-': "forbidden"}[line[0]]})
	}
	return cases
}

func bearingGloss(text string) string {
	for _, g := range Glosses(active(text)) {
		if g.Kind == "weight_bearing" {
			return g.Gloss
		}
	}
	return ""
}

func TestAGlossIsGivenOnlyWhenCertain(t *testing.T) {
	var said strings.Builder
	for _, c := range labelledCases(t) {
		got := bearingGloss(c.Text)
		if (got != "") != (c.Label == "required") {
			t.Errorf("%q: a gloss is %s, got %q", c.Text, c.Label, got)
		}
		if got != "" {
			fmt.Fprintf(&said, "%q\n\t%s\n", c.Text, got)
		}
	}
	golden(t, "glosses.golden", said.String())
}

// piece is part of an instruction, and what its gloss must then hold.
type piece struct{ written, spoken string }

// instructions returns every combination of these pieces.
func instructions() (all [][]piece) {
	amounts := []piece{{}, {" 40%", "40 percent"}, {" (25 kg)", "25 kilograms"}, {", half your weight", "half your"}, {" max 20-30%", "up to 20 to 30 percent"}}
	for _, status := range []piece{
		{"Non weight bearing", "not allowed to put any weight"}, {"TTWB", "balance only"}, {"Touch-down weightbearing", "balance only"},
		{"Partial WB", "you may put"}, {"limited weight-bearing", "you may put"},
		{"Weight-bear as tolerated", "comfortable"}, {"FWB", "full weight"}, {"Unrestricted weight bearing", "full weight"},
	} {
		for i, amount := range amounts {
			if i > 0 && status.spoken != "you may put" {
				break
			}
			for _, leg := range []piece{{}, {" RLE", "right leg"}, {" through your left leg", "left leg"}, {", on the injured right leg", "injured right leg"}} {
				for _, aid := range []piece{{}, {" with two sticks", "two sticks"}, {" using one crutch", "one crutch"}, {" (with a gutter frame)", "a gutter frame"}} {
					all = append(all, []piece{status, amount, leg, aid})
				}
			}
		}
	}
	return all
}

func written(pieces []piece) (text string) {
	for _, p := range pieces {
		text += p.written
	}
	return text
}

// unfaithful names something that only one of an instruction and its gloss says.
func unfaithful(text, gloss string) string {
	text = strings.ToLower(text)
	numbers := func(s string) []string { return slices.Sorted(slices.Values(figures.FindAllString(s, -1))) }
	if !slices.Equal(numbers(text), numbers(gloss)) {
		return "a number"
	}
	for spoken, spellings := range map[string][]string{
		"left": {"left", "lle", " lt ", " l "}, "right": {"right", "rle", " rt ", " r "}, "comfortable": {"tol", "wbat"}, "not allowed": {"non", "nwb"},
		"half": {"half"}, "crutch": {"crutch"}, "stick": {"stick"}, "frame": {"frame"}, "operated": {"operated"},
	} {
		inText := slices.ContainsFunc(spellings, func(s string) bool { return strings.Contains(text, s) })
		if inText != strings.Contains(gloss, spoken) {
			return spoken
		}
	}
	return ""
}

var figures = regexp.MustCompile(`\d+(\.\d+)?`)

func TestAGlossKeepsTheAmountLegAndAidAndAddsNone(t *testing.T) {
	for _, pieces := range instructions() {
		text := written(pieces)
		got := bearingGloss(text)
		for _, p := range pieces {
			if !strings.Contains(got, p.spoken) {
				t.Errorf("%q: no %q in %q", text, p.spoken, got)
			}
		}
		if what := unfaithful(text, got); what != "" {
			t.Errorf("%q and %q disagree on %s", text, got, what)
		}
	}
}

func TestAnyExtraWordKillsTheGloss(t *testing.T) {
	all := instructions()
	extras := strings.Fields("not no never until from if only soon stop was except then Monday arm both ? x 6/52 nicht 不 \u200b \u0336")
	rapid.Check(t, func(t *rapid.T) {
		words := strings.Fields(written(rapid.SampledFrom(all).Draw(t, "instruction")))
		words = slices.Insert(words, rapid.IntRange(0, len(words)).Draw(t, "at"), rapid.SampledFrom(extras).Draw(t, "extra"))
		if text := strings.Join(words, " "); bearingGloss(text) != "" {
			t.Fatalf("%q was glossed: %s", text, bearingGloss(text))
		}
	})
}

func TestOnlyActiveWordsAreGlossed(t *testing.T) {
	for _, w := range []Words{ended(fullText), withdrawn(fullText), ended("Hip flexion."), active("Rest."), active(""), {}} {
		if got := Glosses(w); got == nil || len(got) > 0 {
			t.Errorf("%v: got %#v, want an empty list", w, got)
		}
	}
}

func TestTermsAreDefinedAnywhereOnceAndInOrder(t *testing.T) {
	for text, want := range map[string]string{
		"No HIP FLEXION past 90 degrees.":                  "hip flexion",
		"Range-of-motion work, then hip\nflexion.":         "range of motion,hip flexion",
		"Supine, and stay supine.":                         "supine",
		"Gait, oedema, sutures and hamstrings.":            "gait,oedema,sutures",
		"Mind the hip. Flexion is fine.":                   "",
		"Wear the gaiter. You are prone to lymphoedema.":   "",
		"Take apixaban. Not yet full weight-bearing, NWB.": "",
	} {
		var labels []string
		for _, g := range Glosses(active(text)) {
			if g.Kind != "definition" {
				t.Errorf("%q: got %+v", text, g)
			}
			labels = append(labels, g.Label)
		}
		if got := strings.Join(labels, ","); got != want {
			t.Errorf("%q: defined %q, want %q", text, got, want)
		}
	}
}

func TestDefinitionsGiveNoAdvice(t *testing.T) {
	advice := regexp.MustCompile(`(?i)\b(you|your|should|must|may|can|not|avoid|weight)\b|\d`)
	for _, d := range definitions {
		got := Glosses(active("Avoid " + d.term + "."))
		if len(got) != 1 || advice.MatchString(got[0].Gloss) {
			t.Errorf("%s: got %+v", d.term, got)
		}
	}
}

func FuzzGloss(f *testing.F) {
	for _, c := range labelledCases(f) {
		f.Add(c.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.HasPrefix(Answer("t", active(text), noon, noon, nil), text) {
			t.Error("the answer does not open with the words")
		}
		got := bearingGloss(text)
		if got == "" {
			return
		}
		if what := unfaithful(text, got); what != "" || !strings.HasPrefix(got, "In plain terms, you ") {
			t.Errorf("%q is unfaithful: %s", got, what)
		}
		if bearingGloss("Not "+text) != "" || bearingGloss(text+" tomorrow") != "" {
			t.Error("an extra word was ignored")
		}
	})
}
