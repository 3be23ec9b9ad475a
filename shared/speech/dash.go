package speech

import (
	"strings"
	"unicode"
)

// dashReading is what a dash before an amount means.
type dashReading uint8

const (
	plainDash    dashReading = iota // a hyphen, or nothing to do with an amount
	rangeDash                       // "1 - 2 tablets"
	pauseDash                       // "Day 1 - 2 tablets"
	minusDash                       // "below -5"
	rangeOrPause                    // "NovoMix 30 - 40 units"
	minusOrPause                    // "Extension -5 degrees"
	chainDash                       // "1 - 0 - 1"
)

var (
	// beforeValue are words that need a value after them, so a dash there is no pause.
	beforeValue = setOf("is are was of to from at between and or than above below over under about around reaches")

	// beforeAmount are words that no number belongs to, as one can to a brand, a month or "at".
	beforeAmount = setOf(`take give use inject apply instil instill inhale insert put place chew swallow dissolve add drink eat have spray
		taking using every for of to by with in and or then about approx approximately only another extra further usually needed required`)

	signedUnits = setOf("degree millilitre milliliter litre liter kilogram pound mmhg")

	nextLarger = map[string]string{"microgram": "milligram", "milligram": "gram", "millilitre": "litre", "second": "minute", "minute": "hour", "day": "week", "week": "month"}
)

func (ts tokens) isRange(i int) bool { return ts.dash(i) == rangeDash }

// dash reads the dash or tilde at i.
func (ts tokens) dash(i int) dashReading {
	from, to := i-1, i+1
	if ts.at(from).key == "." && ts.meridiem(from-3) == 3 {
		from--
	}
	if ts.at(to).key == "-" && ts.at(to+1).joined && ts.at(from-1).key == "-" && ts.at(from).kind == number { // "-20 - -10"
		to++
	}
	noon := ts.at(to).is("noon", "midnight")
	if !ts.at(to).quantity() && !noon && (ts.at(to).key != "." || !ts.tight(to) || ts.at(to+1).kind != number) {
		return plainDash
	}
	if ts.meridiem(from) == 1 || ts.meridiem(from-2) == 3 || ts.clock(from-2) || ts.at(from).is("noon", "midnight") {
		if ts.clock(to) || ts.meridiem(to+1) > 0 || noon {
			return rangeDash
		}
		return ts.pause(i)
	}
	if ts.at(from).is("c", "f") && ts.at(from-1).is("°", "º") {
		from--
	}
	if ts.at(from).unit() {
		from--
	}
	switch {
	case !ts.at(from).quantity() || ts.at(i).breaks > 0:
		return ts.signOrPause(i)
	case to > i+1:
		return rangeDash
	}
	return ts.betweenAmounts(from, i)
}

// pause reads a dash at i that is certainly no range. One that touches both sides is left as written.
func (ts tokens) pause(i int) dashReading {
	if ts.tight(i) {
		return plainDash
	}
	return pauseDash
}

// signOrPause reads a dash that has an amount after it and none before.
func (ts tokens) signOrPause(i int) dashReading {
	t, before, after := ts[i], ts.at(i-1), ts.at(i+1)
	needsValue := beforeValue[before.key] && t.breaks == 0
	switch {
	case t.key != "-" || after.kind == word:
	case t.text == "−" && !t.joined && after.joined:
		return minusDash
	case t.joined && (before.kind == word || before.key == ")" || before.key == "-" && ts.at(i-2).kind != number): // "omega-3"
	case after.joined && (needsValue || before.key == "-" && ts.at(i-2).kind == number || t.joined && before.is("/", "<", ">", "(") || before.key == "=" && t.breaks == 0):
		return minusDash
	case after.joined, t.text == "−", (needsValue || t.breaks == 0 && before.is("for", "balance", "net", "extension", "score")) && ts.mayBeNegative(i+1):
		return minusOrPause
	}
	return ts.pause(i)
}

// mayBeNegative reports whether the number at i measures something that can fall below zero.
func (ts tokens) mayBeNegative(i int) bool {
	if ts.at(i+1).is("to", "and", "-") && ts.at(i+2).kind == number {
		i += 2
	}
	next := ts.at(i + 1)
	return next.kind != word || next.breaks > 0 || next.is("to", "and", "or", "c", "f", "deg") ||
		signedUnits[next.unitName()]
}

