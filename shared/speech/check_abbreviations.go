package speech

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const jargonRisk = "Spoken aloud, it means nothing to most patients."

var shorthandRisks = map[string]string{
	"jargon":                 jargonRisk,
	"eye_or_ear":             "The abbreviations for each eye, each ear and once daily are confused.",
	"ambiguous_abbreviation": "It is read in more than one way.",
}

// abbreviation checks the word at i, and returns the last token it used.
func (c *checker) abbreviation(i int) int {
	if last := c.every(i); last > 0 {
		c.frequency(i, last)
		return last
	}
	if last := c.days(i); last > 0 {
		return last
	}
	key, last := c.letters(i)
	if last == i && (c.roman(i) || c.latinLetter(i)) {
		return i
	}
	// Some abbreviations are also words, and count only in capitals or with dots.
	marked := last > i || isCapitals(c.tokens[i].text)
	before, after := c.at(i-1), c.at(last+1)
	counted := before.quantity()

	// unit reports an abbreviated unit together with its number, if it has one.
	unit := func(rule, level, risk string, names ...string) {
		first := i
		for n, name := range names {
			if name != "mL" {
				names[n] = plural(before.text, name)
			}
			if counted && !c.afterPoint(i-1) {
				first, names[n] = i-1, before.text+" "+names[n]
			}
		}
		c.offer(first, last, rule, level, risk, names...)
	}
	switch key {
	case "u":
		if counted && !c.startsCompound(i) {
			unit("units", block, "“U” can be read as a 0 or a 4, multiplying the dose.", "unit")
		}
	case "iu", "ius":
		unit("international_units", block, "“IU” can be read as “IV” or as 10.", "unit")
	case "mu", "miu":
		if counted && !c.labValue(last) {
			unit("units", block, "It can mean a million units or a thousandth of one.", "million unit", "milliunit")
		}
	case "μg", "ug", "μgs", "ugs":
		unit("micrograms", block, "It can be read as “mg”, a thousand times the dose.", "microgram")
	case "μ":
		if counted {
			unit("micrograms", block, "It can be read as “m” or “u”.", "microgram", "unit")
		}
	case "mcg", "mcgs":
		unit("short_unit", warn, "It is spoken as letters, and can be taken for “mg”.", "microgram")
	case "ng":
		if counted && !c.doubtfulUnit(i) {
			unit("short_unit", warn, "It is spoken as letters, and can be taken for “mg”.", "nanogram")
		}
	case "cc":
		if counted {
			unit("cc", warn, "“cc” can be read as “units”.", "mL")
		}
	case "d", "t", "c", "p", "m", "w", "s", "g", "gr", "mo", "mos", "cap", "caps":
		if names := c.letterUnit(i); names != nil {
			unit("short_unit", warn, "It is spoken as a letter, or has more than one meaning.", names...)
		}
	case "qd":
		c.offer(i, last, "daily", block, dailyRisk, "daily")
	case "qod":
		c.offer(i, last, "daily", block, "It is confused with QD (daily) and QID (four times a day).", "every other day")
	case "ms":
		if marked && (c.dose(last+1) && !before.is("for", "your") || c.dose(i-2) || before.key == "of" && c.dose(i-3)) {
			c.drugName(i, last)
		}
	case "mso", "mgso":
		if after.joined && after.is("4", "₄") {
			c.drugName(i, i+1)
			return i + 1
		}
	case "w/":
		if after.joined && after.kind == word && len(after.key) == 1 { // "w/c", "w/v"
			c.report(i, last+1, "jargon", warn, jargonRisk, "Write it out in words.")
			return last + 1
		}
		c.shorthand(i, last, key, marked)
	case "x":
		return c.timesSign(i)
	case "as":
		if marked && (last > i || !c.ordinaryAs(i)) {
			c.offer(i, last, "eye_or_ear", warn, shorthandRisks["eye_or_ear"], "left ear")
		}
	case "on":
		// In a text all in capitals, it is the ordinary word if another follows.
		if last > i || marked && c.dosing(i, last) && (after.kind != word && after.kind != number || !isCapitals(c.text) && !isCapitals(after.text) || after.is("for", "prn")) ||
			c.dose(i-2) && after.is("", "prn") && !before.is("patch", "patches", "drop", "drops", "spray") {
			c.offer(i, last, "jargon", warn, "It is spoken as the word “on”.", "every night")
		}
	case "top":
		if c.at(i-1).key == "apply" && !after.is("of", "to", "layer") || c.dosing(i, i) && shorthands[after.key].rule != "" {
			c.offer(i, i, "jargon", warn, jargonRisk, "to the skin")
		}
	case "sub":
		if n := c.match(i, "sub q") + c.match(i, "sub cut"); n > 0 {
			last = i + n - 1
			c.offer(i, last, "jargon", warn, jargonRisk, "under the skin")
		}
	case "ad":
		if after.key == "lib" {
			c.offer(i, last+1, "jargon", warn, jargonRisk, "as you wish")
			return last + 1
		}
		fallthrough
	default:
		c.shorthand(i, last, key, marked)
	}
	if sure(key) {
		c.afterShorthand = last + 1
	}
	return last
}

