package history

import (
	"regexp"
	"slices"
	"strings"
)

// HeardAsWritten holds if a voice is given every word, with units in full.
const HeardAsWritten Guarantee = "Heard as written"

var wordOrFigure = regexp.MustCompile(`[\pL\d]+`)

// checkSpoken requires the words of the speech, in order. "kg" is the only short form in a run.
func (l *listener) checkSpoken() {
	e := l.event
	if e.Spoken == nil {
		return
	}
	want := wordOrFigure.FindAllString(strings.ToLower(e.Speech), -1)
	for i, word := range want {
		if word == "kg" {
			want[i] = "kilograms"
		}
	}
	if !slices.Equal(wordOrFigure.FindAllString(strings.ToLower(*e.Spoken), -1), want) {
		l.broke(HeardAsWritten, e.Topic, "a voice is given %q for %q", *e.Spoken, e.Speech)
	}
}
