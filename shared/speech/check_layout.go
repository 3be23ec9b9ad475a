package speech

import (
	"slices"
	"strings"
)

// layout asks about line breaks and lists that have two readings, then hides the
// list markers from the other checks.
func (c *checker) layout() {
	if !c.laidOut() && !strings.ContainsAny(c.text, "\t:") {
		return
	}
	rows := c.rows()
	for _, r := range rows {
		if r.start > 0 && r.marker == "" && c.tokens[r.start].breaks > 0 && !c.punctuated(r.start-1) {
			c.lineBreak(r.start)
		}
		for i := r.first + 1; i <= r.last; i++ {
			if strings.Contains(c.gap(i), "\t") && c.splitsCells(i) {
				c.report(i-1, i, "line_break", block, "A tab is not heard, so these would run together.", "Write each row of the table as a sentence.")
			}
			if c.tokens[i].key == ":" && c.negation(i-1) {
				c.inlineList(i, r.last)
			}
		}
	}
	for _, cl := range c.clauses(rows) {
		if cl.unsure {
			c.report(cl.first, cl.last, "lead_in", block, "It is not clear which lines this covers, and an item heard without it would sound like an order.",
				"Keep the lead-in short, start each of its items with a hyphen, and give anything else a heading of its own.")
		} else if cl.odd {
			c.report(cl.first, cl.last, "lead_in", block, "The list’s lead-in is said before each item, and would turn this one into its opposite.",
				"If it is something to do, give it a heading of its own. If not, write it as a whole sentence, with its own “do not”.")
		}
	}
	for _, r := range rows {
		for i := r.start; i < r.first; i++ {
			c.tokens[i].kind, c.tokens[i].key = markup, "•"
		}
		if r.marker != "" {
			c.tokens[r.first].joined = false
		}
	}
}

// lineBreak reports an unpunctuated break before the token at i.
func (c *checker) lineBreak(i int) {
	end := c.lastSaid(i - 1)
	if c.at(end).key == "-" && end > 0 {
		end--
	}
	start := i
	if c.tokens[i].kind == symbol && !c.tokens[i].quantity() && c.at(i+1).joined {
		start++
	}
	level := warn
	if c.negation(end) || c.at(end).quantity() || c.negation(start) || c.at(start).quantity() || c.at(start+1).joined && c.negation(start+2) || c.at(start).key == "do" && c.negation(start+1) {
		level = block
	}
	first, last := i-1, i
	for first > 0 && c.tokens[first].joined {
		first--
	}
	for c.at(last + 1).joined {
		last++
	}
	before, after := c.span(first, i-1), c.span(i, last)
	const risk = "A line break is not heard, and this one could be the end of an item or the middle of a sentence."
	if c.at(i-1).kind == number && c.tokens[i].kind == number { // a full stop would look like a point
		c.offer(first, last, "line_break", level, risk, before+"; "+after)("If it is one number, join the lines.")
		return
	}
	choices := []string{before + ". " + capitalise(after), before + " " + after}
	switch {
	case c.at(i-1).key == "-" && c.at(i-1).joined:
		choices = []string{before + after}
	case c.wraps(i): // the likelier reading first
		slices.Reverse(choices)
	}
	c.offer(first, last, "line_break", level, risk, choices...)
}

// inlineList reports items that follow "Do not:" on its own line, where only the first would keep it.
func (c *checker) inlineList(colon, last int) {
	if c.at(colon-1).is("no", "none", "nil", "nothing", "stop") {
		return
	}
	for i := colon + 1; i < last; i++ {
		if c.endsSentence(i) || c.tokens[i].is("-", "*") && !c.tokens[i].joined && !c.at(i+1).quantity() || c.tokens[i].is(")", ".") && i <= colon+3 && len(c.at(i-1).key) == 1 {
			level := block
			if c.at(colon-1).key == "avoid" && c.endsSentence(i) && c.at(i-1).kind != number {
				level = warn
			}
			c.report(colon-1, colon, "lead_in", level, "What follows the first item would sound like an order.",
				"Put each item on its own line, starting with a hyphen, or write each as a whole sentence.")
			return
		}
	}
}
