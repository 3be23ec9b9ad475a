package speech

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/unsay/unsay/shared/record"
)

const (
	// justWindow is how long "just" and "that" still point at the last thing said.
	justWindow = 2 * time.Minute

	// maxQuoted is the most characters of old words that are said again. More
	// would bury the new ones.
	maxQuoted = 300
)

// Told is one serving: words that a listener was given, and when.
type Told struct {
	Words
	At   time.Time
	Call bool // the care team gave the words by telephone, so they are never recalled as the device's own
}

// Correction is all that is known when a topic's words are taken back.
type Correction struct {
	Topic string // the id
	Told  []Told // every serving the listener may hold, oldest first; some may equal Current, or each other
	Last  bool   // this topic alone was served last

	Current   Words
	Author    string    // label of whoever introduced Current; "Your care team" if empty
	ChangedAt time.Time // when they did, not a later re-confirmation
	EndsAt    time.Time // when Current.State is ended

	Diverged bool // the relay no longer vouches for Current
	Withheld bool // the device cannot record new words, so must not give them

	Now  time.Time
	Zone *time.Location // the patient's; UTC if nil
}

// Retraction is the speech that corrects the listener: the stop, what they were
// told, who changed it and when, and what applies now. It is empty when nothing
// told differs from Current, unless the topic has diverged.
func (c Correction) Retraction() string {
	wrong := c.wrong()
	if len(wrong) == 0 {
		if !c.Diverged {
			return ""
		}
		return "Wait — I can no longer confirm the instruction about " + TopicName(c.Topic) + "; ask your care team."
	}
	just := c.justTold()
	said := c.stop(wrong, just) + " " + c.recall(wrong, just) + " "

	news, guided := c.news(wrong)
	said += news
	switch {
	case c.Diverged: // no gloss: it would delay the warning, and add weight to doubtful words
		return said + " I can no longer confirm this; ask your care team."
	case !guided:
		return said + " " + askCareTeam
	}
	return said + spokenGlosses(c.Current)
}

// wrong lists each told wording that differs from Current once, in the order
// first told, with the time it was last told. Words that the device gave count
// as its own, whoever else gave them too.
func (c Correction) wrong() []Told {
	var wrong []Told
	for _, t := range c.Told {
		if t.Same(c.Current) {
			continue
		}
		if i := slices.IndexFunc(wrong, func(w Told) bool { return w.Same(t.Words) }); i < 0 {
			wrong = append(wrong, t)
		} else if wrong[i].Call || !t.Call {
			wrong[i].At, wrong[i].Call = t.At, t.Call
		}
	}
	return wrong
}

// justTold reports whether the last thing the listener heard is what is wrong.
// After an interrupted retraction it is not: that held the current words.
func (c Correction) justTold() bool {
	newest := c.Told[len(c.Told)-1]
	return c.Last && !newest.Call && !newest.Same(c.Current) && c.past(newest.At) && c.Now.Sub(newest.At) <= justWindow
}

// past reports whether t is known and believable.
func (c Correction) past(t time.Time) bool {
	return !t.IsZero() && t.Sub(c.Now) <= clockNoise
}

// when is " yesterday", or nothing for a time that cannot be believed.
func (c Correction) when(t time.Time) string {
	if !c.past(t) {
		return ""
	}
	return " " + Ago(t, c.Now, c.Zone)
}

func (c Correction) stop(wrong []Told, just bool) string {
	switch {
	case just && every(wrong, func(t Told) bool { return grantsWeight(t.Words) }):
		return "Wait — don’t do that. What I just told you is out of date."
	case just:
		return "Wait — what I just told you is out of date."
	}
	teller := "your care team"
	if own := slices.DeleteFunc(slices.Clone(wrong), func(t Told) bool { return t.Call }); len(own) > 0 {
		teller, wrong = "I", own
	}
	when := c.when(wrong[0].At)
	switch {
	case !every(wrong, func(t Told) bool { return c.when(t.At) == when }):
		when = ""
	case when == " "+justNow: // "just" is kept for the last thing said
		when = " a moment ago"
	}
	return "Wait — what " + teller + " told you" + when + " about " + TopicName(c.Topic) + " is out of date."
}

