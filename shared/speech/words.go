package speech

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/unsay/unsay/shared/record"
)

// Words is an instruction as it stood at one moment. When State is withdrawn,
// Text is the withdrawal's own note, and may be empty.
type Words struct {
	Text  string
	State record.State
}

// Same reports whether w and o have the same state and the same words.
func (w Words) Same(o Words) bool {
	return w.State == o.State && SameWords(w.Text, o.Text)
}

// SameWords reports whether a and b differ only in Unicode composition, letter
// case, the style of quotes and dashes, the length of white space, invisible
// characters and a final full stop. Nothing else between the first and last word is ignored: "1-2" is not "12".
func SameWords(a, b string) bool {
	if a == b {
		return true
	}
	a, b = prepare(a), prepare(b)
	for a != "" && b != "" {
		var ra, rb rune
		ra, a = nextFolded(a)
		rb, b = nextFolded(b)
		if ra != rb {
			return false
		}
	}
	return a == b
}

// prepare does the folding that cannot be done a character at a time. ASCII,
// the usual case, needs no tables and no allocation.
func prepare(s string) string {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			// Decomposed first, because folding can change how marks compose.
			s = norm.NFC.String(cases.Fold().String(norm.NFD.String(visible(s))))
			break
		}
	}
	return strings.TrimSuffix(strings.TrimSpace(s), ".")
}

// visible drops invisible characters. One between digits stays, since a voice may
// split the number there.
func visible(s string) string {
	if !strings.ContainsFunc(s, invisible) {
		return s
	}
	kept := make([]byte, 0, len(s))
	for i, r := range s {
		next := i + utf8.RuneLen(r)
		if !invisible(r) {
			kept = utf8.AppendRune(kept, r)
		} else if len(kept) > 0 && isDigit(kept[len(kept)-1]) && next < len(s) && isDigit(s[next]) {
			kept = append(kept, "\u200b"...)
		}
	}
	return string(kept)
}

// nextFolded returns the first character of s in its plain form, and the rest.
func nextFolded(s string) (rune, string) {
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case 'A' <= r && r <= 'Z':
		r += 'a' - 'A'
	case unicode.IsSpace(r):
		return ' ', strings.TrimLeftFunc(s, unicode.IsSpace)
	case r < utf8.RuneSelf:
	case strings.ContainsRune("‘’‚‛ʼ", r):
		r = '\''
	case strings.ContainsRune("“”„‟«»", r):
		r = '"'
	case isDash(r):
		r = '-'
	default:
		// Full case folding swaps the two cases of Cherokee instead of merging them.
		if unicode.Is(unicode.Cherokee, r) {
			r = unicode.ToUpper(r)
		}
	}
	return r, s[size:]
}

func isDash(r rune) bool {
	const minusSign = '\u2212'
	return r == '-' || r == minusSign || r >= utf8.RuneSelf && unicode.Is(unicode.Pd, r)
}

// Reconfirms reports whether next, written at a time, only repeats prev, so that
// "who and when" stay those of the earlier revision. One that resolves a
// divergence never does: to the device that diverged, it is the change.
func Reconfirms(prev, next record.Claims, at time.Time) bool {
	return prev.Version > 0 && len(next.Resolves) == 0 && WordsAt(prev, at).Same(WordsAt(next, at))
}

// WordsAt returns what a revision says at a time.
func WordsAt(c record.Claims, at time.Time) Words { return Words{c.At(at).Text, c.StateAt(at)} }
