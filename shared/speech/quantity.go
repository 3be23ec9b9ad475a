package speech

import (
	"strconv"
	"strings"
)

var numberWords = func() map[string]float64 {
	values := map[string]float64{"half": 0.5, "hundred": 100, "thousand": 1000}
	for i, name := range strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen") {
		values[name] = float64(i)
	}
	for i, name := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		values[name] = float64(20 + 10*i)
	}
	return values
}()

// fractions are the characters that stand for one, as a numerator and a denominator.
var fractions = map[string][2]int{
	"½": {1, 2}, "⅓": {1, 3}, "⅔": {2, 3}, "¼": {1, 4}, "¾": {3, 4}, "⅕": {1, 5}, "⅖": {2, 5}, "⅗": {3, 5}, "⅘": {4, 5},
	"⅙": {1, 6}, "⅚": {5, 6}, "⅐": {1, 7}, "⅛": {1, 8}, "⅜": {3, 8}, "⅝": {5, 8}, "⅞": {7, 8}, "⅑": {1, 9}, "⅒": {1, 10},
}

var digitNames = strings.Fields("zero one two three four five six seven eight nine")

// fractionName is "a half" or "three quarters", or nothing unless 0 < over < under <= 10.
func fractionName(over, under int) string {
	if over < 1 || over >= under || under > 10 {
		return ""
	}
	name := strings.Fields("half third quarter fifth sixth seventh eighth ninth tenth")[under-2]
	switch {
	case over > 1:
		return digitNames[over] + " " + name + "s"
	case under == 8:
		return "an " + name
	}
	return "a " + name
}

// bare is a fraction's name as it stands before a noun: "two quarter tablets".
func bare(fraction string) string {
	return strings.TrimPrefix(strings.TrimPrefix(fraction, "a "), "an ")
}

// doubtfulFraction reports whether the fraction at i may or may not add to the number before it: "two ½ tablets", "day 3 ½ tablet".
func (ts tokens) doubtfulFraction(i int) bool {
	before := ts.at(i - 1)
	return ts[i].breaks == 0 && (before.kind == word && before.quantity() || before.kind == number && !ts[i].joined && ts.labelled(i-1))
}

// share words a fraction of one thing: "half a tablet", "a quarter of an hour".
func share(fraction, thing string) string {
	article := " a "
	if strings.ContainsAny(thing[:1], "aeio") || thing == "hour" {
		article = " an "
	}
	if fraction == "a half" {
		return "half" + article + thing
	}
	return fraction + " of" + article + thing
}

// value is what a figure, a number word or a fraction comes to.
func (t token) value() (float64, bool) {
	switch t.kind {
	case number:
		v, _ := strconv.ParseFloat(strings.ReplaceAll(t.text, ",", ""), 64)
		return v, true
	case word:
		v, ok := numberWords[t.key]
		return v, ok
	}
	f, ok := fractions[t.key]
	return float64(f[0]) / float64(max(f[1], 1)), ok
}

func (t token) quantity() bool {
	if t.kind == number {
		return true
	}
	_, ok := t.value()
	return ok
}

// unitNames gives each short unit that has one meaning after a number.
var unitNames = func() map[string]string {
	names := map[string]string{}
	for name, keys := range map[string]string{
		"milligram": "mg mgs", "gram": "g gm gms", "kilogram": "kg kgs", "microgram": "mcg mcgs μg μgs ug", "nanogram": "ng",
		"millilitre": "ml mls cc", "litre": "l ltr ltrs", "decilitre": "dl", "microlitre": "μl", "millimole": "mmol mmols", "micromole": "μmol umol", "mole": "mol",
		"milliequivalent": "meq", "unit": "u", "international unit": "iu", "kilocalorie": "kcal kcals",
		"millimetre": "mm", "centimetre": "cm cms", "kilometre": "km", "pound": "lb lbs", "ounce": "oz", "foot": "ft", "yard": "yd yds",
		"teaspoon": "tsp tsps", "tablespoon": "tbsp tbsps tbs", "tablet": "tab tabs", "capsule": "cap caps", "repetition": "rep reps",
		"second": "sec secs", "minute": "min mins", "hour": "h hr hrs", "week": "wk wks", "month": "mth mths", "year": "yr yrs",
	} {
		for key := range strings.FieldsSeq(keys) {
			names[key] = name
		}
	}
	return names
}()

