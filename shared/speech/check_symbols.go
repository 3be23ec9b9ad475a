package speech

import (
	"cmp"
	"strings"
)

// symbol checks the symbol at i.
func (c *checker) symbol(i int) {
	t, before, after := c.tokens[i], c.at(i-1), c.at(i+1)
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
		c.report(first, last, "symbol", warn, "Beside a number, “"+t.text+"” can be read as a digit or left unspoken.",
			"Replace “"+t.text+"” with “"+strings.Join(words, "” or “")+"”.")
	}
	switch t.key {
	case ".":
		c.nakedPoint(i)
	case "<", "＜":
		c.comparison(i, "less than", "at most")
	case ">", "＞":
		c.comparison(i, "more than", "at least")
	case "≤", "⩽":
		c.comparison(i, "at most", "at most")
	case "≥", "⩾":
		c.comparison(i, "at least", "at least")
	case "@":
		if afterDose || after.kind == number {
			between("at")
		}
	case "&", "+":
		if afterDose || before.kind == number && after.kind == number && (t.key == "&" || t.joined || !after.joined) {
			between("and")
		}
	case "/":
		if afterDose && after.kind == number {
			between("in", "and")
		}
	case "-":
		if afterDose && c.dose(i+1) && !strings.Contains(c.span(i-1, i+1), "\n") {
			between("to")
		}
	}
}

// nakedPoint reports ".5 mg". After a word or another point the dot may end a
// sentence, so there it counts only before a dose.
func (c *checker) nakedPoint(i int) {
	n, before := c.at(i+1), c.at(i-1)
	if n.kind != number || !n.joined {
		return
	}
	unit := c.unitOf(i + 1)
	if unit == 0 && c.tokens[i].joined && (before.kind == word || before.is(".", ")")) {
		return
	}
	last := cmp.Or(unit, i+1)
	fix := write("0" + c.span(i, last))
	if c.tokens[i].joined && before.kind == word {
		fix += " If the point ends a sentence, put a space after it."
	}
	c.report(i, last, "leading_point", block, "If the point is missed, the amount is ten times too much or more.", fix)
}

// comparison reports a sign before a number; orEqual is its meaning before "=".
func (c *checker) comparison(i int, meaning, orEqual string) {
	first, n := i, i+1
	if c.at(n).key == "=" {
		meaning, n = orEqual, n+1
	} else if c.at(i-1).is("-", "=") && c.tokens[i].joined && c.tokens[i].key == ">" {
		meaning, first = "to", i-1 // an arrow
	}
	last := n
	if c.at(n).is(".", "-") && c.at(n+1).joined {
		last++
	}
	if c.at(last).quantity() {
		c.report(first, last, "comparison", block, "Speech engines can drop the sign, so a limit is heard as a target.", write(meaning+" "+c.span(n, last)))
	}
}
