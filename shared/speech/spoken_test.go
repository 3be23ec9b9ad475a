package speech

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unsay/unsay/shared/wire"
)

var spokenForms = map[string]string{
	"Take 5mg, then 1 g, or 2.5 mL.":               "Take 5 milligrams, then 1 gram, or 2.5 millilitres.",
	"10 mg/kg/day of 250mg/5ml":                    "10 milligrams per kilogram per day of 250 milligrams per 5 millilitres",
	"Take 1 cap. daily & 2 tablet(s)":              "Take 1 capsule daily and 2 tablets",
	"2 L water, 10 L leg, a 31G needle":            "2 litres water, 10 L leg, a 31G needle",
	"38ºC, 38℃, –5 °C, 90°, 50%":                   "38 degrees Celsius, 38 degrees Celsius, minus 5 degrees Celsius, 90 degrees, 50 percent",
	"1 – 2 tablets every 4–6 hrs":                  "1 to 2 tablets every 4 to 6 hours",
	"500mg-1g, one-two puffs, 9am-5pm":             "500 milligrams to 1 gram, one to two puffs, 9am to 5pm",
	"Day 1 - 2 tablets. Days 2-4: 1.":              "Day 1, 2 tablets. Days 2 to 4: 1.",
	"B12 - 1000 mcg; 5 mg - 2 tablets":             "B12, 1000 micrograms; 5 milligrams, 2 tablets",
	"twenty-five, 1-0-1, a 2-week course":          "twenty-five, 1 dash 0 dash 1, a 2-week course",
	"½ tablet, 1½ tabs, ¼ tsp, ½-1 tablet":         "half a tablet, 1 and a half tablets, a quarter of a teaspoon, half to 1 tablet",
	"Do exercise 111.":                             "Do exercise 111.",
	"Ring 999/112":                                 "Ring 9 9 9/1 1 2",
	"Call 111 or 999.":                             "Call 1 1 1 or 9 9 9.",
	"Ring 0113 496 0000 24 hours a day":            "Ring 0 1 1 3, 4 9 6, 0 0 0 0, 24 hours a day",
	"Call (555) 555-0123.":                         "Call 5 5 5, 5 5 5, 0 1 2 3.",
	"Call if over 111, or after 1500-2000 ml":      "Call if over 111, or after 1500 to 2000 millilitres",
	"Mon-Fri, or Mon-Wed-Fri, or Sat/Sun":          "Monday to Friday, or Monday, Wednesday, Friday, or Saturday, Sunday",
	"Sun cream. Jan sat down on 3 Feb.":            "Sun cream. Jan sat down on 3 February.",
	"At 08:00, 8.30pm and 14:00":                   "At 8 o’clock in the morning, 8:30 pm and 14 hundred hours",
	"**Do not** take 5 m\u00adg of 𝐢𝐭":             "Do not take 5 milligrams of it",
	"Do <b>not</b> lift:<br>rest, *then* walk":     "Do not lift: rest, then walk",
	"Each day:\n- walk\n- rest":                    "Each day: walk. Rest",
	"1. 2 tablets\r\n2. 5 mg":                      "Number 1: 2 tablets. Number 2: 5 milligrams",
	"Do not:\n• drive\n• lift\n\nDo:\n• walk":      "Do not drive. Do not lift. Do: walk",
	"Rest. DON'T\n- Drive\n- Don't fly":            "Rest. DON'T Drive. DON'T: Don't fly",
	"- Never:\n  - drive\n  - fly\n- Walk":         "Never drive. Never fly. Walk",
	"Things to avoid: • wine • beer":               "Things to avoid: wine. Things to avoid: beer",
	"Avoid:\n·\tthese:\no\twine\no\tbeer\n·\tsalt": "Avoid these: wine. Avoid these: beer. Avoid salt",
	"Do not:\n- drive.\n  Ask us.\n- lift":         "Do not drive. Ask us. Do not lift",
	"Do not drive.\n- Walk\n- Rest":                "Do not drive. Walk. Rest",

	// These are blocked, but may have been accepted, or published by an older relay.
	"Ibuprofen: no\nparacetamol 500 mg": "Ibuprofen: no. Paracetamol 500 milligrams",
	"Do not\ndrive":                     "Do not drive",
	"50 \uf06dg, ·5 mL, 2·5 mL, २ tabs": "50 micrograms, 0.5 millilitres, 2.5 millilitres, 2 tablets",
	"Lift <5 kg, ⅛ teaspoon, ___ times": "Lift less than 5 kilograms, an eighth of a teaspoon, (blank) times",
	"✗ Cross your legs.":                "(a symbol that I can’t read) Cross your legs.",
}

