package speech

const rangeRisk = "A dash may be spoken as “dash” or “minus”, or not at all."

// doubtfulDash blocks the dash at i if it has two readings.
func (c *checker) doubtfulDash(i int) (reported bool) {
	first, last := i-1, i+1
	if c.at(last).key == "." || fractions[c.at(last+1).key][0] > 0 {
		last++
	}
	switch c.dash(i) {
	case minusOrPause:
		const risk = "The dash could be a minus sign or a pause."
		amount := c.span(i+1, last)
		switch before := c.at(first); {
		case before.kind != word || c.tokens[i].breaks > 0:
			if before.key == ":" && c.tokens[i].joined {
				c.offer(first, last, "dash", block, risk, ": minus "+amount, ": "+amount)
			} else {
				c.offer(i, last, "dash", block, risk, "minus "+amount, amount)
			}
		case beforeValue[before.key]:
			c.offer(first, last, "dash", block, risk, before.text+" minus "+amount, before.text+" "+amount)
		default:
			c.offer(first, last, "dash", block, risk, before.text+" minus "+amount, before.text+": "+amount)
		}
	case rangeOrPause:
		for !c.at(first).quantity() {
			first--
		}
		a, b := c.span(first, i-1), c.span(i+1, last)
		choices := []string{a + " to " + b, a + ": " + b}
		if c.tight(i) {
			choices = append(choices, a+" and "+b)
		}
		c.offer(first, last, "dash", block, "It could be a range, or two numbers that mean different things.", choices...)
	case chainDash:
		if c.at(i-2).key == "-" && c.dash(i-2) == chainDash {
			break
		}
		for c.at(last+1).key == "-" && c.at(last+2).quantity() {
			last += 2
		}
		c.report(first, last, "dash", block, "It could be a range, or a dose for each time of day.", "Say in words what each number is.")
	default:
		return false
	}
	return true
}

// dashed warns of a dash between the number at i and the next, where the spoken form is certain.
func (c *checker) dashed(i int) {
	last, reading := i+2, c.dash(i+1)
	if _, mixed := fractions[c.at(i+3).key]; mixed {
		last++
	}
	a, b, unit := c.tokens[i].text, c.span(i+2, last), c.at(last+1)
	switch {
	case reading >= rangeOrPause, c.tokens[i].joined && c.labelled(i): // "B12 - 1000 micrograms"
	case reading == rangeDash && c.tight(i+1) && c.tokens[i+1].text == "-" && unit.is("seconds", "minutes", "days", "weeks", "months", "years"):
		// It is no dose, and even a voice that is given the text says the hyphen.
	case reading == rangeDash:
		c.offer(i, last, "range", warn, rangeRisk, a+" to "+b)
	default:
		c.offer(i, last, "range", warn, rangeRisk, a+" to "+b, a+": "+b)
	}
}
