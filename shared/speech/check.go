package speech

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/unsay/unsay/shared/wire"
)

// The levels of a finding.
const (
	block = "block"
	warn  = "warn"
)

// The rules that callers treat apart.
const (
	RuleBlank       = "blank"        // an author cannot accept it
	RuleRelativeDay = "relative_day" // an end date answers it
)

// Check finds wording that could be misread or misheard, in the order written.
// It judges how a dose is written, never whether it is right, and rewrites
// nothing. The result is never nil.
func Check(text string) []wire.Finding {
	found := check(text, 0)
	findings := make([]wire.Finding, len(found))
	for i, f := range found {
		findings[i] = f.Finding
	}
	return findings
}

// finding keeps what is needed to apply a fix.
type finding struct {
	wire.Finding
	start   int      // where Words is
	choices []string // each may stand in place of Words
}

func check(text string, depth int) []finding {
	c := checker{scan: scan{text, tokenise(text)}, depth: depth}
	if !isASCII(text) {
		c.characters()
	}
	c.layout()
	for i := 0; i < len(c.tokens); i++ {
		if last := c.blank(i); last >= 0 {
			c.unfilled(i, last)
			i = last
			continue
		}
		switch c.tokens[i].kind {
		case word:
			c.asNeeded(i)
			c.relativeDay(i)
			i = c.abbreviation(i)
		case number:
			i = c.number(i)
		case symbol:
			i = c.symbol(i)
		}
	}
	slices.SortStableFunc(c.findings, func(a, b finding) int { return a.start - b.start })
	return c.findings
}

type checker struct {
	scan
	depth    int // of fixes within fixes
	findings []finding
	seen     map[[3]string]bool

	afterShorthand int // the token after the last certain shorthand

	judgedGap, needsGap bool // a property of the whole text, so worked out once
}

// add keeps a finding about the bytes from start to end, unless it is a repeat.
func (c *checker) add(start, end int, rule, level, risk, fix string) *finding {
	key := [3]string{rule, level, c.text[start:end]}
	if c.seen[key] {
		return nil
	}
	if c.seen == nil {
		c.seen = map[[3]string]bool{}
	}
	c.seen[key] = true
	c.findings = append(c.findings, finding{Finding: wire.Finding{Rule: rule, Level: level, Words: key[2], Risk: risk, Fix: fix}, start: start})
	return &c.findings[len(c.findings)-1]
}

// report adds a finding about tokens first to last, with a fix in prose.
func (c *checker) report(first, last int, rule, level, risk, fix string) {
	c.add(c.tokens[first].start, c.tokens[last].end, rule, level, risk, fix)
}

// offer adds a finding whose fix is one wording for each reading of tokens first
// to last. Each can be pasted over them, and has no fault of its own. It returns a
// function that adds a remark.
func (c *checker) offer(first, last int, rule, level, risk string, choices ...string) (remark func(string)) {
	var before, after string // a word that touches the span would touch its replacement
	if first > 0 && c.tokens[first].joined && (c.at(first-1).kind == word || c.at(first-1).kind == number) {
		first--
		before = c.tokens[first].text + " "
	}
	if next := c.at(last + 1); next.joined && (next.kind == word || next.kind == number) {
		last++
		after = " " + next.text
	}
	f := c.add(c.tokens[first].start, c.tokens[last].end, rule, level, risk, "")
	if f == nil {
		return func(string) {}
	}
	for _, choice := range choices {
		for _, mended := range c.mend(before + choice + after) {
			if !slices.Contains(f.choices, mended) {
				f.choices = append(f.choices, mended)
			}
		}
	}
	f.Fix = "Write “" + strings.Join(f.choices, "” or “") + "”."
	return func(remark string) { f.Fix += " " + remark }
}

// mend applies the fixes that a fix would itself be given: ".50 mg" is not mended by "0.50 mg".
func (c *checker) mend(text string) []string {
	const maxDepth, maxLength = 3, 60
	if c.depth == maxDepth || utf8.RuneCountInString(text) > maxLength {
		return []string{text}
	}
	for _, f := range check(text, c.depth+1) {
		var all []string
		for _, choice := range f.choices {
			mended := text[:f.start] + choice + text[f.start+len(f.Words):]
			if len(f.Words) == len(text) {
				all = append(all, mended)
			} else {
				all = append(all, (&checker{depth: c.depth + 1}).mend(mended)...)
			}
		}
		if all != nil {
			return all
		}
	}
	return []string{text}
}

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
			"pillow", "pillows", "cushion", "dressing", "sling", "brace", "help", "call", "phone", "breaks",
			"ring", "walk", "sit", "chair", "rail", "pad", "pads", "dressings", "bandage", "splint", "exercise", "exercises", "stretch", "appointment", "wheelchair", "pack", "support", "adjust")
	}
	return !other
}

// statesGap looks for "every 4 hours" and the like. "In 24 hours" is a daily
// limit, not a gap.
func (c *checker) statesGap() bool {
	for i, t := range c.tokens {
		if t.is("hourly", "hrly") || c.every(i) > 0 || c.onceADay(i) {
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

// onceADay is true of "once a day" and "at bedtime", whose gap is a day, unless
// the text also has a dose at another time.
func (c *checker) onceADay(i int) bool {
	once := c.tokens[i].key == "once" && (c.at(i+1).is("daily", "nightly", "weekly") || c.at(i+2).is("day", "night", "week")) ||
		c.tokens[i].key == "at" && c.at(i+1).is("bedtime", "night")
	return once && !c.mentions("twice", "times", "repeat", "again", "another", "and")
}