var (
	doseUnits = setOf(`milligram gram microgram nanogram milligramme gramme microgramme millilitre milliliter litre liter millimole milliequivalent unit
		tablet capsule caplet pill puff drop sachet teaspoon tablespoon teaspoonful spoonful spray patch lozenge suppository`)
	measures = setOf(`second minute hour day night week month year time set repetition step lap dose degree percent pound ounce kilogram kilo stone
		metre meter centimetre millimetre kilometre mile yard inch foot feet cup glass pint breath pillow calorie kilocalorie`)
)

// unitName is a unit in full and in the singular. Any other word loses its final s.
func (t token) unitName() string {
	if name, ok := unitNames[t.key]; ok {
		return name
	}
	switch {
	case strings.HasSuffix(t.key, "ches"), strings.HasSuffix(t.key, "sses"):
		return strings.TrimSuffix(t.key, "es")
	case strings.HasSuffix(t.key, "ss"):
		return t.key
	}
	return strings.TrimSuffix(t.key, "s")
}

func (t token) doseUnit() bool { return t.kind == word && (doseUnits[t.unitName()] || t.key == "iu") }

// unit reports whether t is something that is counted or measured.
func (t token) unit() bool {
	return t.doseUnit() || measures[t.unitName()] || unitNames[t.key] != "" || t.is("%", "°", "º", "℃", "℉", "mmhg", "bpm")
}

// plural is name as it follows amount.
func plural(amount, name string) string {
	switch {
	case amount == "1" || strings.EqualFold(amount, "one"):
		return name
	case name == "foot":
		return "feet"
	case strings.HasSuffix(name, "ch"), strings.HasSuffix(name, "ss"):
		return name + "es"
	}
	return name + "s"
}

// dose reports whether the tokens at i are a quantity and its unit.
func (ts tokens) dose(i int) bool { return ts.at(i).quantity() && ts.at(i+1).doseUnit() }

var labels = setOf("day week month step stage phase exercise dose cycle level type number ward room bay bed option omega grade size")

// labelled reports whether the number at i names something, and counts nothing: "day 1", "B12".
func (ts tokens) labelled(i int) bool {
	t, before := ts.at(i), ts.at(i-1)
	return labels[before.key] && !ts.at(i-2).is("a", "per", "each", "every") || t.joined && (before.kind == word && !before.is("x", "q") || ts.at(i-2).key == "covid")
}

// clock reports whether the tokens from i are a time such as 8:30.
func (ts tokens) clock(i int) bool {
	h, m := ts.at(i), ts.at(i+2)
	return h.kind == number && len(h.text) <= 2 && ts.at(i+1).key == ":" && ts.tight(i+1) && m.kind == number && len(m.text) == 2 && m.text < "60"
}

// allHours reports whether the tokens from i are a "24/7" that is neither a date nor 24 days.
func (ts tokens) allHours(i int) bool {
	return ts.match(i, "24 / 7") > 0 && !ts.at(i+3).slash() && !ts.at(i-1).is("on", "for", "x", "in", "from", "until", "till", "to", "by", "after", "before", "/", "-") &&
		ts.weekday(i-1) == "" && !ts.mentions("date", "review", "appointment", "due", "start", "stop")
}

// meridiem returns how many tokens from i spell "am" or "p.m", or 0.
func (ts tokens) meridiem(i int) int {
	switch {
	case ts.at(i).is("am", "pm"):
		return 1
	case ts.at(i).is("a", "p") && ts.at(i+1).key == "." && ts.at(i+2).key == "m":
		return 3
	}
	return 0
}

var (
	dialling    = setOf("call calling ring ringing dial phone telephone tel text nhs ext extension bleep pager contact helpline hotline mobile fax")
	emergencies = setOf("999 111 911 112 000 988 811 101 119 211 311")
)

