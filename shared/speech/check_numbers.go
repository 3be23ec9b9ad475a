package speech

import "strings"

// unitOf returns where the dose unit of the number at i is, looking past the
// rest of a range ("1.0 to 2 mg"). It is 0 if the number is not a dose.
func (c *checker) unitOf(i int) int {
	if c.at(i+1).is("-", "to", "or") && c.at(i+2).kind == number {
		i += 2
	}
	if c.at(i+1).key == "-" && c.at(i+1).joined { // "a 5.0-mg tablet"
		i++
	}
	if !c.at(i+1).doseUnit() || c.labValue(i+1) {
		return 0
	}
	return i + 1
}

// rest is the text after token i, up to and including token last.
func (c *checker) rest(i, last int) string {
	return c.text[c.tokens[i].end:c.tokens[last].end]
}

func (c *checker) decimal(i int) {
	whole, decimals, ok := strings.Cut(c.tokens[i].text, ".")
	if !ok {
		return
	}
	if strings.Count(decimals, ".") == 1 && !strings.Contains(c.tokens[i].text, ",") {
		c.date(i, i)
		return
	}
	unit := c.unitOf(i)
	if unit == 0 {
		return
	}
	if strings.HasSuffix(decimals, "0") {
		choices := []string{strings.TrimSuffix(whole+"."+strings.TrimRight(decimals, "0"), ".") + c.rest(i, unit)}
		if len(decimals) == 3 && whole != "0" { // some countries write a thousand as 1.000
			choices = append(choices, whole+decimals+c.rest(i, unit))
		}
		c.report(i, unit, "trailing_zero", block, "If the point is missed, the dose is ten times too much or more.", write(choices...))
		return
	}
	if whole != "0" || unit != i+1 || len(decimals) > 3 || strings.Contains(decimals, ",") {
		return
	}
	var smaller string
	switch c.tokens[unit].key {
	case "g", "gram", "grams":
		smaller = " mg"
	case "mg", "milligram", "milligrams":
		smaller = " micrograms"
	default:
		return
	}
	thousandths := strings.TrimLeft((decimals + "00")[:3], "0")
	c.report(i, unit, "needless_decimal", warn, "A point is easily missed.", write(thousandths+smaller))
}

// comma reports a comma that does not mark thousands: "22,1" is spoken "22 1".
func (c *checker) comma(i int) {
	text := c.tokens[i].text
	if !strings.Contains(text, ",") {
		return
	}
	whole, decimals, _ := strings.Cut(text, ".")
	groups := strings.Split(whole, ",")
	thousands := text[0] != '0' && len(groups[0]) <= 3 && !strings.Contains(decimals, ",")
	for _, group := range groups[1:] {
		thousands = thousands && len(group) == 3
	}
	if thousands {
		return
	}
	level, last := warn, i
	if unit := c.unitOf(i); unit > 0 {
		level, last = block, unit
	}
	choices := []string{strings.ReplaceAll(text, ",", ", ") + c.rest(i, last)}
	if len(groups) == 2 && decimals == "" {
		choices = []string{groups[0] + "." + groups[1] + c.rest(i, last)}
		if groups[0] != "0" {
			choices = append(choices, groups[0]+" and "+groups[1]+c.rest(i, last))
		}
	}
	c.report(i, last, "decimal_comma", level, "The comma is not spoken, so the listener hears separate numbers.", write(choices...))
}

// runTogether reports a count straight before a strength: "2 200mg tablets".
func (c *checker) runTogether(i int) {
	if c.at(i+1).kind != number || !c.dose(i+1) || c.tokens[i].joined && c.at(i-1).key != "(" ||
		strings.Contains(c.text[c.tokens[i].end:c.tokens[i+1].start], "\n") {
		return
	}
	fix := "Put a word between the two numbers, or write them as one."
	if n, strength := c.tokens[i].text, c.tokens[i+1].text; len(strength) == 3 && strength[0] == '0' && isDigit(strength[1]) {
		fix = write(n + c.span(i+1, i+2)) // "1 000 mg"
	} else if len(n) == 1 && n != "0" {
		fix = write(strings.Fields("one two three four five six seven eight nine")[n[0]-'1']+c.rest(i, i+2)) + " If it is one number, close the gap."
	}
	c.report(i, i+2, "numbers_run_together", warn, "The two numbers can be heard as one.", fix)
}

