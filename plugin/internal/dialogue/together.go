package dialogue

import (
	"slices"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

// givable reports whether t has words that may be given to a listener who did not ask for them.
func givable(v device.View, t replica.Topic) bool {
	return t.Spoken() && t.Sound() && !v.Plan.Sync().Suspect && t.Words().State == record.Active && !endedByOwnClock(v, t)
}

// replacement returns the topic that takes over from t, if there is one to give.
func replacement(v device.View, t replica.Topic) (next replica.Topic, ok bool) {
	if t.Head.ReplacedBy == "" || !t.Sound() {
		return next, false
	}
	next = v.Plan.Topic(t.Head.ReplacedBy)
	return next, givable(v, next)
}

func sameSet(a, b replica.Topic) bool { return a.Origin.Set != "" && a.Origin.Set == b.Origin.Set }

func has(topics []replica.Topic, id string) bool {
	return slices.ContainsFunc(topics, func(t replica.Topic) bool { return t.ID == id })
}

// toTell returns the topics that a reply corrects or announces. A listener never gets part of a change:
// the new drug comes with the stop of the old, whichever of them they asked about.
func toTell(v device.View, q Question) (topics []replica.Topic) {
	all := v.Plan.Topics()
	add := func(joins func(replica.Topic) bool) {
		for _, t := range all {
			if !has(topics, t.ID) && joins(t) {
				topics = append(topics, t)
			}
		}
	}
	if asked := q.Topic; q.All {
		topics = Due(v)
	} else if asked.Spoken() {
		add(func(t replica.Topic) bool {
			linked := t.ID == asked.ID || t.ID == asked.Head.ReplacedBy || t.Head.ReplacedBy == asked.ID
			return linked && IsDue(v, t) || sameSet(t, asked) && Owes(v, t)
		})
	}
	due := topics
	add(func(t replica.Topic) bool {
		withCorrection := slices.ContainsFunc(due, func(d replica.Topic) bool { return sameSet(d, t) && Owes(v, d) })
		return withCorrection && (IsDue(v, t) || t.Origin.Version == 1 && t.Requests.Asked.Origin == 0 && givable(v, t) && !v.Heard.Had(t))
	})
	for _, t := range topics {
		if next, ok := replacement(v, t); ok && !has(topics, next.ID) {
			topics = append(topics, next)
		}
	}
	return topics
}

// answerReplaced gives the replacement's words with a withdrawal, unless the reply has them elsewhere.
func (r *Reply) answerReplaced(t replica.Topic) speech.Line {
	var name, words string
	if next, ok := replacement(r.View, t); ok {
		name = Name(next)
		if has(r.Served, next.ID) && r.Correction(next.ID) == nil && next.ID != r.asked.ID && !has(r.earlier, next.ID) {
			words = next.Words().Text
		}
	}
	return speech.SayReplaced(Name(t), t.Words().Text, name, words)
}