// recall says what the listener was told, in the state they were told it.
func (c Correction) recall(wrong []Told, just bool) string {
	var sentences []string
	for _, t := range wrong {
		if s := c.recallOne(t); !slices.Contains(sentences, s) {
			sentences = append(sentences, s)
		}
	}
	if just && len(sentences) > 1 {
		sentences[0] = "Earlier " + sentences[0]
	}
	return capitalise(strings.Join(sentences, " Later "))
}

func (c Correction) recallOne(w Told) string {
	said, gave := "I said", "I gave you"
	if w.Call {
		said, gave = "your care team told you", "your care team gave you"
	}
	long := utf8.RuneCountInString(w.Text) > maxQuoted
	switch {
	case w.State == record.Ended: // ended words are never spoken, so there are none to quote
		return said + " it had ended."
	case w.State == record.Withdrawn && w.Text == "":
		return said + " it had been withdrawn."
	case w.State == record.Withdrawn && long:
		return said + " it had been withdrawn, with a note about " + TopicName(c.Topic) + "."
	case w.State == record.Withdrawn:
		return said + " it had been withdrawn, with the note " + quote(w.Text)
	case long:
		return gave + " an instruction about " + TopicName(c.Topic) + "."
	}
	return said + " " + quote(w.Text)
}

// news says what happened to the instruction. guided reports whether that left
// the listener with words to follow.
func (c Correction) news(wrong []Told) (news string, guided bool) {
	if c.Current.State == record.Ended {
		return c.ending(wrong), false
	}
	var event, lead string // lead joins the event to the current words
	if c.Current.State == record.Withdrawn {
		event, lead = c.withdrawal(wrong)
	} else {
		event, lead = c.change(wrong)
	}
	switch {
	case c.Current.Text == "":
		return event + ".", false
	case c.Withheld:
		return event + ". I cannot give you the new words, because this device cannot save them.", false
	}
	return event + lead + quote(c.Current.Text), true
}

func (c Correction) change(wrong []Told) (event, lead string) {
	switch {
	case every(wrong, inState(record.Active)):
		return c.did("changed it"), ": "
	case len(wrong) > 1 || wrong[0].State != record.Ended || !SameWords(wrong[0].Text, c.Current.Text):
		return c.did("changed that"), ". The instruction now is: "
	case c.ChangedAt.After(wrong[0].At):
		return c.did("extended it"), ". It applies again: "
	}
	// Author and ChangedAt describe the words, which are older than the new end date.
	return "It has been extended", ". It applies again: "
}

func (c Correction) withdrawal(wrong []Told) (event, lead string) {
	if !every(wrong, inState(record.Withdrawn)) {
		return "It has been withdrawn and not replaced. " + c.did("withdrew it"), ", with this note: "
	}
	act := "changed the note"
	if c.Current.Text == "" {
		act = "removed the note"
	} else if every(wrong, func(t Told) bool { return t.Text == "" }) {
		act = "added a note"
	}
	return "It is still withdrawn and not replaced. " + c.did(act), ": "
}

func (c Correction) ending(wrong []Told) string {
	ended := endedOn(c.EndsAt, c.Now, c.Zone)
	if len(wrong) == 1 && wrong[0].Same(Words{c.Current.Text, record.Active}) {
		return "That instruction " + ended + "." // nobody changed it
	}
	if wrong[len(wrong)-1].Same(Words{c.Current.Text, record.Active}) {
		return "None of that applies now: the latest instruction " + ended + "."
	}
	return c.did("changed that") + ", but the new instruction " + ended + "."
}

// did opens a sentence with the author, so the label reads well in either case.
func (c Correction) did(act string) string {
	return capitalise(cmp.Or(c.Author, "Your care team")) + " " + act + c.when(c.ChangedAt)
}

func inState(state record.State) func(Told) bool {
	return func(t Told) bool { return t.State == state }
}

func every(told []Told, is func(Told) bool) bool {
	return !slices.ContainsFunc(told, func(t Told) bool { return !is(t) })
}