// roman reports a count in Roman numerals: "ii tabs".
func (c *checker) roman(i int) bool {
	t, before, after := c.tokens[i], c.at(i-1), c.at(i+1)
	n := slices.Index(romans, t.key) + 1
	if n == 0 {
		return false
	}
	ordered := before.is("take", "give", "instil", "instill", "inhale", "apply", "use", "insert")
	counts := after.doseUnit() && !after.joined && (n > 1 || ordered || !after.is("drop", "spray", "patch"))
	if t.joined && i > 0 && before.key != "(" || !counts && (!ordered || n != 2 && n != 3) {
		return false
	}
	choices := []string{strconv.Itoa(n)}
	if t.key == "iv" {
		choices = append(choices, "intravenous")
	}
	c.offer(i, i, "jargon", warn, "It is spoken as letters, or as a word.", choices...)
	return true
}

var latinLetters = map[string]string{"c": "with", "s": "without", "p": "after", "a": "before", "ā": "before"}

// latinLetter reports "c food" and its kin, with or without the bar over the letter.
func (c *checker) latinLetter(i int) bool {
	t, before, after := c.tokens[i], c.at(i-1), c.at(i+1)
	letter, barred := strings.CutSuffix(t.key, "\u0304")
	if latinLetters[letter] == "" {
		return false
	}
	meal := after.is("food", "meals", "water", "milk", "juice", "breakfast", "lunch", "dinner", "supper")
	plain := letter != "a" && after.kind == word && (meal || before.doseUnit() && t.text == t.key) && !t.joined && before.kind != number && !before.is("vitamin", "vit")
	if !barred && letter != "ā" && !plain {
		return false
	}
	c.offer(i, i, "jargon", warn, "It is spoken as a letter.", latinLetters[letter])
	return true
}

const dailyRisk = "It is confused with QOD (every other day) and QID (four times a day)."

func (c *checker) drugName(first, last int) {
	c.offer(first, last, "drug_name", block, "Morphine and magnesium are confused when shortened.", "morphine sulfate", "magnesium sulfate")
}

// letterUnit gives the meanings of a letter or two after a number, if it is a unit there.
func (c *checker) letterUnit(i int) []string {
	t, after := c.tokens[i], c.at(i+1)
	if c.at(i-1).kind != number || c.labelled(i-1) || after.joined && (after.kind == number || after.is("-", ".") && c.at(i+2).joined && c.at(i+2).kind == word) {
		return nil
	}
	dosing := c.dosing(i, i) || c.at(i-2).is("take", "give", "inhale")
	switch {
	case t.key == "d" && (t.text == "d" || c.at(i-2).is("x", "for")):
		return []string{"day", "dose"}
	case t.is("mo", "mos"):
		return []string{"month"}
	case t.key == "w" && !after.slash():
		return []string{"week"}
	case t.key == "gr":
		return []string{"gram", "grain"}
	case t.text == "m" && c.unitWords(i) == "":
		return []string{"metre", "minute", "month"}
	case t.text == "s" && c.tokens[i-1].text[len(c.tokens[i-1].text)-1] != '0', t.text == "s" && c.at(i-2).is("for", "hold"):
		return []string{"second"}
	case t.key == "t":
		return []string{"tablet", "teaspoon", "tablespoon"}
	case t.key == "c" && (dosing || c.at(i-1).is("1", "2") && !c.mentions("temperature", "fridge", "store")):
		return []string{"capsule", "cup"}
	case t.key == "p" && dosing:
		return []string{"puff"}
	case t.text == "G" && t.joined && dosing:
		return []string{"gram"}
	case t.is("cap", "caps") && after.key == "of":
		return []string{"capsule", "capful"}
	}
	return nil
}

