package speech

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Spoken returns a clinician's words as a voice should get them. Units, ranges,
// day names, telephone numbers and lists are written out. What has two readings
// is left as written, for [Check] to ask about. Plain words come back unchanged.
func Spoken(text string) string {
	text = plainCharacters(text)
	s := scan{text, tokenise(text)}
	if !s.laidOut() {
		return s.spell()
	}
	clauses := s.clauses(s.rows())
	leadIns := make([]string, len(clauses))
	var said []string
	for i, c := range clauses {
		var opening, leadIn string
		if c.label != "" {
			opening = c.label + ": "
			if c.marker == "1" {
				opening = itemNumber + " " + opening
			}
		}
		if c.parent >= 0 {
			leadIn = leadIns[c.parent]
		}
		if c.odd && leadIn != "" {
			leadIn = strings.TrimRight(leadIn, ": ") + ": "
		}
		if c.leadIn >= 0 {
			if c.leadIn > c.first {
				opening += s.part(c.first, c.leadIn-1).spell()
			}
			if opening != "" {
				said = append(said, strings.TrimSpace(opening))
			}
			leadIns[i] = s.under(leadIn, c.leadIn) + s.part(c.leadIn, c.last).asLeadIn()
			continue
		}
		words := opening + s.under(leadIn, c.first) + s.part(c.first, c.last).spell()
		switch {
		case i+1 == len(clauses) || s.punctuated(c.last):
		case clauses[i+1].parent == i:
			words += ":"
		case clauses[i+1].marker == "" && c.marker == "" && inUnmarkedList(clauses, i):
			words += "," // a full stop would cut the next item off from its "do not"
		default:
			words += "."
		}
		said = append(said, words)
	}
	for i := 1; i < len(said); i++ {
		if strings.HasSuffix(said[i-1], ".") { // before a small letter, a voice takes it for an abbreviation's
			said[i] = capitalise(said[i])
		}
	}
	return strings.Join(said, " ")
}

// laidOut reports whether s may have more to it than one plain line.
func (s scan) laidOut() bool {
	for i, t := range s.tokens {
		if t.breaks > 0 || t.kind == symbol && (i < 2 || strings.Contains(roundBullets, t.text)) {
			return true
		}
	}
	return s.at(0).text == "o"
}

func inUnmarkedList(clauses []clause, i int) bool {
	for ; i >= 0 && clauses[i].marker == ""; i-- {
		if clauses[i].unsure {
			return true
		}
	}
	return false
}

// asLeadIn is s as it is said before each item. "Do not" runs straight on, since a
// pause after it would leave an order.
func (s scan) asLeadIn() string {
	last := len(s.tokens) - 1
	for last > 0 && s.tokens[last].kind == symbol && s.tokens[last].is(":", "：", ".", "…", "?", "-", "*", "_") {
		last--
	}
	words := s.part(0, last).spell()
	if s.negation(last) && !s.tokens[last].is("ts", "donts") && (!s.tokens[last].is("avoid", "stop") || !s.at(last-1).is("to", "i")) {
		return words + " "
	}
	return words + ": "
}

// under is the lead-in for the item at i. It keeps two negations from cancelling out.
func (s scan) under(leadIn string, i int) string {
	if leadIn != "" && !strings.HasSuffix(leadIn, ": ") && (s.negation(i) || s.at(i).key == "do" && s.negation(i+1) || s.at(i).key == "don" && s.negation(i+2)) &&
		!s.at(i).is("stop", "avoid", "non") {
		return strings.TrimSuffix(leadIn, " ") + ": "
	}
	return leadIn
}

// plainCharacters replaces each character that has one certain, plainer spelling.
func plainCharacters(text string) string {
	if isASCII(text) {
		return text
	}
	var out strings.Builder
	for _, r := range norm.NFC.String(text) {
		switch {
		case r < 0xAA:
			out.WriteRune(r)
		case invisible(r):
		case r == '\uf06d':
			out.WriteRune('μ')
		case unicode.IsDigit(r):
			out.WriteRune('0' + digitValue(r))
		case unicode.IsLetter(r) && inWord(r), r >= 0x3380 && r <= 0x33DF, r == '℃', r == '℉', r == '％':
			out.WriteString(norm.NFKC.String(string(r)))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// digitValue relies on Unicode keeping each script's digits in a run from zero.
func digitValue(r rune) rune {
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return (r - zero) % 10
}
