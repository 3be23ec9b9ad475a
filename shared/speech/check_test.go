package speech

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/shared/wire"
)

// flagged maps what a text must be flagged for, and nothing else, to such texts.
var flagged = []struct {
	level, rule string
	texts       []string
}{
	{block, "units", []string{"Inject 10U.", "4 u at night", "ten U", "twelve U", "1 U", "3 MU", "10\u00a0U", "10\u200bU"}},
	{block, "international_units", []string{"5000 IU daily", "400iu", "800 I.U. daily"}},
	{block, "daily", []string{"One tablet QD", "q.d. with food", "qod", "q d", "Q\u00adD", "Q.O.D."}},
	{block, "trailing_zero", []string{"Take 5.0 mg.", "2.50mg", "1.0 to 2 mg", "10.0 mg/mL", "1.000 mg", "1.0 tablets", "a 5.0-mg tablet"}},
	{block, "leading_point", []string{"Take .5 mg.", ".25mg", "(.5 mL)", "Take.5 mg"}},
	{block, "drug_name", []string{"MS 10 mg", "10mg of MS", "MSO4", "MgSO4 2 g", "MgSO₄"}},
	{block, "micrograms", []string{"50 \u00b5g", "50\u03bcg", "50 ug"}},
	{block, "comparison", []string{"Lift <5 kg.", "if > 38 degrees", "<=2 tablets", "≥ 3 times", "≤90", "5 -> 10", "< half"}},
	{block, "fraction", []string{"1/2 tablet", "1 1/2 tablets", "3 / 4 of a cup", "1/8 tablet", "1⁄4", "1-½ tablets"}},
	{block, "decimal_comma", []string{"2,5 mg", "0,125 mg"}},
	{block, "raised_point", []string{"2·5 mg", "Take 2. 5 mg"}},
	{block, "digit", []string{"1O mg", "l0 mg", "O.5 mL", "05 mL"}},
	{block, "character", []string{"50 \uf06dg", "✗ Cross your legs.", "⅛ teaspoon", "Take २ tablets.", "50 Âµg", "Do nоt drive.", "10²", "1\u200b0 mg", `Raise it 6" high.`, "50 ?g", "Rest → walk", "&lt;5 kg"}},
	{block, "blank", []string{"gain ___ pounds", "Take [DOSE] mg", "XX mg", "for *** days", "{{dose}}", "Ask for [surgeon].", "[Drug name] at night", "<insert date>", "Take … mg", "Click or tap here to enter text."}},
	{block, "brackets", []string{"[URGENT] Rest.", "Rest [[now]]."}},
	{block, "line_break", []string{"Ibuprofen: no\nParacetamol", "Do not\ndrive", "Don’t\r\ndrive", "Heel slides: 20\n5 times", "Step 1\n200 mg", "Take two\ntablets", "Aspirin\tno\tCodeine"}},
	{block, "lead_in", []string{"Do not:\nDrive.\nLift.", "Do not: 1. drive 2. lift", "Do not:\n- drive\n- lift\n\n- walk", "- Never:\n- drive\n- walk"}},
	{block, "dash", []string{"Take 1-0-1.", "Take 1 - 0 - 0 - 1.", "NovoMix 30 - 40 units", "Extension -5 degrees", "Ramipril 5 mg - 10 mg"}},
	{warn, "line_break", []string{"Keep the wound\ndry", "Wound care\nKeep it dry."}},
	{warn, "choice", []string{"left / right leg", "Non/partial/full weight bearing"}},
	{warn, "relative_day", []string{"None tomorrow.", "3 mg tonight", "Start next Monday."}},
	{warn, "decimal_comma", []string{"Keep the room at 22,1 degrees.", "on days 1,3,5"}},
	{warn, "short_unit", []string{"50mcg", "200 ng"}},
	{warn, "cc", []string{"Drink 30 cc."}},
	{warn, "eye_or_ear", []string{"20 mg od", "1 drop OS", "OU", "2 drops AD", "2 drops AS daily", "a.s.", "AU"}},
	{warn, "ambiguous_abbreviation", []string{"HS", "qhs", "q.h.s.", "TIW", "40 mg SC", "SQ", "s/c", "D/C aspirin"}},
	{warn, "jargon", []string{"1 g BD", "tds", "q.d.s.", "BID", "PO", "PRN, 4 hours apart", "Review in 6/52.", "q4h", "q4-6h", "1 tab bid", "subq", "mdd 4 g", "40 mg ON", "q 6 hours", "x 5 days", "w/ food", "1 tab qmwf", "1 tab pobid", "3xdaily", "Apply top daily"}},
	{warn, "symbol", []string{"2 tablets @ night", "Walk @ 8", "5 mg & 10 mg", "5mg+2mg", "25 mg/10 mg", "30/500 mg", "5mg-10mg"}},
	{warn, "needless_decimal", []string{"0.5 g", "0.1 mg", "0.025mg"}},
	{warn, "no_minimum_gap", []string{"Paracetamol as needed.", "Rest, and take 2 tablets when required.", "1 g if needed, at most 4 g in 24 hours."}},
	{warn, "numbers_run_together", []string{"Take 2 200mg tablets.", "1 000 mg", "2 0.5 mL", "12 5 mg tablets"}},
	{warn, "range", []string{"1-2 tablets", "5 – 10 minutes"}},
	{warn, "slash", []string{"Stop on 2/10.", "above 140/90", "for 3/7"}},
	{warn, "date", []string{"03/04/2026", "1/2/26", "25.09.2026", "2026-03-04", "12/31/2026"}},
	{warn, "weight_bearing_term", []string{"PWB with crutches.", "NWB", "WBAT"}},
}