// sure reports whether a word can only be shorthand.
func sure(key string) bool {
	s, ok := shorthands[key]
	return ok && s.setting == anywhere || key == "bid" || key == "q" || key == "qd" || key == "qod"
}

// dosing reports whether tokens first to last stand straight after a dose, or beside certain shorthand.
func (c *checker) dosing(first, last int) bool {
	next, _ := c.letters(last + 1)
	before := c.at(first - 1)
	return before.doseUnit() || before.is("daily", "oral", "orally", "mouth", "topically", "nightly") || sure(before.key) || first > 0 && first == c.afterShorthand || sure(next) ||
		c.at(last+1).is("daily", "twice") || c.dose(last+1) && c.tokens[first].key != "dr"
}

// shorthand reports abbreviations that have several meanings, or none to a patient.
func (c *checker) shorthand(first, last int, key string, marked bool) {
	s, ok := shorthands[key]
	if !ok {
		if status := abbreviatedStatus(key); status != "" && strings.Contains(key, "wb") {
			c.statusAbbreviation(first, last, status)
		} else if c.coined(first, key) || last > first && !knownLetters(key) && c.dosing(first, last) {
			c.report(first, last, "jargon", warn, jargonRisk, "Write it out in words.")
		}
		return
	}
	t, before, after := c.tokens[first], c.at(first-1), c.at(last+1)
	name := !marked && t.text != t.key && after.kind == word && after.text != after.key // "Mr Po Lee"
	inAddress := t.joined && before.is(".", "@", "/") && c.at(first-2).kind == word && len(c.at(first-2).key) > 3 && before.key != "/" || after.key == "@" && after.joined
	switch {
	case name && !c.dosing(first, last), inAddress, key == "po" && after.key == "box", key == "sq" && after.is("m", "ft", "cm"):
		return
	case s.setting == inCapitals && !marked && !c.dosing(first, last) && (key != "bid" || before.is("a", "the", "to", "or", "your", "you")):
		return
	case s.setting == inDosing && (!c.dosing(first, last) && (last == first || strings.Contains(key, "/")) && (key != "iv" && key != "im" || !marked || !before.is("give", "given", "inject")) || key == "dr" && !marked || key == "mr" && !marked):
		return
	}
	c.offer(first, last, s.rule, warn, shorthandRisks[s.rule], s.meanings...)
}

// coined reports whether a word is shorthand that no list has: "qmwf", "pobid", "3xdaily".
func (c *checker) coined(i int, key string) bool {
	often, oral := strings.CutPrefix(key, "po")
	return key[0] == 'q' && len(key) > 2 && key[1] != 'u' && key[1] != 'i' && isASCII(key) && c.dosing(i, i) ||
		oral && (often == "qd" || shorthands[often].rule != "" && strings.Contains("bqtp", often[:1])) ||
		key[0] == 'x' && c.tokens[i].joined && c.at(i-1).kind == number && (key == "xday" || key == "xweek" || periods[key[1:]] != "")
}

