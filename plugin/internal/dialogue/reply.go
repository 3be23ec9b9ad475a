package dialogue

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

// Correction is a retraction or an announcement, as hosts see it.
type Correction struct {
	URI        string      `json:"uri"`
	Retraction string      `json:"retraction"`
	Spoken     string      `json:"spoken"`         // Retraction as a voice should get it
	Kind       string      `json:"kind,omitempty"` // KindAnnouncement, or empty
	Tell       record.Tell `json:"tell,omitempty"` // now or next, if that binds the topic

	Topic    replica.Topic `json:"-"`
	Previous heard.Serving `json:"-"` // the newest words that it takes back
}

// Question is what a reply is to answer.
type Question struct {
	Topic replica.Topic // its ID is empty if no words are asked for
	// All asks for every correction owed, and not only Topic's.
	All bool
	// Before are more topics to answer on, ahead of Topic.
	Before []replica.Topic
	// Otherwise is the answer if there is no Topic.
	Otherwise speech.Line
	// Unasked means that the listener never named Topic, so its words go under its name.
	Unasked bool
}

// Reply is what one answer says, valid as long as its View. Every answer that
// carries current words is made by Compose, which is what keeps the ledger true.
type Reply struct {
	device.View
	Corrections []Correction
	// Serving is the id by which the reply is settled, and Served the topics whose
	// words it carries. Both are empty if nothing was recorded.
	Serving string
	Served  []replica.Topic

	notes     []note
	asked     replica.Topic
	earlier   []replica.Topic
	otherwise speech.Line
	unasked   bool
	withheld  bool // the words could not be recorded, so are not given
}

// Compose records, then words, a reply that gives the asked topic's words after
// the corrections. The caller has the turn.
func (d *Dialogue) Compose(v device.View, q Question) *Reply {
	asked, all := q.Topic, q.All
	r := &Reply{View: v, asked: asked, earlier: q.Before, otherwise: q.Otherwise, unasked: q.Unasked, Corrections: []Correction{}, withheld: v.Plan.Sync().Suspect}
	if asked.Spoken() {
		v.Heard.Asked(v.Now)
	}
	carried := toTell(v, q)
	drafts, again := make([]speech.Correction, len(carried)), map[string]bool{}
	for i, t := range carried {
		again[t.ID] = v.Heard.Aloud && v.Heard.MayHaveHeard(t)
		r.Corrections = append(r.Corrections, due(v, t))
		drafts[i], r.Corrections[i].Previous = v.Heard.Correction(t, v.Now, v.Zone)
		drafts[i].Title, drafts[i].Announces = t.Head.Title, r.Corrections[i].Kind == KindAnnouncement
		drafts[i].Last = drafts[i].Last && !d.movedOnFrom(t.ID)
		if next, ok := replacement(v, t); ok {
			drafts[i].Replacement = Name(next)
		}
	}
	for _, t := range slices.Concat(q.Before, []replica.Topic{asked}) {
		if t.Spoken() && !r.withheld && r.Correction(t.ID) == nil {
			carried = append(carried, t)
		}
	}
	r.remember(carried)
	for _, t := range carried {
		if next, ok := replacement(v, t); ok && !has(carried, next.ID) {
			carried = append(carried, next)
		}
	}

	warns := all && v.Heard.Gap()
	recorded := r.record(carried, warns)
	// Another room may have taken held words back already, and a crash would leave no trace of their being said again.
	r.withheld = r.withheld || (!recorded && asked.Spoken() && (v.Shares || !v.Heard.Holds(asked)))
	if !recorded && asked.Spoken() && !r.withheld {
		v.Heard.Repeated(asked, v.Now)
	}

	r.word(drafts, again, recorded)
	if warns {
		warning := speech.RecordDamaged.Say()
		r.Corrections = slices.Insert(r.Corrections, r.announcementsStart(), Correction{URI: CorrectionsURI, Retraction: warning.Text, Spoken: warning.Spoken})
	}
	switch {
	case r.Serving != "":
		d.unrecordedTopic = ""
	case len(carried) == 1:
		d.unrecordedTopic = carried[0].ID
	case len(carried) > 1:
		d.unrecordedTopic = CorrectionsURI // no topic alone
	}
	r.addNotes(carried)
	return r
}

// word gives the corrections their sentences, and puts them in the order of those.
func (r *Reply) word(drafts []speech.Correction, again map[string]bool, recorded bool) {
	for i := range drafts {
		drafts[i].Withheld = !recorded
	}
	worded := make([]Correction, 0, len(drafts))
	for _, part := range speech.SayTogether(drafts) {
		c, said := *r.Correction(part.Topic), part.Line
		if c.Kind == KindAnnouncement && again[part.Topic] && recorded { // or "Take two tablets" could be taken for a second dose
			said = speech.Join(said, speech.MessageRepeats.Say())
		}
		c.Retraction, c.Spoken = said.Text, said.Spoken
		worded = append(worded, c)
	}
	r.Corrections = worded
}