// betweenAmounts reads the dash at i, after an amount whose figure is at from.
func (ts tokens) betweenAmounts(from, i int) dashReading {
	var first token // the first amount's unit
	if from < i-1 {
		first = ts[from+1]
	}
	low, _ := ts[from].value()
	high, _ := ts[i+1].value()
	end, tight := i+1, ts.tight(i)
	if f, mixed := fractions[ts.at(end+1).key]; mixed {
		high, end = high+float64(f[0])/float64(f[1]), end+1
	}
	if ts[from].kind == symbol && ts.at(from-1).kind == number { // "1½"
		whole, _ := ts[from-1].value()
		low, from = low+whole, from-1
	}
	follows := ts.at(from-1).key == "-" && ts.at(from-2).quantity()
	if !follows && ts.at(from-1).key == "-" && ts[from].joined && ts.signOrPause(from-1) != plainDash {
		low = -low
	}
	second := ts.at(end + 1)
	leads := second.key == "-" && ts.at(end+2).quantity()
	chained := first.kind == noToken && (follows && ts.tight(from-1) == tight || leads && ts.tight(end+1) == tight)
	switch {
	case chained && (!tight || ts.chainOfDoses(end) || max(low, high) < 100 && len(ts[from].text)+len(ts[i+1].text) < 4 && ts.shortChain(from, end)):
		return chainDash
	case chained, tight && ts[i+1].kind == word && (low >= high || high >= 100), // a date, "twenty-five"
		tight && (ts.at(from-1).slash() && ts.at(from-2).kind == number || second.slash() && ts.at(end+2).kind == number):
		return plainDash
	case first.kind != noToken && first.unitName() != second.unitName():
		if nextLarger[first.unitName()] != second.unitName() { // unlike "500 mg - 1 g"
			return ts.pause(i)
		}
		low = high / 2
	case follows && ts.tight(from-1) && !tight: // "Days 1-3 - 10 mg"
		return ts.pause(i)
	case ts.labelled(from) && (second.unit() || ts[from].joined || ts.meridiem(end+1) > 0):
		if tight || ts[from].joined || ts.at(from-1).is("day", "week", "month", "step", "stage", "phase", "cycle") && !ts.at(from-2).is("the", "next", "first", "that") && !ts.at(from-2).quantity() {
			return ts.pause(i)
		}
		return rangeOrPause
	}
	rises := low < high || ts.meridiem(end+1) > 0 || ts[i+1].is("noon", "midnight")
	switch {
	case tight && !rises && !second.doseUnit():
		return plainDash
	case !rises, !tight && low > 0 && high > 10*low && second.doseUnit(), ts.ownsNumber(from-1, tight, second, high/low):
		return rangeOrPause
	}
	return rangeDash
}

// chainOfDoses reports whether a dose's unit ends the chain that has a number at i: "10-0-10 units".
func (ts tokens) chainOfDoses(i int) bool {
	for n := 0; n < 4 && ts.at(i+1).key == "-" && ts.at(i+2).quantity(); n++ {
		i += 2
	}
	return ts.at(i + 1).doseUnit()
}

// shortChain tells "1-0-1" from a date, whose year has two digits or four.
func (ts tokens) shortChain(from, end int) bool {
	short := func(by, i int) bool { return ts.at(by).key != "-" || ts.at(i).kind != number || len(ts[i].text) == 1 }
	return short(from-1, from-2) && short(end+1, end+2)
}

// ownsNumber reports whether the number after the token at i may be part of a name,
// a date or a time, and not the foot of a range that is measured in unit.
func (ts tokens) ownsNumber(i int, tight bool, unit token, ratio float64) bool {
	t := ts.at(i)
	if t.key == "." && (calendar[ts.at(i-1).key] != "" || shortened[ts.at(i-1).key]) || t.is("®", "™") {
		i--
		t = ts.at(i)
	}
	switch {
	case ts.at(i+1).breaks > 0 || t.kind != word && !t.is("#", "/") || t.unit() && !ts.labelled(i+1):
		return false
	case calendar[t.key] != "" || t.key == "may" || len(t.key) > 3 && strings.EqualFold(calendar[t.key[:3]], t.key):
		return unit.unit()
	case beforeAmount[t.key]: // "Take 1 - 3 times a day"
		return !tight && t.is("take", "give") && unit.unit() && !unit.doseUnit() && !unit.is("steps", "breaths")
	case tight: // an insulin's number, or two strengths: "Sinemet 25-100"
		strength := unit.unitName() == "milligram" || unit.unitName() == "microgram"
		return unit.unitName() == "unit" || strength && (ratio > 3 || ts.at(i-1).is("-", "/") && ts.tight(i-1)) ||
			ratio > 3 && ratio <= 100 && !unit.unit() && !ts.labelled(i+1) && !t.is("pages", "aged", "ages", "pain", "score", "from", "between", "is")
	}
	named := !isCapitals(t.text) && strings.ContainsFunc(t.text, unicode.IsUpper) && (ts.at(i-1).kind == word || t.text[1:] != strings.ToLower(t.text[1:]))
	return unit.doseUnit() || !t.quantity() && (named && unit.unit() || ts.labelled(i+1) && unit.kind == word)
}
