package speech

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// TopicName is a topic's id as it is spoken: "weight_bearing" is "weight bearing".
func TopicName(id string) string {
	if n := len(id); n > 1 && id[n-1] == '-' && n-strings.LastIndexByte(id, '_') <= 4 { // "k-", "blood_rh-"
		id += "minus"
	}
	return strings.Join(strings.FieldsFunc(id, func(r rune) bool { return r == '_' || r == '-' }), " ")
}

// Name is what a listener hears a topic called: its title, if it has one.
func Name(id, title string) string {
	if title != "" {
		return title
	}
	return TopicName(id)
}

// SameTopic reports whether two ids, titles or typed names spell one name. Case,
// accents, spaces, punctuation and "and" make no difference.
func SameTopic(a, b string) bool {
	key := topicKey(a)
	return key != "" && key == topicKey(b)
}

// topicKey runs the words together, but not two numbers: 2.5 is not 25.
func topicKey(name string) (key string) {
	for _, word := range topicWords(name) {
		if key != "" && isDigit(key[len(key)-1]) && isDigit(word[0]) {
			key += " "
		}
		key += word
	}
	return key
}

// SimilarTopic reports whether one name may have been meant for the other: it is
// the same, has all of the other's words ("wound" and "wound care"), or is a slip
// of one letter away.
func SimilarTopic(a, b string) bool {
	few, many := topicWords(a), topicWords(b)
	if len(few) > len(many) {
		few, many = many, few
	}
	lacks := func(word string) bool {
		return !slices.ContainsFunc(many, func(other string) bool { return nearly(word, other) })
	}
	return len(few) > 0 && (!slices.ContainsFunc(few, lacks) || nearly(strings.Join(few, ""), strings.Join(many, "")))
}

// topicSigns are the signs that tell two names apart, as in "K+" and "K-".
var topicSigns = []struct {
	word    string
	pattern *regexp.Regexp
}{
	{"plus", regexp.MustCompile(`([\pL\d])\+($|[^\pL\d]|ve\b)`)},
	{"plus", regexp.MustCompile(`(^|[\s(])\+(\d|ve\b|$)`)},
	{"minus", regexp.MustCompile(`([\pL\d])[-‐–−]($|\)|ve\b)`)},
	{"minus", regexp.MustCompile(`(\b\pL{1,2})[-‐–−](\s)`)},
	{"minus", regexp.MustCompile(`(^|[\s(])[-‐–−](\d|ve\b|$)`)},
	{"over", regexp.MustCompile(`(\d)[/⁄](\d)`)},
	{"below", regexp.MustCompile(`()[<≤↓]()`)},
	{"above", regexp.MustCompile(`()[>≥↑]()`)},
}

func topicWords(name string) []string {
	name = strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36F || isApostrophe(r) || invisible(r) {
			return -1
		}
		if r == '_' {
			return ' '
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
	if strings.ContainsAny(name, "+-‐–−/⁄<≤↓>≥↑") {
		for _, sign := range topicSigns {
			name = sign.pattern.ReplaceAllString(name, "$1 "+sign.word+" $2")
		}
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return !inWord(r) && !unicode.IsDigit(r) })
	return slices.DeleteFunc(words, func(word string) bool { return word == "and" })
}

// nearly is true of a word and its plural or its -ing form, and of long words that
// differ by one letter or one swap. Numbers tell topics apart, so they must agree.
func nearly(a, b string) bool {
	stem := func(s string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(s, "s"), "ing"), "e")
	}
	if a == b || len(stem(a)) > 2 && stem(a) == stem(b) {
		return true
	}
	x, y := []rune(a), []rune(b)
	if min(len(x), len(y)) < 5 {
		return false
	}
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	ended := true
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y, ended = x[:len(x)-1], y[:len(y)-1], false
	}
	if slices.ContainsFunc(slices.Concat(x, y), unicode.IsDigit) || ended && len(x) == len(y) { // "exercise a" is not "exercise b"
		return false
	}
	return len(x) <= 1 && len(y) <= 1 || len(x) == 2 && len(y) == 2 && x[0] == y[1] && x[1] == y[0]
}
