package speech

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// row is a line of a text, or an item that starts within one.
type row struct {
	start, first, last int    // tokens: the marker's first, then the first and last after it
	marker             string // the kind: a bullet, "1" or "a"; empty for no list item
	label              string // an item's own number or letter
	indent             int
}

const (
	roundBullets = "•◦▪▫■●○‣⁃∙"
	wordBullets  = "\uf0b7\uf0a7" // from Word's symbol fonts, which no screen has
)

// rows splits s at line breaks and at bullets, and finds the list markers.
func (s scan) rows() (rows []row) {
	for i, t := range s.tokens {
		inline := t.kind == symbol && !t.joined && !s.at(i+1).joined && strings.Contains(roundBullets, t.text)
		if i > 0 && t.breaks == 0 && !inline {
			rows[len(rows)-1].last = i
			continue
		}
		r := row{start: i, first: i, last: i}
		if i == 0 || t.breaks > 0 {
			before := s.text[:t.start]
			r.indent = utf8.RuneCountInString(before[len(strings.TrimRightFunc(before, func(r rune) bool { return unicode.IsSpace(r) && !breaksLine(r) })):])
		} else if previous := rows[len(rows)-1]; s.tokens[previous.start].text == t.text {
			r.indent = previous.indent
		}
		rows = append(rows, r)
	}
	for i := range rows {
		s.findMarker(rows, i)
	}
	// "5." opens an item only in a sequence. Alone, it may end a wrapped sentence.
	labels := set{}
	for _, r := range rows {
		if r.label != "" {
			labels[strings.ToLower(r.label)] = true
		}
	}
	for i, r := range rows {
		label := strings.ToLower(r.label)
		if label != "" && !labels[step(label, 1)] && !labels[step(label, -1)] && (label != "1" || i > 0 && !s.punctuated(r.start-1)) {
			rows[i].first, rows[i].marker, rows[i].label = r.start, "", ""
		}
	}
	return rows
}

var romans = strings.Fields("i ii iii iv v vi vii viii")

// step returns the label that comes by places after this one.
func step(label string, by int) string {
	if n, err := strconv.Atoi(label); err == nil {
		return strconv.Itoa(n + by)
	}
	if i := slices.Index(romans, label); i >= 0 && i+by >= 0 && i+by < len(romans) {
		return romans[i+by]
	}
	return string(rune(int(label[0]) + by))
}

func (s scan) findMarker(rows []row, i int) {
	r := &rows[i]
	t, next := s.tokens[r.start], s.at(r.start+1)
	if r.start == r.last {
		return
	}
	if t.kind == symbol && (t.is("-", "*", "·") || strings.Contains(roundBullets+wordBullets, t.text)) ||
		t.text == "o" && (strings.Contains(s.gap(r.start+1), "\t") || len(s.gap(r.start+1)) > 1) {
		// Touching a number, it may be a minus or a raised point, unless its neighbours are items too.
		alike := func(j int) bool { return j >= 0 && j < len(rows) && s.tokens[rows[j].start].text == t.text }
		listed := !t.is("·", "∙") && (alike(i-1) || alike(i+1))
		if !next.joined || t.key != "*" && (next.kind == word && len(rows) > 1 || next.quantity() && listed && (t.key != "-" || !s.mayBeNegative(r.start+1))) {
			r.first, r.marker = r.start+1, t.key
		}
		return
	}
	j := r.start
	if t.key == "(" {
		j++
	}
	label, after := s.at(j), s.at(j+2)
	if j+2 > r.last || !s.at(j+1).joined || !s.at(j+1).is(".", ")") || after.joined && s.at(j+1).key == "." && (label.kind != number || after.kind != word) {
		return
	}
	switch {
	case label.kind == number && len(label.text) <= 2:
		r.first, r.marker, r.label = j+2, "1", label.text
	case label.kind == word && (len(label.key) == 1 || slices.Contains(romans, label.key)):
		r.first, r.marker, r.label = j+2, "a", label.text
	}
}

// lastSaid steps back from i over closing quotes, brackets and emphasis.
func (ts tokens) lastSaid(i int) int {
	for i > 0 && ts.at(i).is(")", "]", `"`, "”", "’", "'", "»", "*", "_", "」", "）") {
		i--
	}
	return i
}

// punctuated reports whether a voice pauses after the token at i.
func (ts tokens) punctuated(i int) bool {
	t := ts.at(ts.lastSaid(i))
	return t.kind == symbol && strings.Contains(".,;:!?…。、，；：！？،؛؟।", t.text)
}

var shortened = setOf("dr mr mrs ms prof st sr approx etc vs no tel ext max min incl vit esp excl pot sod mon tue tues wed thu thur thurs fri")