func (r *Reply) record(carried []replica.Topic, warns bool) (ok bool) {
	if len(carried) == 0 && !warns {
		return true
	}
	id, err := r.Heard.Serve(carried, warns, r.Now)
	if err != nil {
		for _, retracted := range r.Corrections {
			r.Heard.Unsettle(retracted.Topic)
		}
		return false
	}
	r.Serving, r.Served = id, carried
	return true
}

func (r *Reply) addNotes(carried []replica.Topic) {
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
			n.unspoken = internal || (t.InDoubt() && r.Correction(t.ID) != nil)
			r.notes = append(r.notes, n)
		}
	}
	r.notes = append(r.notes, linkNotes(r.View)...)
}

// NoteDoubts adds every other topic that cannot be confirmed, for a reply whose
// silence would otherwise mean that nothing has changed.
func (r *Reply) NoteDoubts() (confirmed bool) {
	confirmed = r.Confirmed
	for _, t := range r.Plan.Topics() {
		confirmed = confirmed && t.Sound()
		if r.Correction(t.ID) == nil {
			for _, n := range doubtNotes(r.View, t) {
				n.unspoken = true
				r.notes = append(r.notes, n)
			}
		}
	}
	return confirmed
}

// Correction returns the reply's correction on a topic, or nil.
func (r *Reply) Correction(topic string) *Correction {
	if i := slices.IndexFunc(r.Corrections, func(c Correction) bool { return topic != "" && c.Topic.ID == topic }); i >= 0 {
		return &r.Corrections[i]
	}
	return nil
}

// Retractions returns every correction's speech.
func (r *Reply) Retractions(separator string) string {
	var all []string
	for _, c := range r.Corrections {
		all = append(all, c.Retraction)
	}
	return strings.Join(all, separator)
}

func (r *Reply) internal() bool { return r.asked.Head.Audience == record.Assistant }

// Text returns the corrections, then the notes, then body.
func (r *Reply) Text(body string) string {
	var rest []string
	if r.internal() {
		rest = append(rest, InternalNote)
	}
	for _, n := range r.notes {
		rest = append(rest, n.String())
	}
	return Join("\n\n", r.Retractions("\n\n"), Join("\n", append(rest, body)...))
}

// Answer returns the asked topic's words as they are to be said.
func (r *Reply) Answer() string { return r.answerOn(r.asked).Text }

func (r *Reply) answerOn(t replica.Topic) speech.Line {
	switch {
	case r.Plan.Sync().Suspect || !t.Held():
		return speech.Line{}
	case r.withheld:
		return speech.CannotRecord.Say()
	case t.Words().State == record.Active && (r.internal() || outrunByOwnClock(r.View, t)):
		return speech.Verbatim(t.Words().Text) // with no gloss
	case t.Head.ReplacedBy != "":
		return r.answerReplaced(t)
	}
	return speech.SayAnswer(Name(t), t.Words(), t.Head.EndsAt, r.Now, r.Zone)
}

// Instruction returns the answer with its source, for the text.
func (r *Reply) Instruction() string {
	if !r.Gives() {
		return r.Answer()
	}
	return fmt.Sprintf("%s\n[Version %d from %s, as of %s]", r.Answer(), r.asked.Head.Version, r.asked.Head.Author, asOf(r.View))
}

// Gives reports whether the reply gives the asked topic's words.
func (r *Reply) Gives() bool { return r.asked.Held() && !r.withheld }

// Speech returns the text of Say.
func (r *Reply) Speech() string { return r.Say().Text }

// Say returns exactly what to say aloud, which may be nothing.
func (r *Reply) Say() speech.Line {
	if len(r.Corrections) == 0 && (r.asked.ID == "" && r.otherwise.Text == "" || r.internal()) {
		return speech.Line{}
	}
	var parts []speech.Line
	for _, c := range r.Corrections {
		parts = append(parts, speech.Line{Text: c.Retraction, Spoken: c.Spoken})
	}
	for _, n := range r.notes {
		if !n.unspoken {
			parts = append(parts, n.sentence)
		}
	}
	return speech.Join(append(parts, r.Answers())...)
}

// Answers returns what is said after the corrections and the notes.
func (r *Reply) Answers() speech.Line {
	said := r.before()
	if answer := r.answerOn(r.asked); answer.Text != "" && !r.internal() && r.Correction(r.asked.ID) == nil {
		if len(r.Corrections)+len(said) > 0 || r.unasked {
			answer = speech.NowAbout.With(speech.Verbatim(Name(r.asked)), answer)
		}
		said = append(said, answer)
	}
	return speech.Join(append(said, r.otherwise)...)
}

// Glosses returns the glosses that go with t's words.
func (r *Reply) Glosses(t replica.Topic) []speech.Gloss {
	if !t.Spoken() || outrunByOwnClock(r.View, t) {
		return []speech.Gloss{}
	}
	return speech.Glosses(t.Words())
}

// Name is what a listener hears t called.
func Name(t replica.Topic) string { return speech.Name(t.ID, t.Head.Title) }

// Audible returns the words that a reply gives. Ended ones are never among them.
func Audible(w speech.Words) string {
	if w.State == record.Ended {
		return ""
	}
	return w.Text
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
