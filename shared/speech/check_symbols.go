package speech

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// symbol checks the symbol at i, and returns the last token it used.
func (c *checker) symbol(i int) int {
	t, before, after := c.tokens[i], c.at(i-1), c.at(i+1)
	if last := c.tag(i); last > 0 {
		return last
	}
	if last := c.telephone(i); last >= 0 {
		return last
	}
	if meaning, last := c.comparison(i); meaning != "" {
		c.sign(i, last, meaning)
		return last
	}
	afterDose := c.dose(i-2) && !c.startsCompound(i-1)
	between := func(words ...string) {
		first, last := i, i
		if afterDose {
			first = i - 2
		} else if before.kind == number {
			first = i - 1
		}
		if c.dose(i + 1) {
			last = i + 2
		} else if after.kind == number {
			last = i + 1
		}
		for n, word := range words {
			words[n] = strings.TrimSpace(strings.TrimSpace(c.text[c.tokens[first].start:t.start]) + " " + word + " " + strings.TrimSpace(c.rest(i, last)))
		}
		c.offer(first, last, "symbol", warn, "Beside a number, “"+t.text+"” can be read as a digit or left unspoken.", words...)
	}
	if f, ok := fractions[t.key]; ok && c.doubtfulFraction(i) {
		name, apart := fractionName(f[0], f[1]), before.text+": "+t.text
		if before.kind == word {
			apart = before.text + " " + bare(name)
		}
		c.offer(i-1, i, "fraction", block, "It could be one amount or two.", before.text+" and "+name, apart)
	}
	switch t.key {
	case ".", ",", "·", "∙", "⋅", "•":
		c.point(i)
	case "@":
		if afterDose || after.kind == number {
			between("at")
		}
	case "&", "+":
		if t.key == "&" && after.joined && (after.is("lt", "gt", "le", "ge", "amp", "nbsp", "micro", "deg", "frac", "ndash") || after.key == "#" && c.at(i+2).kind == number) && c.closing(i, ";") > 0 {
			c.report(i, i+1, "character", block, "It is a web page’s code for a character, and would be spelled out.", "Type these words again.")
		} else if afterDose || before.kind == number && after.kind == number && (t.key == "&" || t.joined || !after.joined) {
			between("and")
		}
	case "/", "⁄", "∕":
		switch {
		case afterDose && after.kind == number && c.per(i):
			between("in")
		case afterDose && after.kind == number:
			between("in", "and")
		case t.key != "/" && (before.kind != number || after.kind != number):
			c.silent(i, i)
		}
		return c.choice(i)
	case "-":
		if f, ok := fractions[after.key]; ok && before.kind == number && !c.labelled(i-1) && c.dash(i) != chainDash {
			c.offer(i-1, i+1, "fraction", block, "It could be one amount or a range.", before.text+" and "+fractionName(f[0], f[1]), after.text+" to "+before.text)
		} else if !c.doubtfulDash(i) && afterDose && c.dose(i+1) && after.breaks == 0 && c.isRange(i) {
			between("to")
		}
	case "#":
		if before.quantity() && t.breaks == 0 && (t.joined || !after.joined || after.kind == symbol) && !c.mentions("press", "keypad") {
			c.offer(i-1, i, "symbol", warn, "It is spoken as “hash”.", before.text+" "+plural(before.text, "pound"))
		} else if before.kind == word && t.breaks == 0 && after.kind == word && !before.is("press", "the") {
			c.offer(i, i, "symbol", warn, "It is spoken as “hash”.", "fracture", "number")
		}
	case "^", "~":
		if t.key == "^" || !c.isRange(i) && (!after.quantity() || before.quantity()) {
			c.silent(i, c.runOf(i))
		}
	case "?":
		if after.joined && after.kind != symbol && (!t.joined || before.kind == number) && (after.kind == number || after.unit()) {
			c.silent(i, i) // all that is left of a µ or a ≤
		}
	case `"`, "”", "'", "’":
		if before.quantity() && before.kind != word && t.joined && !after.is("s") && (after.kind == number && after.joined || !c.opened(i)) {
			c.silent(i, c.runOf(i)) // inches, feet or minutes
		}
	default:
		if before.kind == number && after.kind == number && c.tight(i) && strings.Contains("*;_|!`®™"+pauses, t.text) && !t.is("（", "）") {
			c.silent(i, i)
		}
	}
	return i
}

