package speech

import (
	"slices"
	"strings"
)

var (
	tags = setOf("a b i u p br hr em strong span div ul ol li sub sup h1 h2 h3 h img script style svg iframe table tr td body html font break")

	// fields are words that ask for a value.
	fields = setOf(`dose dosage amount number quantity strength frequency duration date day days time name drug medicine medication side limb
		phone telephone value weight target insert enter specify fill add choose select confirm check write state missing blank here xx tbc tbd`)

	// prompts are what forms and templates leave in a field that is empty.
	prompts = []string{"click or tap here to enter", "click or tap to enter", "click here to enter", "choose an item", "enter text here", "insert dose", "insert date", "insert name"}
)

// tag returns the last token of an HTML tag that opens at i, or 0.
func (ts tokens) tag(i int) int {
	if ts[i].key != "<" {
		return 0
	}
	name := i + 1
	if ts.at(name).key == "/" {
		name++
	}
	if !ts.at(name).joined || !tags[ts.at(name).key] || ts.at(name+1).kind == word && ts.at(name+2).key != "=" {
		return 0
	}
	return max(ts.closing(name, ">"), 0)
}

// closing finds a bracket's other half, or returns -1.
func (ts tokens) closing(i int, bracket string) int {
	const farthest = 200
	for j := i + 1; j < min(len(ts), i+farthest); j++ {
		if ts[j].key == bracket {
			return ts.runOf(j)
		}
	}
	return -1
}

// blank returns the last token of an unfilled blank that starts at i, or -1.
func (s scan) blank(i int) int {
	t, before := s.tokens[i], s.at(i-1)
	if t.kind == word {
		return s.blankWord(i)
	}
	if t.kind != symbol || t.joined && before.key == t.key {
		return -1
	}
	last := s.runOf(i)
	run, after := last-i+1, s.at(last+1)
	// Where an amount belongs, any filler is a blank: "Take ... mg".
	forAmount := after.unit() && !before.quantity() && after.breaks == 0 && (unitNames[after.key] != "" || strings.HasSuffix(after.key, "s"))
	switch t.key {
	case "_":
		if emphasis := t.joined && before.kind != noToken || after.joined && after.kind != symbol; run > 2 || !emphasis || forAmount && (run > 1 || !t.joined) || run == 2 && after.slash() {
			return last
		}
	case "*":
		if run > 2 && (!t.joined || before.kind == symbol && !before.is(".", "!")) && (!after.joined || after.kind == symbol || forAmount) || forAmount && !t.joined && !after.joined {
			return last
		}
	case ".", "…":
		if run > 3 && t.key == "." && (run > 4 || !t.joined) || run > 1 && t.key == "…" || forAmount && (run > 1 || t.key == "…") {
			return last
		}
	case "?":
		if !t.joined && (run > 1 || forAmount && !after.joined) {
			return last
		}
	case "-", "#":
		if run > 1 && forAmount || t.key == "#" && forAmount && !t.joined {
			return last
		}
	case "[":
		// A bracket that opens with a figure has been filled in.
		if end := s.closing(i, "]"); end > 0 && (after.kind != number && !after.is("see", "sic") || s.part(i, end).mentions("_", "/", "?", "|")) {
			return end
		}
	case "{":
		return s.closing(i, "}")
	case "<":
		if end := s.closing(i, ">"); end > 0 && end < i+10 && s.tag(i) == 0 && after.kind == word && (after.joined || run > 1) && !after.quantity() &&
			!after.is("s", "del", "strike") && !s.part(i, end).mentions("@", ":") {
			return end
		}
	case "(", "«":
		end := s.closing(i, map[string]string{"(": ")", "«": "»"}[t.key])
		if end == i+1 && !t.joined || end > 0 && end < i+7 && (after.is("insert", "enter", "specify") && s.at(i+2).is("dose", "date", "name", "number", "amount", "time", "here", ")") ||
			after.is("dose", "amount", "number") && s.at(end+1).unit()) {
			return end
		}
	case "@":
		if after.joined && !t.joined && after.kind == word && isCapitals(after.text) && s.at(i+2).key == "@" {
			return i + 2
		}
	}
	return -1
}

