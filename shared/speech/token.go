package speech

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	noToken tokenKind = iota // beyond either end of the text
	word                     // a run of letters
	number                   // a run of digits, with any points and commas between them
	symbol                   // any other single character
)

type token struct {
	kind       tokenKind
	joined     bool   // nothing separates it from the token before
	text       string // as written
	key        string // in lower case, with any dash as "-"
	start, end int    // byte offsets
}

type tokens []token

// tokenise splits text for the gloss grammar and the wording checks. Invisible
// characters separate tokens as white space does.
func tokenise(text string) tokens {
	ts := make(tokens, 0, len(text)/4+1)
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		t := token{kind: symbol, start: i, end: i + size}
		switch {
		case unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r):
			i += size
			continue
		case isDigit(text[i]):
			t.kind, t.end = number, numberEnd(text, i)
		case unicode.IsLetter(r):
			t.kind, t.end = word, len(text)-len(strings.TrimLeftFunc(text[i:], inWord))
		}
		t.text = text[i:t.end]
		t.key = strings.ToLower(t.text)
		if isDash(r) {
			t.key = "-"
		}
		t.joined = len(ts) > 0 && ts[len(ts)-1].end == i
		ts = append(ts, t)
		i = t.end
	}
	return ts
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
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