// telephone returns the last token of a telephone number that starts at i, or -1.
func (s scan) telephone(i int) int {
	start := i
	if s.at(i).is("+", "(") && s.at(i+1).joined {
		i++
	}
	if s.at(i).kind != number || s.at(start-1).kind == number && s.at(start).joined || s.at(start-1).is(".", ",", "/") && s.tight(start-1) && s.at(start-2).kind == number && !emergencies[s.at(start-2).text] {
		return -1
	}
	var shape []byte // the length of each group, as a digit
	last, digits := -1, 0
	for j := i; s.at(j).kind == number && digits < 11+strings.Count(s.tokens[start].text, "+")*2; {
		t, next := s.tokens[j], s.at(j+1)
		if strings.Contains(t.text, ",") || strings.Count(t.text, ".") == 1 || next.unit() || s.clock(j) || s.meridiem(j+1) > 0 || next.slash() && len(t.text) < 3 {
			break
		}
		for group := range strings.SplitSeq(t.text, ".") {
			shape, digits = append(shape, '0'+byte(min(len(group), 9))), digits+len(group)
		}
		last, j = j, j+1
		if digits == 3 && emergencies[t.text] && len(s.at(j).text) != 3 && len(s.at(j+1).text) != 3 || string(shape) == "334" {
			break
		}
		for n := 0; n < 2 && s.at(j).is("-", "(", ")") && (s.at(j).key != "-" || s.tight(j) || digits < 7); n++ {
			j++
		}
		if s.at(j).breaks > 0 {
			break
		}
	}
	if last < 0 || digits < 3 {
		return -1
	}
	cue := start - 1
	for cue > start-3 && s.at(cue).is(":", ".", "#", "(", "no", "number", "on", "at", "is") {
		cue--
	}
	direct, form := dialling[s.at(cue).key] && (s.at(start-1).key != "." || s.at(cue).is("tel", "ext")), string(shape)
	switch {
	case form == "422" || form == "224" || form == "124" || form == "214" || form == "114" || form == "222": // a date
		return -1
	case digits >= 7 && (s.tokens[start].key == "+" || s.tokens[i].text[0] == '0' && form != "44" || form == "334" || form == "1334" || digits >= 10 && len(shape) == 1):
		return last
	case s.measured(start, last), digits < 6 && s.at(cue).key == "dial" && s.mentions("pen", "pump", "dose", "insulin", "units"):
		return -1
	case direct && digits == 3 && !emergencies[s.tokens[i].text] && (s.at(cue).key == "dial" || s.at(start-1).key == "at"):
		return -1 // said as a number, it can still be dialled
	case direct && (digits != 4 || !s.at(start-1).is("at", "on")) && (form != "44" || s.at(start-1).key != "at"):
		return last
	case digits >= 6 && s.at(start-1).is("on", "at", "or", ":", "is", "(") && form != "44" && form != "33" && s.dials(start),
		digits == 3 && emergencies[s.tokens[i].text] &&
			(s.dials(start) && (!s.at(start-1).names() || s.at(start-2).key != "your") || s.tokens[i].is("999", "911", "111") && !s.labelled(i)):
		return last
	}
	return -1
}

// measured reports whether the number in tokens first to last is a reading, and not one to dial.
func (ts tokens) measured(first, last int) bool {
	for n := 0; n < 3 && ts.at(first-1).is("or", "and", "to") && ts.at(first-2).kind == number; n++ {
		first -= 2
	}
	before := ts.at(first - 1)
	if before.is("at", "to", "of") && ts.at(first-2).is("is", "stays", "remains", "rises", "falls", "drops", "goes", "up", "down", "reading", "pulse", "rate", "level", "sugar", "count") {
		return true
	}
	return before.is("above", "over", "below", "under", "than", "reaches", "hits", "exceeds", "reads", "shows", "between", "about", "around", "room", "ward") ||
		before.is("is", "are", "was") && !ts[first].is("999", "911") && !ts[:first].mentions("number", "line", "helpline", "extension", "bleep") ||
		ts.at(last+1).is("or", "and") && ts.at(last+2).is("more", "less", "above", "below", "over", "under", "higher", "lower")
}

// dials reports whether a word for telephoning comes shortly before the token at i.
func (ts tokens) dials(i int) bool {
	for j := i - 1; j >= max(0, i-25); j-- {
		if dialling[ts[j].key] || ts[j].key == "number" {
			return true
		}
	}
	return false
}