// endsSentence reports whether a sentence certainly ends with the token at i.
func (ts tokens) endsSentence(i int) bool {
	stop, next := ts.lastSaid(i), ts.at(i+1)
	if !ts.at(stop).is(".", "!", "?") || next.joined {
		return false
	}
	first, _ := utf8.DecodeRuneInString(next.text)
	before := ts.at(stop - 1)
	initial := before.kind == word && len(before.key) == 1 && !ts.at(stop-2).is("°", "º") && ts.at(stop-2).kind != number && !ts.negation(stop-1) &&
		(before.key != "m" || next.kind != word) // "a.m."
	return next.breaks > 0 || !unicode.IsLower(first) && (ts.at(stop).key != "." || !shortened[before.key] && !initial)
}

var negations = setOf("no not never none nothing nor neither cannot without non nil avoid stop dont donts cant mustnt shouldnt")

// negation reports whether the token at i is a negation, or the end of one: "don’t".
func (ts tokens) negation(i int) bool {
	t := ts.at(i)
	return negations[t.key] || t.is("t", "ts") && ts.tight(i-1) && strings.ContainsFunc(ts.at(i-1).text, isApostrophe) && strings.HasSuffix(ts.at(i-2).key, "n")
}

var forbidding = setOf(`avoided avoiding stopped stopping forbidden prohibited banned unsafe dangerous harmful restricted restrictions
	contraindicated refrain withhold hold omit skip pause discontinue discontinued cease except exclude away clear quit`)

// forbids reports whether s may turn what follows it into its opposite.
func (s scan) forbids() bool {
	for i, t := range s.tokens {
		if s.negation(i) || forbidding[t.key] || t.is("cut", "leave", "miss", "give", "keep", "stay") && s.at(i+1).is("out", "up", "off") {
			return true
		}
	}
	return false
}

// pointsAhead reports whether s speaks of a list to come.
func (s scan) pointsAhead() bool {
	for i, t := range s.tokens {
		ends := s.at(i+1).kind != word || s.at(i+1).is("things", "activities", "movements")
		if t.is("following", "follows", "below", "these") && ends && s.at(i+1).kind != number {
			return true
		}
	}
	return false
}

var unfinished = setOf("a an the of to and or nor with without for from than your not never cannot every each at by if until unless take avoid non -")

// wraps reports whether the break before the token at i is likelier a hard wrap
// than the end of an item. The author has been asked; this is for one who did not say.
func (s scan) wraps(i int) bool {
	before, after := s.at(i-1), s.tokens[i]
	first, _ := utf8.DecodeRuneInString(after.text)
	switch {
	case s.at(i-2).is(":", "-", "?", "=") && (s.negation(i-1) || before.quantity()) && !after.unit(): // a form's answer
		return false
	case unfinished[before.key] || s.negation(i-1) && !before.is("no", "none", "nothing", "nil", "stop"):
		return true
	}
	return unicode.IsLower(first) && after.breaks < 2
}

// maxLeadIn is the most bytes that are said again before each item.
const maxLeadIn = 300

// clause is a row, with those that wrap on from it.
type clause struct {
	row
	parent int  // the clause that it is an item of, or -1
	leadIn int  // the token from which it is said before each of its items, or -1
	unsure bool // it forbids, and where its items end cannot be told
	odd    bool // it is an item that may not be meant to be forbidden
}

// clauses works out which items stand under a lead-in that forbids them.
func (s scan) clauses(rows []row) (all []clause) {
	for i, r := range rows {
		if i > 0 && r.marker == "" && (!s.punctuated(r.start-1) && s.wraps(r.start) || s.at(r.start-1).key == "," ||
			all[len(all)-1].marker != "" && r.indent > all[len(all)-1].indent && s.punctuated(r.start-1) && s.at(r.last).key != ":") {
			all[len(all)-1].last = r.last
		} else {
			all = append(all, clause{row: r, parent: -1, leadIn: -1})
		}
	}
	for i := 1; i < len(all); i++ {
		c := &all[i]
		if c.marker == "" {
			continue
		}
		// An item is the sibling of the nearest one like it, or else belongs to the clause before.
		c.parent = i - 1
		for j := i - 1; j >= 0 && all[j].marker != ""; j = all[j].parent {
			if all[j].marker == c.marker && all[j].indent >= c.indent && (all[j].indent == c.indent || all[j].parent < 0 || all[all[j].parent].marker == "") {
				c.parent = all[j].parent
				break
			}
		}
	}
	for i := range all {
		s.findLeadIn(all, i)
	}
	return all
}