// opened reports whether a quotation may be open at the token i.
func (c *checker) opened(i int) bool {
	for j := i - 1; j >= 0; j-- {
		if t := c.tokens[j]; t.is("“", "‘", `"`, "'") && (!t.joined || c.at(j-1).kind == symbol) {
			return true
		}
	}
	return false
}

// silent blocks a common sign in a place where it carries meaning.
func (c *checker) silent(first, last int) {
	t := c.tokens[first]
	r, _ := utf8.DecodeRuneInString(t.text)
	risk := fmt.Sprintf("%U, at character %d, may be skipped by a voice, which would change the meaning.", r, utf8.RuneCountInString(c.text[:t.start])+1)
	if t.joined {
		first--
	}
	c.report(first, last, "character", block, risk, "Say it in words, or delete it.")
}

// point reports a point, or what stands for one, with no digit before it or raised: ".5", ",5", "2·5".
func (c *checker) point(i int) {
	t, n, before := c.tokens[i], c.at(i+1), c.at(i-1)
	if n.kind != number {
		return
	}
	unit := c.unitOf(i + 1)
	last, raised := cmp.Or(unit, i+1), !t.is(".", ",")
	switch {
	case raised && before.kind == number && (t.joined || n.joined):
		c.offer(i-1, last, "raised_point", block, "A raised point is silent, so the listener hears two numbers.", before.text+"."+c.span(i+1, last))
		return
	case !n.joined && t.key == "." && unit > 0 && before.kind == number && n.breaks == 0 && len(n.text) == 1 && (!t.joined || c.at(i-2).is("take", "give", "inject")):
		c.offer(i-1, last, "raised_point", block, "The space makes two numbers of one.", before.text+"."+c.span(i+1, last))
		return
	case !n.joined:
		return
	case t.key == "," && (t.joined && (unit == 0 || len(n.text) > 2 || before.kind != word || before.doseUnit()) || before.kind == number && unit == 0):
		return // a list with no spaces
	case !raised && unit == 0 && t.joined && (before.kind == word || before.is(".", ")")):
		return // after a word or another point, the dot may end a sentence
	}
	const risk = "If the point is missed, the amount is ten times too much or more."
	amount := "0." + c.span(i+1, last)
	if before.kind == number && !t.joined && !c.labelled(i-1) && t.breaks == 0 {
		c.offer(i-1, last, "leading_point", block, risk, before.text+"."+c.span(i+1, last), before.text+" times "+amount)
		return
	}
	if t.joined && before.key == "o" {
		c.offer(i-1, last, "digit", block, letterForDigit, amount)
		return
	}
	choices := []string{amount}
	if t.key != "." || t.joined && before.kind == word { // it may be a bullet, or end a sentence
		choices = append(choices, c.span(i+1, last))
	}
	remark := c.offer(i, last, "leading_point", block, risk, choices...)
	if unit == i+2 && !strings.HasSuffix(n.text, "0") && smallerUnits[c.tokens[unit].unitName()] != "" {
		remark("With the point, it is " + amount + ".")
	}
}

// comparison returns what the sign at i means, and its last token.
func (ts tokens) comparison(i int) (meaning string, last int) {
	t, next := ts[i], ts.at(i+1)
	less := t.is("<", "＜")
	switch {
	case t.is("-", "=") && next.joined && ts.at(ts.runOf(i)+1).key == ">" && t.key == "-":
		return "to", ts.runOf(i) + 1 // an arrow
	case t.is("≤", "⩽"), less && next.key == "=", t.key == "=" && next.key == "<":
		meaning = "at most"
	case t.is("≥", "⩾"), t.is(">", "＞") && next.key == "=":
		meaning = "at least"
	case less:
		return "less than", i
	case t.is(">", "＞"):
		return "more than", i
	default:
		return "", i
	}
	if t.is("≤", "⩽", "≥", "⩾") {
		return meaning, i
	}
	return meaning, i + 1
}

// sign reports a comparison or an arrow, in tokens first to end.
func (c *checker) sign(first, end int, meaning string) {
	const risk = "Speech engines can drop the sign, so a limit is heard as a target."
	last := end + 1
	if c.at(last).is(".", "-") && c.at(last+1).joined {
		last++
	}
	switch {
	case !c.at(last).quantity():
		c.report(first, end, "comparison", block, risk, "Say it in words, or delete it.")
	case meaning == "to" || c.at(first-1).key == "=":
		c.offer(first, last, "comparison", block, risk, "to "+c.span(end+1, last), "then "+c.span(end+1, last))
	default:
		c.offer(first, last, "comparison", block, risk, meaning+" "+c.span(end+1, last))
	}
}