func (s scan) blankWord(i int) int {
	t, before, after := s.tokens[i], s.at(i-1), s.at(i+1)
	switch t.key[0] {
	case 'x':
		if strings.Trim(t.key, "x") == "" && (after.unit() && !before.quantity() && after.key != "day" && after.key != "week" || len(t.key) > 1 && (isCapitals(t.text) || after.slash())) ||
			strings.HasPrefix(t.key, "xx") && unitNames[strings.TrimLeft(t.key, "x")] != "" {
			return i
		}
	case 't':
		if t.is("tbc", "tbd", "tba") && after.unit() {
			return i
		}
	case 'd':
		if t.key == "dd" && after.slash() && s.at(i+2).key == "mm" {
			return i + 2
		}
	case 'm':
		if t.is("mg", "ml", "mcg") && before.is("take", "give", "inject") && !after.quantity() &&
			t.text != "Mg" && (t.text != "MG" || isCapitals(before.text)) { // magnesium, myasthenia gravis
			return i
		} else if t.key == "mm" && after.slash() && s.at(i+2).key == "dd" {
			return i + 2
		}
	case 'c', 'e', 'i':
		for _, prompt := range prompts {
			if n := s.match(i, prompt); n > 0 {
				return i + n - 1
			}
		}
	}
	return -1
}

// unfilled reports the blank in tokens first to last. Brackets that ask for nothing
// may be markup or a label, which an author can accept.
func (c *checker) unfilled(first, last int) {
	asks := c.at(last+1).unit() || !slices.ContainsFunc(c.tokens[first:last], func(t token) bool { return t.kind == word }) ||
		slices.ContainsFunc(c.tokens[first:last], func(t token) bool { return fields[t.key] || t.is("_", "/", "?") })
	label := first == 0 && last+1 < len(c.tokens) && !c.punctuated(last+1)
	if c.tokens[first].is("[", "{") && !asks && (label || c.runOf(first) > first) {
		c.report(first, last, "brackets", block, "It may be a blank or a code, and its brackets are not heard.", c.blankFix(first))
		return
	}
	c.report(first, last, RuleBlank, block, "It looks like a blank that nobody has filled in, and a voice would skip it.", c.blankFix(first))
}

func (c *checker) blankFix(i int) string {
	if c.tokens[i].is("[", "{", "<") {
		return "Fill it in and remove the brackets, or delete it. For an aside, use round brackets."
	}
	return "Fill it in, or delete it."
}

// alternatives are words of which a template offers several, for its user to pick one.
var alternatives = func() map[string]int {
	groups := map[string]int{}
	for i, group := range []string{
		"non partial full touch toe bearing weightbearing limited unrestricted nwb pwb fwb wbat ttwb", "left right both l r", "yes no y n",
		"may can cannot must should do not don", "with without", "before after", "start stop continue restart hold take",
		"once twice", "increase decrease reduce", "days weeks months", "daily weekly monthly",
	} {
		for key := range strings.FieldsSeq(group) {
			groups[key] = i + 1
		}
	}
	return groups
}()

// choice reports a slash at i between alternatives: "left / right leg".
func (c *checker) choice(i int) (last int) {
	chosen := func(i int) bool {
		group := alternatives[c.at(i-1).key]
		return c.at(i).slash() && group > 0 && group == alternatives[c.at(i+1).key]
	}
	if !chosen(i) {
		return i
	}
	for last = i + 1; chosen(last + 1); {
		last += 2
	}
	c.report(i-1, last, "choice", warn, "It looks like a choice that nobody has made, and every option would be spoken.", "Keep the one that applies. If all do, join them with a word.")
	return last
}