func (s scan) findLeadIn(all []clause, i int) {
	c := &all[i]
	if i+1 == len(all) {
		return
	}
	from, next := c.first, all[i+1]
	inherits := c.parent >= 0 && all[c.parent].leadIn >= 0
	for j := c.first; j < c.last && !inherits; j++ {
		if s.endsSentence(j) {
			from = j + 1
		}
	}
	lead, end := s.part(from, c.last), s.at(s.lastSaid(c.last))
	opens := end.is(":", "：", "…", "?") || end.key == "." && (s.at(c.last-1).key == "." || lead.pointsAhead())
	switch {
	case !inherits && !lead.forbids():
	case next.parent != i:
		// With no markers, or the same as its own, nothing shows where the list ends.
		several := i+2 < len(all) && (c.marker != "" || s.at(all[i+2].start).breaks < 2 || s.at(next.start).breaks == 2)
		for j := next.first + 1; j <= next.last; j++ {
			several = several || s.tokens[j].breaks > 0 && !unfinished[s.at(j-1).key] && !s.punctuated(j-1)
		}
		c.unsure = end.key != "?" && opens && several
	case inherits || opens || !s.punctuated(c.last):
		c.unsure = len(s.span(from, c.last)) > maxLeadIn || !s.plainList(all, i)
		if len(s.span(from, c.last)) <= maxLeadIn && depth(all, i) < 4 {
			c.leadIn = from
		}
		for j := i + 1; j < len(all) && all[j].marker != ""; j++ {
			if item := &all[j]; item.parent == i {
				var own bool
				if item.odd, own = s.part(item.first, item.last).clashes(lead); own && j > i+1 {
					item.parent = -1
				}
			}
		}
	}
}

// clashes reports whether the item s may be an instruction of its own, which the
// lead-in would reverse, and whether it can be nothing else.
func (s scan) clashes(lead scan) (may, must bool) {
	end := len(lead.tokens) - 1
	for end > 0 && lead.tokens[end].kind == symbol {
		end--
	}
	for i := end - 1; i >= 0; i-- { // only its last clause governs the items
		if lead.tokens[i].key == "," && lead.part(i+1, end).forbids() || lead.tokens[i].is("stop", "avoid") && lead.at(0).is("if", "when") {
			lead, end = lead.part(i, end), end-i
			break
		}
	}
	if lead.at(0).is("if", "when", "to", "unless", "for") || s.at(1).key == "not" || s.at(0).kind != word {
		return false, false
	}
	first, conditions := s.at(0), lead.mentions("if", "when", "unless")
	wantsVerb := lead.at(end).is("not", "never", "t", "ts", "dont", "donts", "to", "you", "cannot")
	must = first.is("but", "instead", "always", "please") || first.key == "do" && orders[s.at(1).key] ||
		!wantsVerb && (first.is("continue", "restart", "resume") || !conditions && s.goesOn()) ||
		!conditions && first.key == "you" && s.at(1).is("may", "can", "should", "must") && !s.negation(2) && !s.negation(3)
	switch {
	case must || conditions && wantsVerb:
		return must, must
	case !conditions && s.mentions("fine", "ok", "okay", "allowed", "safe", "instead", "encouraged", "still", "usual", "normal", "normally", "continues", "unchanged") && !s.mentions("than", "until"):
		return true, false
	case !wantsVerb && !conditions && s.mentions("continue", "restart", "resume", "keep", "start"):
		return true, false
	case wantsVerb:
		return first.is("do", "continue", "keep", "carry", "avoid", "remember", "make", "call", "ring", "phone", "tell", "ask", "seek", "you") ||
			s.mentions("every", "daily", "regularly", "plenty", "gently") && !s.mentions("than"), false
	}
	return orders[first.key] && !first.is("stop", "avoid") && s.at(1).kind == word && s.at(1).key != "driving", false
}

// goesOn reports whether the item s says to start something or to keep it up: "Keep taking it", "Warfarin: continue".
func (s scan) goesOn() bool {
	last := len(s.tokens) - 1
	for last > 0 && s.tokens[last].kind == symbol {
		last--
	}
	return s.at(0).is("start", "begin", "switch") || s.at(0).is("keep", "carry") && (s.at(1).key == "on" || strings.HasSuffix(s.at(1).key, "ing")) ||
		s.at(last).is("continue", "continues", "unchanged") && !s.forbids()
}

func depth(all []clause, i int) (n int) {
	for ; all[i].parent >= 0; i = all[i].parent {
		n++
	}
	return n
}

// plainList reports whether the items of clause i end where they seem to. One that
// is set apart, by a blank line or another marker, is no longer counted among them.
func (s scan) plainList(all []clause, i int) bool {
	plain, spacing, end := true, uint8(0), i+2
	for ; end < len(all) && all[end].parent >= i; end++ {
		c, breaks := &all[end], s.tokens[all[end].start].breaks
		if c.parent == i && spacing == 0 {
			spacing = breaks
		}
		above := all[end-1]
		stray := c.parent == end-1 && c.indent <= above.indent && c.marker != "o" && s.at(above.last).key != ":"
		if c.parent == i && (!plain || breaks > spacing) || stray {
			c.parent, plain = -1, false
		}
	}
	// A sentence between items may be a remark on one, or the start of something else.
	interrupted := end+1 < len(all) && all[end+1].parent == end && s.at(all[end].last).key == "." && s.tokens[all[end].start].breaks < 2
	return plain && !interrupted
}
