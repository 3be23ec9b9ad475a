package speech

import (
	"slices"
	"strconv"
	"strings"
)

// number checks the number at i, and returns the last token it used.
func (c *checker) number(i int) int {
	if last := c.telephone(i); last >= 0 {
		return last
	}
	c.lookAlike(i)
	c.decimal(i)
	c.comma(i)
	c.runTogether(i)
	return c.separated(i)
}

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

// afterPoint reports whether the number at i is the decimals of a point with its own finding.
func (c *checker) afterPoint(i int) bool {
	return c.tokens[i].joined && c.at(i-1).is(".", ",", "·", "∙", "⋅", "•")
}

const letterForDigit = "A letter stands where a digit should, so the amount is heard wrongly."

var smallerUnits = map[string]string{"gram": " mg", "milligram": " micrograms"}

var asDigits = strings.NewReplacer("o", "0", "l", "1", "i", "1")

// lookAlike reports a letter typed for a digit ("1O mg", "O.5 mg"), and a lost point ("05 mg").
func (c *checker) lookAlike(i int) {
	t, before, after := c.tokens[i], c.at(i-1), c.at(i+1)
	switch {
	case after.joined && after.kind == word && strings.Trim(after.key, "o") == "" && c.at(i+2).doseUnit():
		c.offer(i, i+2, "digit", block, letterForDigit, t.text+asDigits.Replace(after.key)+c.rest(i+1, i+2))
	case t.joined && before.is("l", "i", "o") && !before.joined && after.doseUnit():
		c.offer(i-1, i+1, "digit", block, letterForDigit, asDigits.Replace(before.key)+c.span(i, i+1))
	case len(t.text) > 1 && t.text[0] == '0' && isDigit(t.text[1]) && !strings.ContainsAny(t.text, ".,") && strings.Trim(t.text, "0") != "" &&
		after.doseUnit() && before.kind != number && !c.afterPoint(i) && !c.clock(i-2):
		c.offer(i, i+1, "digit", block, "A point may have been lost after the zero.", "0."+t.text[1:]+c.rest(i, i+1), strings.TrimLeft(t.text, "0")+c.rest(i, i+1))
	}
}

// amount is a figure with the unit at i, which agrees with it.
func (c *checker) amount(figure string, number, unit int) string {
	rest := c.rest(number, unit)
	if u := c.tokens[unit]; figure == "1" && unit == number+1 && len(u.key) > 3 {
		rest = strings.TrimSuffix(rest, "s")
	}
	return figure + rest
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
		choices := []string{c.amount(strings.TrimSuffix(whole+"."+strings.TrimRight(decimals, "0"), "."), i, unit)}
		if len(decimals) == 3 && whole != "0" { // some countries write a thousand as 1.000
			choices = append(choices, whole+decimals+c.rest(i, unit))
		}
		c.offer(i, unit, "trailing_zero", block, "If the point is missed, the dose is ten times too much or more.", choices...)
		return
	}
	// In a range, the other figure would be left with the wrong unit.
	if whole != "0" || unit != i+1 || len(decimals) > 3 || strings.Contains(decimals, ",") || c.at(i-1).is("-", "to", "or", "and", "/") && c.at(i-2).kind == number {
		return
	}
	if smaller := smallerUnits[c.tokens[unit].unitName()]; smaller != "" {
		c.offer(i, unit, "needless_decimal", warn, "A point is easily missed.", strings.TrimLeft((decimals + "00")[:3], "0")+smaller)
	}
}

// thousands reports whether every comma in a number marks thousands.
func thousands(figure string) bool {
	whole, decimals, _ := strings.Cut(figure, ".")
	groups := strings.Split(whole, ",")
	return figure[0] != '0' && len(groups[0]) <= 3 && !strings.Contains(decimals, ",") &&
		!slices.ContainsFunc(groups[1:], func(group string) bool { return len(group) != 3 })
}

// comma reports a comma that does not mark thousands: "22,1" is spoken "22 1".
func (c *checker) comma(i int) {
	text := c.tokens[i].text
	if !strings.Contains(text, ",") || thousands(text) {
		return
	}
	level, last := warn, i
	if unit := c.unitOf(i); unit > 0 {
		level, last = block, unit
	}
	choices := []string{strings.ReplaceAll(text, ",", ", ") + c.rest(i, last)}
	if groups := strings.Split(text, ","); len(groups) == 2 && !strings.Contains(text, ".") {
		choices = []string{groups[0] + "." + groups[1] + c.rest(i, last)}
		if groups[0] != "0" && groups[1][0] != '0' {
			choices = append(choices, groups[0]+" and "+groups[1]+c.rest(i, last))
		}
	}
	c.offer(i, last, "decimal_comma", level, "The comma is not spoken, so the listener hears separate numbers.", choices...)
}

