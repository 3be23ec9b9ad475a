package care

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// terms are a text's words and numbers, without case, accents or punctuation: "10mg" is two.
type terms []string

var (
	thousands = regexp.MustCompile(`^\d{1,3}(,\d{3})+$`)
	// These have no accent that Unicode can take off.
	plainLetters = map[rune]string{'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ı': "i", 'ς': "σ"}
)

func termsOf(text string) (all terms) {
	var term []byte
	end := func() {
		word := strings.TrimRight(string(term), ".,")
		if strings.Contains(word, ",") && thousands.MatchString(word) {
			word = strings.ReplaceAll(word, ",", "")
		}
		if term = term[:0]; word != "" {
			all = append(all, word)
		}
	}
	for _, r := range strings.ToLower(norm.NFKD.String(text)) {
		digit, inNumber := r >= '0' && r <= '9', len(term) > 0 && isNumber(term)
		switch {
		case r == '\'', r > unicode.MaxASCII && (r == '’' || unicode.In(r, unicode.Mn, unicode.Cf)):
		case inNumber && (r == '.' || r == ','):
			term = append(term, byte(r))
		case !digit && !unicode.IsLetter(r):
			end()
		default:
			if digit != inNumber {
				end()
			}
			if r > unicode.MaxASCII && plainLetters[r] != "" {
				term = append(term, plainLetters[r]...)
			} else {
				term = append(term, string(r)...)
			}
		}
	}
	end()
	return all
}

func isNumber[T string | []byte](term T) bool { return term[0] >= '0' && term[0] <= '9' }

// in reports whether a text has each term, in any order, or all of them with other spacing.
func (q terms) in(text terms) bool {
	return !slices.ContainsFunc(q, func(term string) bool { return !text.has(term) }) ||
		len(q) > 1 && !slices.ContainsFunc(q, isNumber) && text.has(strings.Join(q, ""))
}

// has finds "statin" in "atorvastatin" and "cocodamol" in "co-codamol", but never 5 in 25 or 2.5,
// nor the D of a vitamin in "daily".
func (t terms) has(term string) bool {
	if isNumber(term) || len(term) <= 2 {
		return slices.Contains(t, term)
	}
	for i, word := range t {
		if strings.Contains(word, term) {
			return true
		}
		rest := term
		for ; i < len(t) && rest != "" && strings.HasPrefix(rest, t[i]); i++ {
			rest = rest[len(t[i]):]
		}
		if rest == "" {
			return true
		}
	}
	return false
}
