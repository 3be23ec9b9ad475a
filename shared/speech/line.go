package speech

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line is something to say, in both of its forms.
type Line struct {
	Text   string // quotes the clinician byte for byte, for screens and models
	Spoken string // the same words as a voice should get them
}

// Verbatim is someone's own words.
func Verbatim(text string) Line { return Line{text, Spoken(text)} }

// Join puts a space between the lines that are not empty.
func Join(lines ...Line) Line {
	var text, spoken strings.Builder
	for _, l := range lines {
		if l.Text == "" {
			continue
		}
		if text.Len() > 0 {
			text.WriteByte(' ')
			spoken.WriteByte(' ')
		}
		text.WriteString(l.Text)
		spoken.WriteString(l.Spoken)
	}
	return Line{text.String(), spoken.String()}
}

// Phrase is an entry of the phrasebook. Braces mark its gaps.
type Phrase string

// Say fills p's gaps in order. Each gets its spoken form alone, so that a list
// or a number in one cannot run on into the words around it.
func (p Phrase) Say(gaps ...string) Line {
	lines := make([]Line, 0, 4)
	for _, gap := range gaps {
		lines = append(lines, Verbatim(gap))
	}
	return p.With(lines...)
}

// With is Say for gaps that have their spoken form already.
func (p Phrase) With(gaps ...Line) Line {
	text, spoken := make([]byte, 0, 256), make([]byte, 0, 256)
	rest, stop := string(p), ""
	for _, gap := range gaps {
		var before string
		before, rest, _ = strings.Cut(rest, "{")
		_, rest, _ = strings.Cut(rest, "}")
		if gap.Text == "" {
			before = strings.TrimSuffix(before, " ")
		}
		text, spoken = append(append(text, before...), gap.Text...), append(append(spoken, before...), gap.Spoken...)
		if rest == "”" { // a stop that the words lack goes outside the quotation marks
			stop = missingStop(gap.Text)
		}
	}
	return Line{string(text) + rest + stop, string(spoken) + rest + stop}
}

// fill is for gaps that hold Unsay's own words, where one form is enough.
func (p Phrase) fill(gaps ...string) string {
	lines := make([]Line, 0, 4)
	for _, gap := range gaps {
		lines = append(lines, Line{Text: gap})
	}
	return p.With(lines...).Text
}

func missingStop(text string) string {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`"'”’)`, r)
	}))
	if strings.ContainsRune(".!?…。", last) {
		return ""
	}
	return "."
}

func capitalise(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if !unicode.IsLower(first) {
		return s
	}
	return string(unicode.ToTitle(first)) + s[size:]
}