func (t token) slash() bool { return t.is("/", "⁄", "∕") }

// separated checks numbers tied by slashes or dashes, from the first of them.
func (c *checker) separated(i int) {
	tied := func(j int) bool {
		by := c.at(j + 1)
		return c.at(j).kind == number && c.at(j+2).kind == number && (by.slash() || by.key == "-") &&
			!strings.Contains(c.span(j, j+2), "\n") // a list's next bullet
	}
	if !tied(i) {
		return
	}
	by := c.tokens[i+1].key
	continues := func(j int) bool { return tied(j) && c.tokens[j+1].key == by }
	a, b := c.tokens[i].text, c.tokens[i+2].text
	switch {
	case continues(i - 2):
	case continues(i + 2):
		if year := c.tokens[i+4].text; !continues(i+4) && len(b) <= 2 && (len(a) == 4 || len(year) == 2 || len(year) == 4) {
			c.date(i, i+4)
		} else if by != "-" || len(b) == 1 { // longer groups are a telephone number
			c.report(i, i+4, "slash", warn, "Speech engines read the separators aloud, or drop them.", "Say in words what each number is.")
		}
	case by == "-":
		c.report(i, i+2, "range", warn, "A dash may be spoken as “dash” or “minus”, or not at all.", write(a+" to "+b))
	default:
		c.slashed(i, a, b)
	}
}

func (c *checker) slashed(i int, a, b string) {
	if name := fractionName(a + "/" + b); name != "" || c.dose(i+2) && len(a+b) == 2 && a < b {
		first, fix := i, "Write the fraction in words."
		alone := strings.Replace(name, "a half", "half", 1)
		if whole := c.at(i - 1); name != "" && whole.kind == number {
			first, fix = i-1, write(whole.text+" and "+name, whole.text+": "+alone) // "day 3 1/2 tablet"
		} else if name != "" {
			fix = write(alone)
		}
		if !c.dose(i + 2) {
			fix += " If it is a date, spell out the month."
		}
		c.report(first, i+2, "fraction", block, "It is spoken as “"+a+" slash "+b+"”, and can be heard as either number.", fix)
		return
	}
	const risk = "It is spoken with the word “slash”, and could be a date, a score, a period or two doses."
	switch {
	case c.dose(i + 2):
		c.report(i, i+3, "symbol", warn, "A slash between doses can be read as a 1.", write(a+" and "+c.span(i+2, i+3), a+" or "+c.span(i+2, i+3)))
	case b == "52":
		c.report(i, i+2, "jargon", warn, jargonRisk, write(period(a, "week")))
	case a == "24" && b == "7":
		c.report(i, i+2, "jargon", warn, jargonRisk, write("day and night"))
	default:
		choices := dates(a, b, "")
		switch b {
		case "7":
			choices = append(choices, period(a, "day"))
		case "12":
			choices = append(choices, period(a, "month"))
		}
		if len(a) > len(b) || len(a) == len(b) && a > b {
			choices = append(choices, a+" over "+b)
		} else {
			choices = append(choices, a+" out of "+b)
		}
		c.report(i, i+2, "slash", warn, risk, write(choices...))
	}
}

func period(n, unit string) string {
	if n != "1" {
		unit += "s"
	}
	return n + " " + unit
}

func fractionName(fraction string) string {
	switch fraction {
	case "1/2":
		return "a half"
	case "1/3":
		return "a third"
	case "2/3":
		return "two thirds"
	case "1/4":
		return "a quarter"
	case "3/4":
		return "three quarters"
	}
	return ""
}
