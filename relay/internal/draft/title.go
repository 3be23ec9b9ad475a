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
	joiners      = strings.NewReplacer("-", "", "_", "")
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

// twinOf returns a topic in force that goes by the same name as b's, by id or by title.
func twinOf(title string, b Base) string {
	names := []string{sound(b.Topic), sound(cmp.Or(title, b.Topic))}
	for _, other := range b.Others {
		if other != b.Topic && (slices.Contains(names, sound(other)) || slices.Contains(names, sound(cmp.Or(b.Titles[other], other)))) {
			return other
		}
	}
	return ""
}

func sound(name string) string {
	id, _ := record.TopicID(name)
	return joiners.Replace(id)
}
