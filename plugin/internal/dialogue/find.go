package dialogue

import (
	"slices"
	"strings"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/plugin/internal/search"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

const (
	// longestQuestion is more bytes than any name has. The rest of a question is not read.
	longestQuestion = 1000
	maxNearest      = 3
)

// Found is what a name or a question points at.
type Found struct {
	Topic replica.Topic // its ID is empty unless the name is certainly that topic's
	// Nearest is for the listener to choose from. Several means that the name is each one's.
	Nearest []replica.Topic
	Several bool
}

// Find takes a topic as a person or a model might write it. It leaves the ledger alone.
func Find(v device.View, typed string) Found {
	typed = typed[:min(len(typed), longestQuestion)]
	if uri, err := record.ParseURI(typed); err == nil && uri.Patient == v.Patient && uri.Version == 0 {
		typed = uri.Topic
	}
	id, _ := record.ParseID(typed)
	if t := v.Plan.Topic(id); t.ID != "" {
		return Found{Topic: t}
	}
	// A topic's own name outranks what another is also called.
	for _, called := range []func(replica.Topic) []string{ownNames, func(t replica.Topic) []string { return t.Head.Also }} {
		named := slices.DeleteFunc(v.Plan.Topics(), func(t replica.Topic) bool {
			return !slices.ContainsFunc(called(t), func(name string) bool { return speech.SameTopic(typed, name) })
		})
		if len(named) == 1 {
			return Found{Topic: named[0]}
		}
		if named = slices.DeleteFunc(named, func(t replica.Topic) bool { return !t.Spoken() }); len(named) > 0 {
			return Found{Nearest: named, Several: len(named) > 1}
		}
	}
	var entries []search.Entry
	for _, t := range v.Plan.Topics() {
		if t.Spoken() {
			entries = append(entries, search.Entry{ID: t.ID, Names: append(ownNames(t), t.Head.Also...), Text: Audible(t.Words())})
		}
	}
	var f Found
	for _, id := range search.Nearest(typed, entries) {
		if len(f.Nearest) < maxNearest {
			f.Nearest = append(f.Nearest, v.Plan.Topic(id))
		}
	}
	return f
}

func ownNames(t replica.Topic) []string { return []string{t.ID, t.Head.Title} }

// Miss is what is said when f has no topic. It repeats nothing of the question, which
// could be made to sound like an instruction, and gives no topic's words.
func (f Found) Miss() speech.Line {
	var names []string
	for _, t := range f.Nearest {
		names = append(names, Name(t))
	}
	switch list := strings.Join(names, "; "); {
	case f.Several:
		return speech.SeveralTopics.Say(list)
	case len(names) > 0:
		return speech.Join(speech.NoSuchTopic.Say(), speech.NearestTopics.Say(list))
	}
	return speech.NoSuchTopic.Say()
}
