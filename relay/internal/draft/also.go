package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unsay/unsay/shared/record"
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

// sharedName returns a name that is one topic's own and the other's also. A device answers
// it with the first alone, whereas it asks about a name that both are only also called.
func sharedName(c record.Claims, other string, b Base) string {
	among := func(also []string, own ...string) string {
		for _, name := range also {
			if other != c.Topic && slices.ContainsFunc(own, func(o string) bool { return speech.SameTopic(name, o) }) {
				return name
			}
		}
		return ""
	}
	return cmp.Or(among(b.Also[other], c.Topic, c.Title), among(c.Also, other, b.Titles[other]))
}

// commonName returns a name that both topics are also called, as two blood thinners would be.
func commonName(c record.Claims, other string, b Base) string {
	for _, name := range c.Also {
		if other != c.Topic && slices.ContainsFunc(b.Also[other], func(o string) bool { return speech.SameTopic(name, o) }) {
			return name
		}
	}
	return ""
}

// outdatedNames returns c's other names that current's words had and its own lack, such as that of the drug before.
func outdatedNames(c, current record.Claims) []string {
	has := func(in record.Claims, name string) bool {
		return slices.ContainsFunc(timeline(in), func(s record.Stage) bool { return strings.Contains(strings.ToLower(s.Text), strings.ToLower(name)) })
	}
	return slices.DeleteFunc(slices.Clone(c.Also), func(name string) bool { return c.Action != record.Set || !has(current, name) || has(c, name) })
}