// timesSign reports an "x" that stands for "times" or "for", and returns the last token it used.
func (c *checker) timesSign(i int) int {
	before, after := c.at(i-1), c.at(i+1)
	if !c.multiplies(i) {
		return i
	}
	const risk = "It is spoken as the letter."
	switch {
	case before.kind == number && !c.labelled(i-1) && after.slash():
		c.offer(i-1, i+1, "jargon", warn, risk, before.text+" times a")
		return i + 1
	case c.times(i) == "for" && c.at(i+2).key == "d":
		c.offer(i, i+2, "jargon", warn, risk, "for "+after.text+" "+plural(after.text, "day"), "for "+after.text+" "+plural(after.text, "dose"))
		return i + 2
	case c.times(i) == "for" || before.kind != number && (c.at(i+2).slash() || c.at(i+2).unit() && !c.at(i+2).doseUnit() && !before.unit()):
		c.offer(i, i, "jargon", warn, risk, "for")
	case before.kind == number && c.dose(i+1):
		c.offer(i, i, "jargon", warn, risk, "lots of")
	case before.kind != number && !c.at(i+2).unit() && !c.tied(i+1):
		c.offer(i, i+1, "jargon", warn, risk, after.text+" "+plural(after.text, "time"))
	case before.unit() && before.unitName() == c.at(i+2).unitName():
		c.offer(i, i, "jargon", warn, risk, "by")
	default:
		c.offer(i, i, "jargon", warn, risk, "times")
	}
	return i
}

func (c *checker) statusAbbreviation(first, last int, s status) {
	risk, choices := "It is spoken as letters.", []string{string(s)}
	if s == partial {
		risk = "It is spoken as letters, and means “partial” in some hospitals and “protected” in others."
		choices = append(choices, "protected weight-bearing")
	}
	remark := c.offer(first, last, "weight_bearing_term", warn, risk, choices...)
	switch s {
	case partial, toeTouch, touchDown:
		remark("The 2024 UK term is " + string(limited) + ", with the limit stated.")
	case asTolerated, fullAsTolerated, full:
		remark("The 2024 UK term is " + string(unrestricted) + ".")
	}
}

// letters reads the word at i. Single letters tied by dots ("q.o.d.") or spaces
// ("b i d") are read as one word, and "d/c" as one word with its slash.
func (c *checker) letters(i int) (key string, last int) {
	key, last = c.at(i).key, i
	if len(key) != 1 || c.at(i).kind != word {
		return key, last
	}
	if c.at(i+1).key == "/" && c.at(i+1).joined {
		if pair := key + "/" + c.at(i+2).key; c.at(i+2).joined && shorthands[pair].rule != "" {
			return pair, i + 2
		} else if key == "w" {
			return "w/", i + 1
		}
	}
	letter := func(j int) bool { return c.at(j).kind == word && len(c.at(j).key) == 1 }
	// Of a run of dotted letters, take the longest known abbreviation: another may follow it.
	run, touching, known := key, false, false
	for j := i + 2; len(run) < 6 && c.at(j-1).key == "." && c.at(j-1).joined && letter(j); j += 2 {
		initials := isCapitals(c.tokens[i].text) && !strings.Contains("qbtp", run[:1])
		if !c.at(j).joined && (touching || initials || c.at(j+1).key != "." || c.at(j+2).joined && letter(j+2)) {
			break
		}
		run, touching = run+c.tokens[j].key, c.tokens[j].joined
		if knownLetters(run) || touching && (!known || len(run) == len(key)+1 && (!c.at(j+2).joined || !letter(j+2))) {
			key, last, known = run, j, knownLetters(run)
		}
	}
	if last > i && c.at(last+1).key == "." && c.at(last+1).joined {
		last++
	}
	if spaced := key + c.at(i+1).key + c.at(i+2).key; last == i && letter(i+1) && letter(i+2) && (shorthands[spaced].rule != "" || spaced == "qod") {
		return spaced, i + 2
	}
	return key, last
}

var otherLetters = setOf("qd qod iu mu ms as on cc am pm eg ie nb gp uk us usa")

func knownLetters(key string) bool {
	return shorthands[key].rule != "" || otherLetters[key] || strings.Contains(key, "wb") && abbreviatedStatus(key) != ""
}

var dayLetters = map[string]string{
	"m": "Monday", "mo": "Monday", "tu": "Tuesday", "w": "Wednesday", "we": "Wednesday", "th": "Thursday", "f": "Friday", "fr": "Friday",
	"sa": "Saturday", "su": "Sunday", "t": "?", "r": "?", "s": "?",
}

