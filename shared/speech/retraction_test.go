package speech

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unsay/unsay/shared/record"
)

func TestRetractionStopsThenQuotesBothWordings(t *testing.T) {
	const want = "Wait — don’t do that. What I just told you is out of date. I said “Partial weight-bearing on the operated leg.” " +
		"Your physio changed it just now: “Full weight-bearing as tolerated.” In plain terms, "
	if got := correction(active(fullText), active(partialText)).Retraction(); !strings.HasPrefix(got, want) {
		t.Errorf("got  %s\nwant %s…", got, want)
	}
}

func TestDontDoThatFollowsOnlyAPermission(t *testing.T) {
	for _, tc := range []struct {
		told []Words
		want bool
	}{
		{[]Words{active(partialText)}, true},
		{[]Words{active("WBAT with a frame")}, true},
		{[]Words{active("PWB 50% left leg")}, true},
		{[]Words{active(partialText), active(fullText)}, true},
		{[]Words{active("NWB left leg")}, false},
		{[]Words{active("Toe-touch weight-bearing.")}, false},
		{[]Words{active("TDWB")}, false},
		{[]Words{active("PWB 10%")}, false},
		{[]Words{active("Limited weightbearing, no more than half your weight.")}, false},
		{[]Words{active("No weight on that leg.")}, false},
		{[]Words{active("Keep taking the tablet.")}, false},
		{[]Words{active("Full weight-bearing is not allowed.")}, false},
		{[]Words{active("NWB"), active(fullText)}, false},
		{[]Words{ended(fullText)}, false},
		{[]Words{withdrawn(fullText)}, false},
	} {
		got := correction(active("Rest."), tc.told...).Retraction()
		if strings.Contains(got, "don’t do that") != tc.want {
			t.Errorf("after %v: %s", tc.told, got)
		}
	}
}

func TestJustLastsTwoMinutes(t *testing.T) {
	for ago, want := range map[time.Duration]bool{
		0: true, 2 * time.Minute: true, 2*time.Minute + time.Second: false, -time.Second: true, -time.Minute: false,
	} {
		c := correction(active(fullText), active(partialText))
		c.Told[0].At = noon.Add(-ago)
		got := c.Retraction()
		if strings.Contains(got, "just told you") != want || strings.Contains(got, "about weight bearing") == want {
			t.Errorf("told %v ago: %s", ago, got)
		}
	}
}

func TestLongOldWordsAreNamedByTopic(t *testing.T) {
	for length, quoted := range map[int]bool{300: true, 301: false} {
		old, current := strings.Repeat("é", length), strings.Repeat("z", 4000)
		got := correction(active(current), active(old)).Retraction()
		if strings.Contains(got, old) != quoted || strings.Contains(got, "about weight bearing") == quoted || !strings.Contains(got, current) {
			t.Errorf("%d characters: %.500s", length, got)
		}
	}
}

var anyCorrection = rapid.Custom(func(t *rapid.T) Correction {
	words := rapid.Custom(func(t *rapid.T) Words {
		w := Words{
			Text: rapid.SampledFrom([]string{
				partialText, strings.ToUpper(partialText), fullText, "NWB left leg", "Take 2.5 mg", "take  2.5 mg.", " Rest.\nThen walk ", "Ça va?", "",
			}).Draw(t, "text"),
			State: rapid.SampledFrom([]record.State{record.Active, record.Active, record.Ended, record.Withdrawn}).Draw(t, "state"),
		}
		if w.Text == "" {
			w.State = record.Withdrawn
		}
		return w
	})
	c := correction(words.Draw(t, "current"), rapid.SliceOfN(words, 0, 4).Draw(t, "told")...)
	ago := rapid.SampledFrom([]time.Duration{0, time.Minute, time.Hour, 9 * day, -time.Hour}).Draw(t, "ago")
	for i := range c.Told {
		c.Told[i].At = c.Told[i].At.Add(-ago)
	}
	c.Last, c.Diverged, c.Withheld = rapid.Bool().Draw(t, "last"), rapid.Bool().Draw(t, "diverged"), rapid.Bool().Draw(t, "withheld")
	return c
})

func differs(c Correction) bool {
	return slices.ContainsFunc(c.Told, func(t Told) bool { return !t.Same(c.Current) })
}

func TestOnlyToldAndCurrentWordsAreQuotedVerbatim(t *testing.T) {
	quotation := regexp.MustCompile(`(I said )?“([^”]*)”`)
	rapid.Check(t, func(t *rapid.T) {
		c := anyCorrection.Draw(t, "correction")
		var want, got []string
		for i, told := range c.Told {
			repeat := slices.ContainsFunc(c.Told[:i], func(earlier Told) bool { return earlier.Same(told.Words) })
			switch {
			case repeat || told.Same(c.Current) || told.State == record.Ended || told.Text == "":
			case told.State == record.Active:
				want = append(want, "I said "+told.Text)
			default: // a note is never recalled as an instruction
				want = append(want, told.Text)
			}
		}
		if differs(c) && !c.Withheld && c.Current.State != record.Ended && c.Current.Text != "" {
			want = append(want, c.Current.Text)
		}
		for _, m := range quotation.FindAllStringSubmatch(c.Retraction(), -1) {
			got = append(got, m[1]+m[2])
		}
		if !slices.Equal(got, want) {
			t.Fatalf("quoted %q, want %q in: %s", got, want, c.Retraction())
		}
	})
}

func TestTheStopComesFirstAndTheListenerKnowsWhatToDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := anyCorrection.Draw(t, "correction")
		got := c.Retraction()
		if !differs(c) && !c.Diverged {
			if got != "" {
				t.Fatalf("nothing is owed, but: %s", got)
			}
			return
		}
		opening, _, _ := strings.Cut(got, "I said")
		pointsBack := strings.Contains(opening, "just") || strings.Contains(opening, "do that")
		noWords := c.Diverged || c.Withheld || c.Current.State == record.Ended || c.Current.Text == ""
		for problem, found := range map[string]bool{
			"does not open with the stop":          !strings.HasPrefix(got, "Wait — "),
			"points at something else":             pointsBack && (!c.Last || c.Told[len(c.Told)-1].Same(c.Current)),
			"neither points back nor names it":     !pointsBack && !strings.Contains(opening, "weight bearing"),
			"care team missing, or not called for": strings.Contains(got, "sk your care team") != noWords,
			"glosses words that are not in force":  strings.Contains(got, "In plain terms") && (noWords || c.Current.State != record.Active),
			"divergence missing, or invented":      strings.Contains(got, "no longer confirm") != c.Diverged,
		} {
			if found {
				t.Fatalf("%s: %s", problem, got)
			}
		}
	})
}

func TestADecimalDoseSurvivesSpeech(t *testing.T) {
	phonemes := func(text string) string { return heard(t, text)[0] }
	for _, form := range []string{"Take %.", "%"} {
		dose := func(amount string) Words { return active(strings.Replace(form, "%", amount, 1)) }
		heard := phonemes(correction(dose("7.5 mg"), dose("2.5 mg")).Retraction())
		old, current := strings.Index(heard, phonemes("two point five mg")), strings.Index(heard, phonemes("seven point five mg"))
		if old < 0 || current <= old || strings.Contains(heard, phonemes("dot")) {
			t.Errorf("the doses are not spoken whole and in order, or a stop is spoken: %s", heard)
		}
	}
}

func BenchmarkRetraction(b *testing.B) {
	c := correction(active(fullText), active(partialText))
	b.ReportAllocs()
	for b.Loop() {
		c.Retraction()
	}
}
