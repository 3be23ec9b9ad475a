package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var (
	// Capitals that mean something: DVT, pH, B12, vitamin D.
	abbreviation = regexp.MustCompile(`[A-Za-z0-9][A-Z]|[A-Z][0-9]|. [A-Z]( |$)`)
	longWord     = regexp.MustCompile(`[A-Z]{6}`)
)

// Name tidies a title, or a topic's name, as it was typed.
func Name(typed string) string { return strings.Join(strings.Fields(Text(typed)), " ") }

// ImpliedTitle returns a topic's typed name if its id would not say it, and otherwise "",
// so that an ordinary name adds no claim.
func ImpliedTitle(topic string) string {
	name := Name(topic)
	if _, err := record.ParseID(name); err == nil {
		capsLock := name == strings.ToUpper(name) && longWord.MatchString(name)
		if capsLock || strings.Contains(name, "_") || !abbreviation.MatchString(name) {
			return ""
		}
	}
	return name
}

// titleFor lets only d.Title replace a title: a typed name may be no more than a way
// to point at the topic.
func titleFor(d wire.Draft, carried string) string {
	switch title := Name(d.Title); {
	case strings.EqualFold(title, "none"):
		return ""
	case title != "":
		return title
	case d.Confirm || d.Action == record.Withdraw:
		return carried
	}
	return cmp.Or(carried, ImpliedTitle(d.Topic))
}

// matching returns the other topics in force whose id or title is like b's.
func matching(like func(a, b string) bool, title string, b Base) []string {
	named := func(name string) bool { return name != "" && (like(name, b.Topic) || title != "" && like(name, title)) }
	return slices.DeleteFunc(slices.Clone(b.Others), func(other string) bool { return other == b.Topic || !named(other) && !named(b.Titles[other]) })
}

// names maps what a topic may be typed as, its id or a title that is its alone, to its id.
type names map[string]string

func newNames(ids []string, titles map[string]string) names {
	n := names{}
	for _, id := range ids {
		if titled, err := record.TopicID(titles[id]); err == nil {
			if _, shared := n[titled]; shared {
				id = titled
			}
			n[titled] = id
		}
	}
	for _, id := range ids {
		n[id] = id
	}
	return n
}

// find returns the id of the topic that was typed, which may be a new one.
func (n names) find(typed string) (string, error) {
	id, err := record.TopicID(typed)
	return cmp.Or(n[id], id), err
}
