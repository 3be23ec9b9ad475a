package speech

import "strings"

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
	key, last := c.letters(i)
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
	case "i":
		if after.doseUnit() && !after.is("drop", "spray", "patch") && !after.joined {
			c.offer(i, i, "jargon", warn, "It is spoken as the word “I”.", "1")
		}
	case "x":
		return c.timesSign(i)
	case "as":
		if marked && (last > i || !c.ordinaryAs(i)) {
			c.offer(i, last, "eye_or_ear", warn, shorthandRisks["eye_or_ear"], "left ear")
		}
	case "on":
		// In a text all in capitals, it is the ordinary word if another follows.
		if marked && c.dosing(i, last) && (after.kind != word && after.kind != number || !isCapitals(c.text) && !isCapitals(after.text) || after.is("for", "prn")) ||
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
	return last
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
	dosing := c.dosing(i, i)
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
	case t.key == "t" && dosing:
		return []string{"tablet", "teaspoon", "tablespoon"}
	case t.key == "c" && dosing:
		return []string{"capsule"}
	case t.key == "p" && dosing:
		return []string{"puff"}
	case t.text == "G" && t.joined && dosing:
		return []string{"gram"}
	case t.is("cap", "caps") && after.key == "of":
		return []string{"capsule", "capful"}
	}
	return nil
}

// dosing reports whether tokens first to last stand straight after a dose, or beside certain shorthand.
func (c *checker) dosing(first, last int) bool {
	sure := func(i int) bool {
		s, ok := shorthands[c.at(i).key]
		return ok && (s.setting == anywhere || c.at(i).key == "bid") || c.at(i).is("q", "qd")
	}
	before := c.at(first - 1)
	return before.doseUnit() || before.is("daily", "oral", "orally", "mouth", "topically", "nightly") || sure(first-1) || sure(last+1) ||
		c.at(last+1).is("daily", "twice") || c.dose(last+1) && c.tokens[first].key != "dr"
}

// shorthand reports abbreviations that have several meanings, or none to a patient.
func (c *checker) shorthand(first, last int, key string, marked bool) {
	s, ok := shorthands[key]
	if !ok {
		if status := abbreviatedStatus(key); status != "" && strings.Contains(key, "wb") {
			c.statusAbbreviation(first, last, status)
		} else if c.coined(first, key) {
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
	case s.setting == inDosing && (!c.dosing(first, last) && (last == first || len(key) > 2) && (key != "iv" && key != "im" || !marked || !before.is("give", "given", "inject")) || key == "dr" && !marked || key == "mr" && !marked):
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
	key, last = c.tokens[i].key, i
	if len(key) != 1 {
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
	for len(key) < 4 && c.at(last+1).key == "." && c.at(last+1).joined && letter(last+2) && (c.at(last+2).joined || c.at(last+3).key == "." && strings.Contains("qbtp", key[:1])) {
		last += 2
		key += c.tokens[last].key
	}
	if last > i && c.at(last+1).key == "." && c.at(last+1).joined {
		last++
	}
	if spaced := key + c.at(i+1).key + c.at(i+2).key; last == i && letter(i+1) && letter(i+2) && (shorthands[spaced].rule != "" || spaced == "qod") {
		return spaced, i + 2
	}
	return key, last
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

func isCapitals(s string) bool { return s == strings.ToUpper(s) }
