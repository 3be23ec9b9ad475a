package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

// correction is a retraction as hosts see it.
type correction struct {
	URI        string `json:"uri"`
	Retraction string `json:"retraction"`

	topic    replica.Topic
	previous heard.Serving
}

// reply is what one answer says. Every answer that carries current words is made
// by compose, which is what keeps the ledger true.
type reply struct {
	device.View
	corrections []correction
	notes       []note
	asked       replica.Topic // its ID is empty if no words were asked for
	withheld    bool          // the words could not be recorded, so are not given
	playbackID  string        // only for a host that reports
}

func uriOf(v device.View, t replica.Topic) string {
	return record.URI{Patient: v.Patient, Topic: t.ID, Audience: t.Head.Audience}.String()
}

// owes is false while the replica is suspect, when its words may be the older ones.
func owes(v device.View, t replica.Topic) bool { return !v.Plan.Sync().Suspect && v.Heard.Owed(t) }

func owedTopics(v device.View) []replica.Topic {
	return slices.DeleteFunc(v.Plan.Topics(), func(t replica.Topic) bool { return !owes(v, t) })
}

// compose records, then words, a reply that gives asked's words (if any) after
// its correction, or after every correction if all is set.
func (c *Call) compose(v device.View, asked replica.Topic, all bool) *reply {
	r := &reply{View: v, asked: asked, corrections: []correction{}, withheld: v.Plan.Sync().Suspect}
	var carried []replica.Topic
	if all {
		carried = owedTopics(v)
	} else if owes(v, asked) {
		carried = []replica.Topic{asked}
	}
	drafts := make([]speech.Correction, len(carried))
	for i, t := range carried {
		r.corrections = append(r.corrections, correction{URI: uriOf(v, t), topic: t})
		drafts[i], r.corrections[i].previous = v.Heard.Correction(t, v.Now, v.Zone)
	}
	if asked.Spoken() && !r.withheld && !owes(v, asked) {
		carried = append(carried, asked)
	}

	warns := all && v.Heard.Gap()
	recorded := c.record(r, carried, warns)
	r.withheld = r.withheld || (!recorded && asked.Spoken() && !v.Heard.Holds(asked))

	first := 0
	for i, draft := range drafts {
		// "What I just told you" must come first, while it still points at the last thing said.
		draft.Withheld, draft.Last = !recorded, draft.Last && !c.session.server.digressed(draft.Topic)
		if r.corrections[i].Retraction = draft.Retraction(); draft.Last {
			first = i
		}
	}
	if first > 0 {
		r.corrections[0], r.corrections[first] = r.corrections[first], r.corrections[0]
	}
	if warns {
		r.corrections = append(r.corrections, correction{URI: correctionsURI, Retraction: gapWarning})
	}
	switch {
	case c.serving != "":
		c.session.server.digression = ""
	case len(carried) == 1:
		c.session.server.digression = carried[0].ID
	case len(carried) > 1:
		c.session.server.digression = correctionsURI // no topic alone
	}
	r.addNotes(carried)
	return r
}

func (c *Call) record(r *reply, carried []replica.Topic, warns bool) (ok bool) {
	if len(carried) == 0 && !warns {
		return true
	}
	id, err := r.Heard.Serve(carried, warns, r.Now)
	if err != nil {
		for _, retracted := range r.corrections {
			r.Heard.Unsettle(retracted.topic)
		}
		return false
	}
	c.serving = id
	for _, t := range carried {
		c.served = append(c.served, markOf(r.View, t))
	}
	if c.session.server.reports {
		r.playbackID = id
	}
	return true
}

func (r *reply) addNotes(carried []replica.Topic) {
	if r.asked.ID != "" && !r.asked.Spoken() {
		carried = append(carried, r.asked)
	}
	for _, t := range carried {
		internal := t.Head.Audience == record.Assistant
		for _, n := range dateNotes(r.View, t) {
			n.unspoken = n.unspoken || internal
			r.notes = append(r.notes, n)
		}
		for _, n := range doubtNotes(r.View, t) {
			n.unspoken = internal || (t.Diverged && r.correction(t.ID) != nil)
			r.notes = append(r.notes, n)
		}
	}
	r.notes = append(r.notes, linkNotes(r.View)...)
}

// noteDoubts adds every other topic that cannot be confirmed, for a reply whose
// silence would otherwise mean that nothing has changed.
func (r *reply) noteDoubts() (confirmed bool) {
	confirmed = r.Confirmed
	for _, t := range r.Plan.Topics() {
		confirmed = confirmed && t.Sound()
		if r.correction(t.ID) == nil {
			for _, n := range doubtNotes(r.View, t) {
				n.unspoken = true
				r.notes = append(r.notes, n)
			}
		}
	}
	return confirmed
}

func (r *reply) correction(topic string) *correction {
	if i := slices.IndexFunc(r.corrections, func(c correction) bool { return topic != "" && c.topic.ID == topic }); i >= 0 {
		return &r.corrections[i]
	}
	return nil
}

func (r *reply) retractions(separator string) string {
	var all []string
	for _, c := range r.corrections {
		all = append(all, c.Retraction)
	}
	return strings.Join(all, separator)
}

func (r *reply) internal() bool { return r.asked.Head.Audience == record.Assistant }

// text returns the corrections, then the notes, then body.
func (r *reply) text(body string) string {
	var rest []string
	if r.internal() {
		rest = append(rest, internalNote)
	}
	for _, n := range r.notes {
		rest = append(rest, n.String())
	}
	return join("\n\n", r.retractions("\n\n"), join("\n", append(rest, body)...))
}

// answer returns the asked topic's words as they are to be said.
func (r *reply) answer() string {
	t := r.asked
	switch {
	case r.Plan.Sync().Suspect || !t.Held():
		return ""
	case r.withheld:
		return cannotRecord
	case t.Words().State == record.Active && (r.internal() || endedByOwnClock(r.View, t)):
		return t.Head.Text // with no gloss
	}
	return speech.Answer(t.ID, t.Words(), t.Head.EndsAt, r.Now, r.Zone)
}

// instruction returns the answer with its source, for the text.
func (r *reply) instruction() string {
	if !r.gives() {
		return r.answer()
	}
	return fmt.Sprintf("%s\n[Version %d from %s, as of %s]", r.answer(), r.asked.Head.Version, r.asked.Head.Author, asOf(r.View))
}

func (r *reply) gives() bool { return r.asked.Held() && !r.withheld }

// speech returns exactly what to say aloud, which may be nothing.
func (r *reply) speech() string {
	parts := []string{r.retractions(" ")}
	if parts[0] == "" && (r.asked.ID == "" || r.internal()) {
		return ""
	}
	for _, n := range r.notes {
		if !n.unspoken {
			parts = append(parts, n.sentence)
		}
	}
	if answer := r.answer(); answer != "" && !r.internal() && r.correction(r.asked.ID) == nil {
		if len(r.corrections) > 0 {
			answer = "Now, about " + speech.TopicName(r.asked.ID) + ": " + answer
		}
		parts = append(parts, answer)
	}
	return join(" ", parts...)
}

func (r *reply) glosses(t replica.Topic) []speech.Gloss {
	if !t.Spoken() || endedByOwnClock(r.View, t) {
		return []speech.Gloss{}
	}
	return speech.Glosses(t.Words())
}

// audible returns the words that a reply gives. Ended ones are never among them.
func audible(w speech.Words) string {
	if w.State == record.Ended {
		return ""
	}
	return w.Text
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
