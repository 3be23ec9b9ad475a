package speech

import (
	"slices"
	"strings"
	"testing"
)

// fixes is every fix that a text is offered.
func fixes(text string) (all string) {
	for _, f := range Check(text) {
		all += f.Fix
	}
	return all
}

func TestEachAbbreviationInARowIsFound(t *testing.T) {
	for text, want := range map[string]string{
		"Take 1 tab p.o. q.d.":      "p.o.|q.d.",
		"Take 1 tablet q.o.d. h.s.": "q.o.d.|h.s.",
		"One t.i.d. p.r.n. pain":    "t.i.d.|p.r.n.",
		"b.i.d. p.c.":               "b.i.d.|p.c.",
		"Q.I.D. A.C.":               "Q.I.D.|A.C.",
		"q.d. s.c.":                 "q.d.|s.c.",
		"p. o. q. i. d. a. c.":      "p. o.|q. i. d.|a. c.",
		"p.o.q.d.":                  "p.o.q|q.d.",
		"p.o q.d":                   "p.o|q.d",
		"p.o. mane":                 "p.o.|mane",
		"pc t.d.s. o.n.":            "pc|t.d.s.|o.n.",
		"Vitamin B. q.d.":           "q.d.",
		"At 8 p.m. q.d.":            "q.d.",
		"Take 1 tablet t.d.d.":      "t.d.d.",
	} {
		var words []string
		for _, f := range Check(text) {
			words = append(words, f.Words)
		}
		if got := strings.Join(words, "|"); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestTwoReadingsAreBlockedAndNeitherIsSpoken(t *testing.T) {
	for _, tc := range [][]string{ // the text, what is said, then the readings
		{"Knee extension -5 to 30 degrees.", "minus 5 to 30", "extension minus 5", "extension: 5"},
		{"Brace range –10 to 90 degrees.", "minus 10 to 90", "range minus 10", "range: 10"},
		{"Balance:-500 mL", "minus 500", "minus 500", ": 500"},
		{"Fluid balance - 500 mL.", "balance dash 500", "balance minus 500", "balance: 500"},
		{"Inject 10-0-10 units.", "10 dash 0 dash 10", "each number"},
		{"Store at - 20 degrees.", "at dash 20", "at minus 20", "at 20"},
		{"Limits:\n-10 degrees.\n-20 degrees.", "inus 20", "minus 10", "“10"},
		{"Humalog Mix 25 - 30 units at breakfast.", "25 dash 30", "25 to 30", "25: 30"},
		{"NovoMix 30-40 units", "30 dash 40", "30 to 40", "30: 40"},
		{"Use Humalog Mix 25 - 30 minutes before food.", "25 dash 30", "25 to 30", "25: 30"},
		{"Jan 5 - 10 mg. Jan 12 - 5 mg.", "5 dash 10", "5 to 10", "5: 10", "12: 5"},
		{"At 8 - 10 units.", "8 dash 10", "8 to 10", "8: 10"},
		{"Usual dose 5 - 10 mg.", "5 dash 10", "5 to 10", "5: 10"},
		{"Day 1 - 3 take two.", "1 dash 3", "1 to 3", "1: 3"},
		{"Take one - three times a day.", "one dash three", "one to three", "one: three"},
		{"Prednisolone 5 mg - 40 mg daily.", "milligrams dash 40", "5 mg to 40", "5 mg: 40"},
		{"Norco 5-325 mg", "5 dash 325", "5 to 325", "5 and 325"},
		{"Take 1 - 0 - 1 after food.", "1 dash 0 dash 1", "each number"},
		{"½-0-1", "dash 0 dash 1", "each number"},
		{"Take two ½ tablets.", "two ½ tablets", "two and a half", "two half"},
		{"Take two 1/2 tablets.", "two 1/2 tablets", "two and a half", "two half"},
		{"Day 3 ½ tablet.", "3 ½ tablet", "3 and a half", "3: ½"},
	} {
		text, got := tc[0], fixes(tc[0])
		if !blocks(Check(text)) || !strings.Contains(Spoken(text), tc[1]) || slices.ContainsFunc(tc[2:], func(s string) bool { return !strings.Contains(got, s) }) {
			t.Errorf("%q is said as %q, with %+v", text, Spoken(text), Check(text))
		}
	}
}

func TestOneReadingIsSpokenAndNotBlocked(t *testing.T) {
	for text, want := range map[string]string{
		"Store between -20 and -10 degrees.":      "Store between minus 20 and minus 10 degrees.",
		"Your target is -500 mL a day.":           "Your target is minus 500 millilitres a day.",
		"Extension −5 to 30, or from -20 - -10.":  "Extension minus 5 to 30, or from minus 20 to minus 10.",
		"Take 1 – 2 tablets every 4 – 6 hours.":   "Take 1 to 2 tablets every 4 to 6 hours.",
		"Ibuprofen 200-400 mg, 2 - 3 times.":      "Ibuprofen 200 to 400 milligrams, 2 to 3 times.",
		"Walk 5 - 10 minutes. INR 2 - 3.":         "Walk 5 to 10 minutes. INR 2 to 3.",
		"Brace (-5 to 30 degrees).":               "Brace (minus 5 to 30 degrees).",
		"Call if your sugar is 111 or 112.":       "Call if your sugar is 111 or 112.",
		"In an emergency it is 999, or call 120.": "In an emergency it is 9 9 9, or call 1 2 0.",
		"Days 1-3 - 10 mg":                        "Days 1 to 3, 10 milligrams",
		"Dose 1½ tablets, then a ¼ tablet.":       "Dose 1 and a half tablets, then a quarter tablet.",
		"Phone if your reading is 112 or more.":   "Phone if your reading is 112 or more.",
		"Ring us if your pulse stays at 111.":     "Ring us if your pulse stays at 111.",
		"Dial 120 on the pen, or dial 112.":       "Dial 120 on the pen, or dial 112.",
		"Call your GP or 111, or bleep 120.":      "Call your GP or 1 1 1, or bleep 1 2 0.",
		"Call an ambulance on 112.":               "Call an ambulance on 1 1 2.",
		"Wear it 24/7.":                           "Wear it 24 hours a day, 7 days a week.",
		"Take Mg 400 mg daily.":                   "Take Mg 400 milligrams daily.",
	} {
		if got := Spoken(text); got != want || blocks(Check(text)) {
			t.Errorf("%q is said as %q, with %+v", text, got, Check(text))
		}
	}
}

func TestAFixOffersTheRightReading(t *testing.T) {
	for _, tc := range [][3]string{ // the text, a reading that it has, and one that it has not
		{"Take 5 mg M/W/F.", "Monday, Wednesday and Friday", "with"},
		{"Take 5 mg W/Sa.", "Wednesday and Saturday", "with"},
		{"Take 5 mg M-F.", "Monday to Friday", "and"},
		{"Take 5 mg T/Th/S.", "each day", "Tuesday"},
		{"Start W/C 5 May.", "in words", "with"},
		{"co-amoxiclav 500/125", "500 and 125", "over"},
		{"Inject 70/30 at breakfast.", "70 and 30", "out of"},
		{"Call if it exceeds 180/110.", "180 over 110", "and"},
		{"Aim 130/80", "130 over 80", "out of"},
		{"Insulin 10-12-14", "what each number is", " to "},
		{"Lift no more than 10 #.", "10 pounds", "number"},
		{"Sinemet 25/100", "25 and 100", "out of"},
		{"Take two co-codamol 30/500 tablets.", "30 and 500", "30 tablets"},
		{"Blood pressure 140/90", "140 over 90", "and"},
		{"Pain 7/10", "7 out of 10", "over"},
		{"Stop on 24/7.", "24 July", "over"},
		{"Take ii tabs daily.", "“2”", "“1”"},
		{"Take iii at night.", "“3”", "“1”"},
		{"1 tab c food", "“with”", "capsule"},
		{"Take s food.", "“without”", "second"},
		{"1 T.", "1 tablespoon", "tablets"},
		{"No lifting over 10#.", "10 pounds", "number"},
	} {
		if got := fixes(tc[0]); !strings.Contains(got, tc[1]) || strings.Contains(got, tc[2]) {
			t.Errorf("%q: %s", tc[0], got)
		}
	}
}

func TestALeadInNeverSilentlyReversesAnItem(t *testing.T) {
	for text, want := range map[string]string{
		"Stop:\n- aspirin\n- ibuprofen\n- Continue warfarin": "Stop aspirin. Stop ibuprofen. Continue warfarin",
		"Do not:\n- Drive\n- Lift\n- Do walk every day":      "Do not Drive. Do not Lift. Do walk every day",
		"Stop:\n- aspirin\n- Keep taking warfarin":           "Stop aspirin. Keep taking warfarin",
		"Stop:\n- aspirin\n- Warfarin: continue":             "Stop aspirin. Warfarin: continue",
		"Stop:\n- aspirin\n- Switch to apixaban":             "Stop aspirin. Switch to apixaban",
		"Avoid:\n- baths\n- You may shower":                  "Avoid baths. You may shower",
		"If sick, stop:\n- metformin\n- Take insulin":        "If sick, stop metformin. If sick, stop: Take insulin",
		"Avoid:\n- baths\n- showers are fine":                "Avoid baths. Avoid: showers are fine",
		"Never:\n- drive\n- Avoid wine":                      "Never drive. Never: Avoid wine",
		"Do not:\n- drive\n- Call us if it hurts":            "Do not drive. Do not: Call us if it hurts",
	} {
		if got := Spoken(text); got != want || !blocks(Check(text)) {
			t.Errorf("%q is said as %q, with %+v", text, got, Check(text))
		}
	}
	for _, text := range []string{
		"Do not:\n- take aspirin\n- stop it suddenly", "Avoid:\n- contact sports\n- exercise", "Do not take it if:\n- you are pregnant\n- you can see blood",
		"If you cannot pass urine:\n- drink water\n- call us", "To avoid clots:\n- Walk every day\n- Keep moving", "Stop and ring us if you:\n- start bleeding\n- feel faint",
	} {
		if got := Check(text); len(got) > 0 {
			t.Errorf("%q: %+v", text, got)
		}
	}
}