// days reports days that are named by their letters from i, as in "M/W/F", and returns the last token of them.
func (c *checker) days(i int) (last int) {
	var names []string
	short := false
	for j := i; c.at(j).kind == word; j += 2 {
		name := cmp.Or(dayLetters[c.at(j).key], c.weekday(j))
		if name == "" || c.at(j).key == "we" && !c.at(j-1).slash() {
			break
		}
		names, last, short = append(names, name), j, short || len(c.at(j).key) < 3
		if !c.at(j+1).is("/", "-", ",", "&", "+") {
			break
		}
	}
	n := len(names)
	switch {
	case n < 2 || !short || c.tokens[i].joined && c.at(i-1).kind != symbol || strings.ContainsFunc(c.at(i-1).text, isApostrophe) || n == 2 && c.tokens[i].text == c.tokens[i].key:
		return 0
	case slices.Contains(names, "?"):
		c.report(i, last, "jargon", warn, "It is spoken as letters, and some stand for two days.", "Write each day, or word, in full.")
	case n == 2 && c.tokens[i+1].key == "-":
		c.offer(i, last, "jargon", warn, jargonRisk, names[0]+" to "+names[1])
	default:
		c.offer(i, last, "jargon", warn, jargonRisk, strings.Join(names[:n-1], ", ")+" and "+names[n-1])
	}
	return last
}

var periods = map[string]string{
	"h": "hour", "°": "hour", "d": "day", "w": "week", "mo": "month", "hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month",
	"am": "morning", "pm": "evening", "morning": "morning", "evening": "evening", "hs": "night at bedtime", "bedtime": "night at bedtime", "other": "other", "noon": "day at noon",
}

// period is the span of time that t names after a "q".
func (t token) period() string {
	if name := t.unitName(); strings.Contains(" minute hour day night week month ", " "+name+" ") && name != "" {
		return name
	}
	return periods[strings.TrimSuffix(t.key, "prn")]
}

// every returns the last token of a "q4h", "q 4-6 hours" or "q day" at i, or 0.
func (c *checker) every(i int) int {
	if c.tokens[i].key != "q" {
		return 0
	}
	last := i + 1
	if c.at(last).key == "." && c.at(last+1).key != "d" && c.at(last+3).key != "s" {
		last++
	}
	counted := c.at(last).quantity()
	if counted {
		if last++; c.at(last).is("-", "to") && c.at(last+1).quantity() {
			last += 2
		}
	}
	switch {
	case c.at(last).period() != "":
		return last
	case counted:
		return last - 1
	}
	return 0
}

// frequency reports what every found.
func (c *checker) frequency(first, last int) {
	var figures []string
	for _, t := range c.tokens[first:min(last+1, len(c.tokens))] {
		if t.quantity() {
			figures = append(figures, t.text)
		}
	}
	end, count := c.tokens[last], strings.Join(figures, " to ")
	words := func(period string) string {
		if strings.HasSuffix(end.key, "prn") {
			return "every " + count + " " + plural(count, period) + " when needed"
		}
		if count == "" || count == "1" {
			return "every " + period
		}
		return "every " + count + " " + plural(count, period)
	}
	switch {
	case end.key == "d" && (count == "" || count == "1"):
		c.offer(first, last, "daily", block, dailyRisk, "daily")
	case end.quantity():
		c.offer(first, last, "jargon", warn, jargonRisk, words("hour"), words("day"))
	case count != "" && end.is("am", "pm"):
		c.offer(first, last, "jargon", warn, jargonRisk, "every day at "+count+" "+end.key)
	default:
		c.offer(first, last, "jargon", warn, jargonRisk, words(end.period()))
	}
}

// startsCompound is true of the U in "2 U&E tests", "10 U-100" and "2 U-turns".
func (ts tokens) startsCompound(i int) bool {
	next, after := ts.at(i+1), ts.at(i+2)
	return !ts[i].joined && (next.is("&", "+", "and") && after.is("e", "es") ||
		next.key == "-" && next.joined && after.is("40", "100", "200", "300", "500", "turn", "turns", "shaped") && !ts.at(i+3).is("u"))
}

// ordinaryAs is true of "AS" stressed, or in a text written in capitals.
func (c *checker) ordinaryAs(i int) bool {
	if c.at(i-1).is("drop", "drops") && !c.at(i+1).is("needed", "required", "directed", "prescribed") {
		return false
	}
	return c.at(i+1).kind == word
}

func isCapitals(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r != unicode.ToUpper(r) })
}
