package speech

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type tokenKind uint8

const (
	noToken tokenKind = iota // beyond either end of the text
	word                     // a run of letters
	number                   // a run of digits, with any points and commas between them
	symbol                   // any other single character
	markup                   // part of a list marker or a tag, which the checks pass over
)

type token struct {
	kind       tokenKind
	joined     bool   // nothing separates it from the token before
	breaks     uint8  // line breaks since the token before, counted up to 2
	text       string // as written
	key        string // in lower case, with any dash as "-"
	start, end int    // byte offsets
}

type tokens []token

// tokenise splits text for the gloss grammar, the wording checks and the spoken
// form. It looks past invisible characters, as a reader does.
func tokenise(text string) tokens {
	ts := make(tokens, 0, len(text)/4+1)
	joined, breaks := false, uint8(0)
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		t := token{kind: symbol, start: i, end: i + size}
		switch {
		case unicode.IsSpace(r):
			if breaksLine(r) && !strings.HasPrefix(text[i:], "\r\n") {
				breaks = min(breaks+1, 2)
			}
			i, joined = i+size, false
			continue
		case invisible(r):
			i += size
			continue
		case isDigit(text[i]):
			t.kind, t.end = number, numberEnd(text, i)
		case unicode.IsLetter(r) && inWord(r):
			t.kind, t.end = word, len(text)-len(strings.TrimLeftFunc(text[i:], inWord))
		}
		t.text = text[i:t.end]
		t.key = t.text
		if t.kind == word && !isASCII(t.text) {
			t.key = norm.NFKC.String(visible(t.text))
		}
		t.key = strings.ToLower(t.key)
		if isDash(r) {
			t.key = "-"
		}
		t.joined, t.breaks = joined, breaks
		joined, breaks = true, 0
		ts = append(ts, t)
		i = t.end
	}
	return ts
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z'
	}
	// º is typed for a degree sign, and ʼ for an apostrophe.
	return r != 'º' && r != 'ʼ' && (unicode.IsLetter(r) || unicode.IsMark(r) || invisible(r))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isApostrophe(r rune) bool { return strings.ContainsRune("'’‘ʼ´`", r) }

func breaksLine(r rune) bool {
	return '\n' <= r && r <= '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

// invisible is true of soft hyphens, zero-width spaces and the like.
func invisible(r rune) bool {
	return r >= 0xAD && (unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r))
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func numberEnd(text string, i int) int {
	for i < len(text) && (isDigit(text[i]) || (text[i] == '.' || text[i] == ',') && i+1 < len(text) && isDigit(text[i+1])) {
		i++
	}
	return i
}

// at returns the token at i, or the zero token beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// is reports whether t is one of keys.
func (t token) is(keys ...string) bool {
	for _, key := range keys {
		if t.key == key {
			return true
		}
	}
	return false
}

// match returns how many tokens from i spell phrase, whose keys are separated
// by spaces, or 0. A hyphen inside a compound counts as a space.
func (ts tokens) match(i int, phrase string) int {
	j := i
	for key := range strings.SplitSeq(phrase, " ") {
		if j > i && ts.hyphen(j) {
			j++
		}
		if j >= len(ts) || ts[j].key != key {
			return 0
		}
		j++
	}
	return j - i
}

// hyphen reports whether the token at i ties two words together.
func (ts tokens) hyphen(i int) bool {
	t, next := ts.at(i), ts.at(i+1)
	return t.key == "-" && t.joined && next.joined && next.kind == word && ts.at(i-1).kind == word
}

// scan is a text, and all or a run of its tokens.
type scan struct {
	text string
	tokens
}

// part is tokens first to last, cut off from their neighbours.
func (s scan) part(first, last int) scan { return scan{s.text, s.tokens[first : last+1]} }

// span is the text of tokens first to last, as written.
func (s scan) span(first, last int) string {
	return s.text[s.tokens[first].start:s.tokens[last].end]
}

// rest is the text after token i, up to and including token last.
func (s scan) rest(i, last int) string { return s.text[s.tokens[i].end:s.tokens[last].end] }

// gap is the white space before token i.
func (s scan) gap(i int) string {
	if i <= 0 || i >= len(s.tokens) {
		return ""
	}
	return s.text[s.tokens[i-1].end:s.tokens[i].start]
}

// tight reports whether the token at i touches both of its neighbours.
func (ts tokens) tight(i int) bool { return i > 0 && ts.at(i).joined && ts.at(i+1).joined }

// set is a list of keys.
type set map[string]bool

func setOf(keys string) set {
	s := set{}
	for key := range strings.FieldsSeq(keys) {
		s[key] = true
	}
	return s
}
