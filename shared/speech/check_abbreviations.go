package speech

import "strings"

// abbreviation checks the word at i, and returns the last token it used.
func (c *checker) abbreviation(i int) int {
	if last := c.everyHours(i); last > 0 {
		hours := strings.Join(strings.FieldsFunc(c.span(i+1, last-1), isDash), " to ")
		c.report(i, last, "jargon", warn, jargonRisk, write("every "+hours+" hours"))
		return last
	}
	key, last := c.letters(i)
	// Some abbreviations are also words, and count only in capitals or with dots.
	marked := last > i || isCapitals(c.tokens[i].text)
	counted := c.at(i - 1).quantity()

	// unit reports an abbreviated unit together with its number, if it has one.
	unit := func(rule, level, risk, name string) {
		if counted {
			c.report(i-1, last, rule, level, risk, write(c.tokens[i-1].text+" "+name))
		} else {
			c.report(i, last, rule, level, risk, write(name))
		}
	}
	switch key {
	case "u":
		if counted && !c.startsCompound(i) {
			unit("units", block, "“U” can be read as a 0 or a 4, multiplying the dose.", "units")
		}
	case "iu":
		unit("international_units", block, "“IU” can be read as “IV” or as 10.", "units")
	case "µg", "μg", "ug":
		unit("micrograms", block, "It can be read as “mg”, a thousand times the dose.", "micrograms")
	case "mcg":
		unit("short_unit", warn, "It is spoken as letters, and can be taken for “mg”.", "micrograms")
	case "ng":
		if counted && !c.at(last+1).is("tube", "tubes", "feed", "feeds") && (!marked || c.tokens[i].joined) {
			unit("short_unit", warn, "It is spoken as letters, and can be taken for “mg”.", "nanograms")
		}
	case "cc":
		if counted {
			unit("cc", warn, "“cc” can be read as “units”.", "mL")
		}
	case "qd":
		c.report(i, last, "daily", block, "It is confused with QOD (every other day) and QID (four times a day).", write("daily"))
	case "qod":
		c.report(i, last, "daily", block, "It is confused with QD (daily) and QID (four times a day).", write("every other day"))
	case "ms":
		if marked && (c.dose(last+1) && !c.at(i-1).is("for", "your") || c.dose(i-2) || c.at(i-1).key == "of" && c.dose(i-3)) {
			c.drugName(i, last)
		}
	case "mso", "mgso":
		if next := c.at(i + 1); next.joined && next.is("4", "₄") {
			c.drugName(i, i+1)
		}
	default:
		c.shorthand(i, last, key, marked)
	}
	return last
}

const jargonRisk = "Spoken aloud, it means nothing to most patients."

func (c *checker) drugName(first, last int) {
	c.report(first, last, "drug_name", block, "Morphine and magnesium are confused when shortened.",
		write("morphine sulfate", "magnesium sulfate"))
}

// shorthand reports abbreviations that have several meanings, or none to a patient.
func (c *checker) shorthand(first, last int, key string, marked bool) {
	switch key {
	case "os", "ou", "ad", "au", "sq", "bid":
		if !marked {
			return
		}
	case "as":
		if !marked || last == first && c.ordinaryAs(first) {
			return
		}
	}
	if meanings := eyeOrEar(key); meanings != nil {
		c.report(first, last, "eye_or_ear", warn, "The abbreviations for each eye, each ear and once daily are confused.", write(meanings...))
	} else if meanings := ambiguous(key); meanings != nil {
		c.report(first, last, "ambiguous_abbreviation", warn, "It is read in more than one way.", write(meanings...))
	} else if meaning := jargon(key); meaning != "" {
		c.report(first, last, "jargon", warn, jargonRisk, write(meaning))
	} else if s := abbreviatedStatus(key); s != "" && strings.Contains(key, "wb") {
		c.statusAbbreviation(first, last, s)
	}
}

func (c *checker) statusAbbreviation(first, last int, s status) {
	risk, fix := "It is spoken as letters.", write(string(s))
	switch s {
	case partial:
		risk = "It is spoken as letters, and means “partial” in some hospitals and “protected” in others."
		fix = write(string(s), "protected weight-bearing")
		fallthrough
	case toeTouch, touchDown:
		fix += " The 2024 UK term is “" + string(limited) + "”, with the limit stated."
	case asTolerated, fullAsTolerated, full:
		fix += " The 2024 UK term is “" + string(unrestricted) + "”."
	}
	c.report(first, last, "weight_bearing_term", warn, risk, fix)
}

func eyeOrEar(key string) []string {
	switch key {
	case "od":
		return []string{"once a day", "right eye"}
	case "os":
		return []string{"left eye"}
	case "ou":
		return []string{"both eyes"}
	case "ad":
		return []string{"right ear"}
	case "as":
		return []string{"left ear"}
	case "au":
		return []string{"both ears"}
	}
	return nil
}

func ambiguous(key string) []string {
	switch key {
	case "hs":
		return []string{"at bedtime", "half strength"}
	case "qhs":
		return []string{"every night at bedtime"}
	case "tiw":
		return []string{"three times a week"}
	case "sc", "sq", "s/c":
		return []string{"under the skin"}
	case "d/c":
		return []string{"stop", "discharge"}
	}
	return nil
}

func jargon(key string) string {
	switch key {
	case "bd", "bid":
		return "twice a day"
	case "tds", "tid":
		return "three times a day"
	case "qds", "qid":
		return "four times a day"
	case "prn":
		return "when needed"
	case "po":
		return "by mouth"
	case "nocte":
		return "at night"
	}
	return ""
}

// letters reads the word at i. Single letters tied by dots ("q.o.d.") are read
// as one word without the dots, and "d/c" as one word with its slash.
func (c *checker) letters(i int) (key string, last int) {
	tied := func(j int, by string) bool {
		next := c.at(j + 2)
		return len(c.tokens[j].key) == 1 && c.at(j+1).key == by && c.at(j+1).joined && next.joined && next.kind == word && len(next.key) == 1
	}
	key, last = c.tokens[i].key, i
	if c.tokens[i].is("d", "s") && tied(i, "/") {
		return key + "/" + c.tokens[i+2].key, i + 2
	}
	for len(key) < 4 && tied(last, ".") {
		last += 2
		key += c.tokens[last].key
	}
	if last > i && c.at(last+1).key == "." && c.at(last+1).joined {
		last++
	}
	return key, last
}

// everyHours returns the last token of a "q4h" or "q4-6h" at i, or 0.
func (c *checker) everyHours(i int) int {
	if c.tokens[i].key != "q" || c.at(i+1).kind != number {
		return 0
	}
	last := i + 2
	if c.at(last).key == "-" && c.at(last+1).kind == number {
		last += 2
	}
	if !c.at(last).is("h", "hr", "hrs") {
		return 0
	}
	return last
}

// startsCompound is true of the U in "2 U&E tests", "10 U-100" and "2 U-turns".
func (c *checker) startsCompound(i int) bool {
	next, after := c.at(i+1), c.at(i+2)
	return !c.tokens[i].joined && (next.is("&", "+", "and") && after.is("e", "es") ||
		next.key == "-" && next.joined && after.is("40", "100", "200", "300", "500", "turn", "turns", "shaped") && !c.at(i+3).is("u"))
}

// ordinaryAs is true of "AS" stressed, or in a text written in capitals.
func (c *checker) ordinaryAs(i int) bool {
	if c.at(i-1).is("drop", "drops") && !c.at(i+1).is("needed", "required", "directed", "prescribed") {
		return false
	}
	return c.at(i+1).kind == word
}

func isCapitals(s string) bool { return s == strings.ToUpper(s) }
