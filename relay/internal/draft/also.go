package draft

import (
	"slices"
	"strings"

	"github.com/unsay/unsay/shared/speech"
)

// Also returns the other names that were typed, without blanks or repeats. If none
// was, they are carried forward; "none" clears them.
func Also(typed, carried []string) (names []string) {
	if len(typed) == 0 {
		return carried
	}
	for _, name := range typed {
		name = Name(name)
		if name != "" && !strings.EqualFold(name, "none") && !slices.ContainsFunc(names, func(o string) bool { return speech.SameWords(o, name) }) {
			names = append(names, name)
		}
	}
	return names
}