func TestHeardAsWrittenInTheSpokenForm(t *testing.T) {
	for text, want := range spokenForms {
		if got := Spoken(text); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestHeardAsWrittenInEveryLabelledCase(t *testing.T) {
	for line := range strings.Lines(readFile(t, "testdata/ear.jsonl")) {
		var c struct {
			Text, Expect       string
			Offers, Never, Has []string
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		found, got := Check(c.Text), Spoken(c.Text)
		if c.Expect == "fix" {
			got = ""
			for _, f := range found {
				got += f.Fix
			}
		}
		holds := func(s string) bool { return strings.Contains(got, s) }
		ok := map[string]bool{"block": blocks(found), "finding": len(found) > 0, "clean": len(found) == 0, "fix": len(found) > 0, "spoken": true}[c.Expect]
		if !ok || slices.ContainsFunc(c.Never, holds) || slices.ContainsFunc(append(c.Offers, c.Has...), func(s string) bool { return !holds(s) }) {
			t.Errorf("%q: want %s, got %q and %+v", c.Text, c.Expect, got, found)
		}
	}
}

func blocks(found []wire.Finding) bool {
	return slices.ContainsFunc(found, func(f wire.Finding) bool { return f.Level == block })
}

func ordinary(t testing.TB) []string {
	texts := strings.Split(strings.TrimSpace(readFile(t, "testdata/ordinary.txt")), "\n")
	for i, text := range texts {
		texts[i] = strings.ReplaceAll(text, `\n`, "\n")
	}
	return texts
}

func TestOrdinarySentencesStayClean(t *testing.T) {
	var out strings.Builder
	texts, flagged := ordinary(t), 0
	for _, text := range texts {
		if found := Check(text); len(found) > 0 {
			flagged++
			out.WriteString(found[0].Rule + ": " + text + "\n")
			if blocks(found) {
				t.Errorf("%q is blocked: %+v", text, found)
			}
		}
	}
	t.Logf("%d of %d have a finding", flagged, len(texts))
	golden(t, "false_findings.golden", out.String())
}

// A direction is drawn from slips and plain words, so that faults meet each other.
var anyDirection = rapid.Custom(func(t *rapid.T) string {
	pick := func(from string) string { return rapid.SampledFrom(strings.Split(from, "|")).Draw(t, "piece") }
	return pick("Take |Day 3: |") + pick("1|2|5.0|.5|.50|0.25|2,5|2·5|1/2|3/4|1 1/2|1/2-1|1-2|05|<5|twelve") + pick(" |") +
		pick("mg|g|mL|U|IU|mcg|µg|cc|tab|tablets") + pick("| po| bid| q4-6h| q d| x 5 days| ON| sc") + "."
})

func TestApplyingFixesLeavesNoFinding(t *testing.T) {
	settles := func(t interface{ Fatalf(string, ...any) }, text string) {
		found := check(text, 0)
		for _, f := range found {
			for _, choice := range f.choices {
				fixed := text[:f.start] + choice + text[f.start+len(f.Words):]
				// What is left was there before, and lies outside the words that were replaced.
				for _, left := range check(fixed, 0) {
					if len(found) == 1 || left.start >= f.start && left.start+len(left.Words) <= f.start+len(choice) {
						t.Fatalf("%q, fixed as %q, still has %+v", text, fixed, left.Finding)
					}
				}
			}
		}
	}
	for _, tc := range flagged {
		for _, text := range tc.texts {
			settles(t, text)
		}
	}
	rapid.Check(t, func(t *rapid.T) { settles(t, anyDirection.Draw(t, "direction")) })
}

func FuzzSpoken(f *testing.F) {
	for text := range spokenForms {
		f.Add(text)
	}
	for _, text := range ordinary(f) {
		f.Add(text)
	}
	figures, negation := regexp.MustCompile(`[1-9]`), regexp.MustCompile(`(?i)(?:^|\s)(not|no|never)\s`)
	f.Fuzz(func(t *testing.T, text string) {
		got := Spoken(text)
		if blocks(Check(text)) || strings.Contains(text, "<") {
			return
		}
		// Lead-ins are repeated, so the spoken form may hold more, but in the same order.
		rest := got
		for _, digit := range figures.FindAllString(text, -1) {
			var found bool
			if _, rest, found = strings.Cut(rest, digit); !found {
				t.Fatalf("%q lost a figure: %q", text, got)
			}
		}
		for _, m := range negation.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(strings.ToLower(got), strings.ToLower(m[1])) {
				t.Fatalf("%q lost a negation: %q", text, got)
			}
		}
	})
}

func BenchmarkSpoken(b *testing.B) {
	for name, text := range map[string]string{"plain": partialText, "longest": strings.Repeat("Do not:\n- take 2 200mg tablets\n- walk 1-2 km\n", 88)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Spoken(text)
			}
		})
	}
}

func TestACountIsKeptApartFromAStrengthThatItCouldJoin(t *testing.T) {
	for written, want := range map[string]string{"eight 5 mg": "eight, 5 milligrams", "six 2.5mg": "six, 2.5 milligrams", "four 500 mg": "four 500 milligrams"} {
		if got := Spoken(written); got != want {
			t.Errorf("%s is spoken %s", written, got)
		}
	}
}