// runTogether reports a count straight before a strength: "2 200mg tablets".
func (c *checker) runTogether(i int) {
	if c.at(i+1).kind != number || !c.dose(i+1) || c.tokens[i].joined && c.at(i-1).key != "(" || c.tokens[i+1].breaks > 0 ||
		c.tokens[i+1].joined || strings.Contains(c.gap(i+1), "\t") {
		return
	}
	const rule, risk = "numbers_run_together", "The two numbers can be heard as one."
	n, strength := c.tokens[i].text, c.tokens[i+1].text
	switch {
	case len(strength) == 3 && strength[0] == '0' && isDigit(strength[1]):
		c.offer(i, i+2, rule, warn, risk, n+c.span(i+1, i+2)) // "1 000 mg"
	case c.labelled(i):
		c.offer(i, i+2, rule, warn, risk, n+":"+c.rest(i, i+2))
	case len(n) == 1 && n != "0":
		choices := []string{digitNames[n[0]-'0'] + c.rest(i, i+2)}
		if len(strength) == 3 && !strings.Contains(strength, ".") && !c.at(i+3).doseUnit() {
			choices = append(choices, n+c.span(i+1, i+2))
		}
		c.offer(i, i+2, rule, warn, risk, choices...)
	default:
		c.report(i, i+2, rule, warn, risk, "Put a word between the two numbers, or write them as one.")
	}
}

func (t token) slash() bool { return t.is("/", "⁄", "∕") }

// tied reports whether a slash or a dash ties the number at i to another.
func (c *checker) tied(i int) bool {
	by, next := c.at(i+1), c.at(i+2)
	return c.at(i).kind == number && next.kind == number && (by.slash() || by.key == "-") && by.breaks+next.breaks == 0
}

// separated checks numbers tied by slashes or dashes, from the first of them. It
// returns the last token that needs no more checking.
func (c *checker) separated(i int) int {
	if !c.tied(i) || c.clock(i-2) && c.isRange(i+1) {
		return i
	}
	by := c.tokens[i+1].key
	continues := func(j int) bool { return c.tied(j) && c.tokens[j+1].key == by }
	a, b := c.tokens[i].text, c.tokens[i+2].text
	switch {
	case continues(i - 2):
	case continues(i + 2):
		if year := c.tokens[i+4].text; !continues(i+4) && len(b) <= 2 && (len(a) == 4 || len(year) == 2 || len(year) == 4) && !c.at(i+5).unit() {
			c.date(i, i+4)
		} else if by != "-" || len(b) <= 2 && c.dash(i+1) != chainDash { // longer groups are a reference number
			c.report(i, i+4, "slash", warn, "Speech engines read the separators aloud, or drop them.", "Say in words what each number is.")
		}
	case c.tied(i+2) && c.fractionRange(i):
		return i + 4
	case by == "-":
		c.dashed(i)
	default:
		c.slashed(i, a, b)
	}
	return i
}

// fraction names the fraction whose numerator is at i, if it is one.
func (c *checker) fraction(i int) string {
	if !c.tied(i) || !c.tokens[i+1].slash() {
		return ""
	}
	over, _ := strconv.Atoi(c.tokens[i].text)
	under, _ := strconv.Atoi(c.tokens[i+2].text)
	return fractionName(over, under)
}

const fractionRisk = "It is spoken with the word “slash”, and can be heard as either number."

// fractionRange reports "1/2-1" and "1-1/2", from i.
func (c *checker) fractionRange(i int) bool {
	alone := func(name string) string { return strings.Replace(name, "a half", "half", 1) }
	first, second := c.fraction(i), c.fraction(i+2)
	switch {
	case first != "" && c.tokens[i+3].key == "-":
		start, last, low, high := i, i+4, alone(first), c.tokens[i+4].text
		if c.at(i-1).kind == number && !c.labelled(i-1) {
			start, low = i-1, c.tokens[i-1].text+" and "+first
		}
		if name := c.fraction(i + 4); name != "" {
			last, high = i+6, alone(name)
		}
		c.offer(start, last, "fraction", block, fractionRisk, low+" to "+high)
	case second != "" && c.labelled(i):
		return false
	case second != "":
		c.offer(i, i+4, "fraction", block, fractionRisk, c.tokens[i].text+" and "+second, alone(second)+" to "+c.tokens[i].text)
	default:
		return false
	}
	return true
}