func TestRiskyWordingIsFlaggedWithItsFix(t *testing.T) {
	var out strings.Builder
	for _, tc := range flagged {
		for _, text := range tc.texts {
			got := Check(text)
			if len(got) != 1 || got[0].Rule != tc.rule || got[0].Level != tc.level {
				t.Errorf("%q: want one %s %s, got %+v", text, tc.level, tc.rule, got)
				continue
			}
			fmt.Fprintf(&out, "%q: %s %q. %s %s\n", text, tc.level, got[0].Words, got[0].Risk, got[0].Fix)
		}
	}
	golden(t, "findings.golden", out.String())
}

func TestOrdinaryWordingIsNotFlagged(t *testing.T) {
	for _, text := range []string{
		"", partialText, fullText, "Non-weight-bearing on the right leg.", "WEIGHT-BEARING AS TOLERATED.",
		"Aim for INR 2.0.", "INR 2.0 to 3.0", "Potassium 4.0 mmol/L", "Hb 12.0 g/dL", "Creatinine 0.9 mg/dL",
		"Ms Jones will call.", "Ask Ms Jones about the 10 mg tablets.", "Your MS may flare.", "For MS 10 mg of baclofen helps.",
		"U&E on Monday.", "Day 2 U&E", "Use U-100 insulin.", "Give 10 units U-100 insulin.", "Use 2 U-100 pens.", "Use a U-shaped pillow.",
		"As soon as you can.", "Flush the NG tube.", "Keep 2 NG tubes.", "Take 10mg or 10 mg.", "Take 2.5 mg.", "Take two 200mg tablets.",
		"1,000 mg", "10,000 steps", "Do 10. 5 is too few.", "Walk daily.2 laps is enough.", "Wait...5 minutes", "At 8.30 or 10:30.",
		"Ice as needed.", "Take 1 g as needed, at least 4 hours apart.", "Take 1 tablet every 4 to 6 hours if needed.",
		"Rest & ice, and/or raise it.", "Call +44 113 496 0000 or 0113-496-0000.", "Email ward7@example.org and cc your GP.",
		"A 2-week course after COVID-19.", "Vitamin B12 1000 micrograms", "- Day 1\n- 2 walks", "Step 1:\n200 mg", "Answer the ad, or bid on 5 sq m.",
		"Wear it 24/7.", "Walk today and every day.", "Take Mg 400 mg daily.", "Take Mg at night.", "Take vitamin c daily.", "Buy 2 T-shirts.",
		"e.g. at 8 a.m.", "<b>Rest</b>", "Restez couché, 休息してください。",
	} {
		if got := Check(text); got == nil || len(got) > 0 {
			t.Errorf("%q: got %#v, want an empty list", text, got)
		}
	}
}

func TestEveryFindingIsReportedOnceInOrder(t *testing.T) {
	var words []string
	for _, f := range Check("Take .5 mg QD, then 5.0 mg QD if <3 kg or <.5 kg, or 10U-20U.") {
		words = append(words, f.Words)
	}
	if got, want := strings.Join(words, "|"), ".5 mg|QD|5.0 mg|<3|<.5|.5|10U|10U-20U|20U"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzCheck(f *testing.F) {
	for _, tc := range flagged {
		for _, text := range tc.texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, found := range Check(text) {
			if found.Words == "" || !strings.Contains(text, found.Words) || found.Risk == "" || found.Fix == "" || strings.Contains(found.Fix, "“”") {
				t.Errorf("%+v does not name the words and a fix", found)
			}
		}
		got := Check(text + "\nThen take 5.0 mg")
		if !slices.ContainsFunc(got, func(f wire.Finding) bool { return f.Words == "5.0 mg" && f.Level == block }) {
			t.Errorf("earlier text hid a dangerous dose: %+v", got)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for name, text := range map[string]string{
		"short":   partialText,
		"longest": strings.Repeat("Take two 200mg tablets with food, then walk for 10 minutes. ", 66),
		"risky":   strings.Repeat("1/2 .5 mg QD as needed 3-4 ", 148),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Check(text)
			}
		})
	}
}

func TestTheManualsExamplesAreFlaggedAsItSays(t *testing.T) {
	rows := map[string]string{}
	for line := range strings.Lines(readFile(t, "../../docs/speech.md")) {
		if cells := strings.Split(line, " | "); len(cells) == 3 {
			rows[strings.Trim(cells[0], "|` ")] = line
		}
	}
	for _, tc := range flagged {
		cells := strings.Split(rows[tc.rule], " | ")
		if len(cells) != 3 || !strings.Contains(cells[1], tc.level) {
			t.Errorf("the manual does not list %s as %s", tc.rule, tc.level)
			continue
		}
		for example := range strings.SplitSeq(strings.Trim(cells[2], "` |\r\n"), "`, `") {
			if got := Check(strings.ReplaceAll(example, "⏎", "\n")); len(got) != 1 || got[0].Rule != tc.rule {
				t.Errorf("%s: %q got %+v", tc.rule, example, got)
			}
		}
	}
}
