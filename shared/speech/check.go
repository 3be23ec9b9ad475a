package speech

import (
	"strings"

	"github.com/unsay/unsay/shared/wire"
)

// The levels of a finding.
const (
	block = "block"
	warn  = "warn"
)

// Check finds wording that could be misread or misheard, in the order written.
// It judges how a dose is written, never whether it is right, and rewrites
// nothing. The result is never nil.
func Check(text string) []wire.Finding {
	c := checker{text: text, tokens: tokenise(text), findings: []wire.Finding{}}
	for i := 0; i < len(c.tokens); i++ {
		switch c.tokens[i].kind {
		case word:
			c.asNeeded(i)
			i = c.abbreviation(i)
		case number:
			c.decimal(i)
			c.comma(i)
			c.runTogether(i)
			c.separated(i)
		case symbol:
			c.symbol(i)
		}
	}
	return c.findings
}

type checker struct {
	tokens
	text     string
	findings []wire.Finding
	seen     map[wire.Finding]bool

	judgedGap, needsGap bool // a property of the whole text, so worked out once
}

// span is the text of tokens first to last, as written.
func (c *checker) span(first, last int) string {
	return c.text[c.tokens[first].start:c.tokens[last].end]
}

// report adds a finding about tokens first to last, unless it is a repeat.
func (c *checker) report(first, last int, rule, level, risk, fix string) {
	f := wire.Finding{Rule: rule, Level: level, Words: c.span(first, last), Risk: risk, Fix: fix}
	if c.seen[f] {
		return
	}
	if c.seen == nil {
		c.seen = map[wire.Finding]bool{}
	}
	c.seen[f] = true
	c.findings = append(c.findings, f)
}

// write words a fix that offers each of choices.
func write(choices ...string) string {
	return "Write “" + strings.Join(choices, "” or “") + "”."
}

func (t token) quantity() bool {
	return t.kind == number || t.is("half", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "½", "¼", "¾")
}

func (t token) doseUnit() bool {
	switch strings.TrimSuffix(t.key, "s") {
	case "mg", "g", "mcg", "µg", "μg", "ug", "ng", "ml", "cc", "l", "u", "iu", "unit", "mmol", "meq",
		"gram", "milligram", "microgram", "nanogram", "millilitre", "milliliter", "litre", "liter",
		"tablet", "tab", "capsule", "pill", "puff", "drop", "sachet", "teaspoon", "tsp":
		return true
	}
	return false
}

// dose reports whether the tokens at i are a quantity and its unit.
func (c *checker) dose(i int) bool { return c.at(i).quantity() && c.at(i+1).doseUnit() }

// labValue reports whether the unit at i is a concentration in blood: "g/dL".
func (c *checker) labValue(i int) bool {
	return c.at(i+1).is("/", "per") && c.at(i+2).is("l", "dl", "litre", "liter", "mol")
}

// asNeeded warns of a medicine that may be repeated with no stated gap.
func (c *checker) asNeeded(i int) {
	last := i
	switch {
	case c.tokens[i].is("as", "when", "if") && c.at(i+1).is("needed", "required", "necessary"):
		last++
	case c.tokens[i].key != "prn":
		return
	}
	if !c.judgedGap {
		c.judgedGap, c.needsGap = true, c.mayBeMedicine() && !c.statesGap()
	}
	if c.needsGap {
		c.report(i, last, "no_minimum_gap", warn, "With no minimum gap, doses can be taken too close together.",
			"State the gap: add “at least … hours apart”, with the number of hours.")
	}
}

// mayBeMedicine is false only of a text that is plainly about something else,
// because no list of drug names is complete.
func (c *checker) mayBeMedicine() bool {
	other := false
	for _, t := range c.tokens {
		if t.doseUnit() || t.is("dose", "doses", "medicine", "medication", "painkiller", "painkillers") {
			return true
		}
		other = other || t.is("rest", "rests", "ice", "crutch", "crutches", "stick", "sticks", "frame", "walker",
			"pillow", "pillows", "cushion", "dressing", "sling", "brace", "help", "call", "phone", "breaks")
	}
	return !other
}

// statesGap looks for "every 4 hours" and the like. "In 24 hours" is a daily
// limit, not a gap.
func (c *checker) statesGap() bool {
	for i, t := range c.tokens {
		if t.key == "hourly" || c.everyHours(i) > 0 {
			return true
		}
		if !t.is("hour", "hours", "hr", "hrs", "h", "minutes", "mins") {
			continue
		}
		if c.at(i+1).is("apart", "between") {
			return true
		}
		j := i - 1
		for c.at(j).quantity() || c.at(j).is("to", "-", "or", "an", "twelve") {
			j--
		}
		if c.at(j).is("every", "least", "wait", "leave") && c.at(i-1).key != "24" {
			return true
		}
	}
	return false
}