func (c *checker) slashed(i int, a, b string) {
	unit := c.at(i + 3)
	if c.tied(i-2) && c.fraction(i-4) != "" { // the end of "1/4-1/2"
		return
	}
	if name := c.fraction(i); name != "" && (len(b) == 1 && b <= "4" || unit.doseUnit() || unit.key == "of" || c.at(i-1).kind == number || b == "8" && unit.unit()) {
		c.slashedFraction(i, name)
		return
	}
	const risk = "It is spoken with the word “slash”, and could be a date, a score, a period or two doses."
	x, _ := c.tokens[i].value()
	y, _ := c.tokens[i+2].value()
	strengths := unit.doseUnit() && max(x, y) > 10 && (unitNames[unit.key] == "" && unit.unitName() != "unit" && !strings.Contains(unit.key, "gram") || unit.is("tab", "tabs", "cap", "caps"))
	switch {
	case c.allHours(i):
	case unit.doseUnit() && !strengths:
		choices := c.bothAmounts(i)
		if unit.unitName() == "millilitre" && x > 10*y {
			choices = append(choices, a+" in "+c.span(i+2, i+3))
		}
		c.offer(i, i+3, "symbol", warn, "A slash between doses can be read as a 1.", choices...)
	case b == "52":
		c.offer(i, i+2, "jargon", warn, jargonRisk, a+" "+plural(a, "week"))
	case unit.unit() && !unit.is("mmhg", "mm") && !strengths:
		c.offer(i, i+2, "slash", warn, risk, a+" or "+b, a+" to "+b)
	default:
		choices, named := dates(a, b, ""), c.at(i-1).names() || c.at(i-1).is("take", "give", "inject", "use") || strengths
		if period := map[string]string{"7": "day", "12": "month", "24": "hour"}[b]; period != "" {
			choices = append(choices, a+" "+plural(a, period))
		}
		if a == "24" && b == "7" {
			choices = append(choices, "day and night")
		}
		if x <= y && (y == 5 || y == 10 || c.mentions("score", "scale", "pain", "vision")) {
			choices = append(choices, a+" out of "+b)
		}
		pressure := x > y && x <= 300 && y >= 30 && !strengths
		if pressure {
			choices = append(choices, a+" over "+b)
		}
		if pressure && (unit.is("mmhg", "mm") || c.at(i-1).is("pressure", "bp", "reading") || c.measured(i, i+2)) {
			c.offer(i, i+2, "slash", warn, risk, choices...)
		} else if named || pressure || len(choices) == 0 {
			c.offer(i, i+2, "slash", warn, risk, append(choices, a+" and "+b)...)("If these are a medicine’s two strengths, give each its unit.")
		} else {
			c.offer(i, i+2, "slash", warn, risk, choices...)
		}
	}
}

// bothAmounts reads "3/4 mg" as two doses.
func (c *checker) bothAmounts(i int) []string {
	first, second := c.amount(c.tokens[i].text, i+2, i+3), c.span(i+2, i+3)
	return []string{first + " or " + second, first + " and " + second}
}

// slashedFraction offers the fraction at i, and whatever else the slash may mean.
func (c *checker) slashedFraction(i int, name string) {
	a, b, unit := c.tokens[i].text, c.tokens[i+2].text, c.at(i+3)
	first, last := i, i+2
	words := strings.Replace(name, "a half", "half", 1)
	switch {
	case unit.kind == word && unit.unit() && unit.key == unit.unitName():
		words = strings.TrimSuffix(share(name, unit.key), " "+unit.key)
	case unit.is("a", "an") && name != "a half":
		words += " of"
	}
	choices := []string{words}
	switch whole := c.at(i - 1); {
	case whole.kind == number && c.tokens[i].breaks == 0:
		first, choices = i-1, []string{whole.text + " and " + name}
		if c.labelled(i - 1) { // "day 3 1/2 tablet"
			choices = append(choices, whole.text+": "+words)
		}
	case whole.kind == word && c.doubtfulFraction(i):
		first, choices = i-1, []string{whole.text + " and " + name, whole.text + " " + bare(name)}
	case unit.key == "times":
		choices = []string{a + " or " + b, a + " to " + b}
	case unit.doseUnit() && unitNames[unit.key] != "" && !unit.is("tab", "tabs", "tsp"):
		last, choices = i+3, append(c.bothAmounts(i), share(name, unit.unitName()))
	case !unit.is("of", "a", "an") && (b[0] == a[0]+1 || strings.HasSuffix(unit.key, "s")):
		choices = append(choices, a+" or "+b)
	}
	if remark := c.offer(first, last, "fraction", block, fractionRisk, choices...); !unit.unit() && unit.key != "of" && first == i {
		remark("If it is a date, spell out the month.")
	}
}
