package speech

import (
	"cmp"
	"slices"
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
	Title string // spoken in place of the id, if there is one
	Told  []Told // every serving the listener may hold, oldest first; some may equal Current, or each other
	Last  bool   // this topic alone was served last

	Current   Words
	Author    string    // label of whoever introduced Current; "Your care team" if empty
	ChangedAt time.Time // when they did, not a later re-confirmation
	EndsAt    time.Time // when Current.State is ended

	// Planned means that Current is a stage, which began by itself at ChangedAt.
	Planned bool
	// Set names the change set that brought Current, if one did.
	Set string
	// ReplacedBy is the id of the topic that takes over from a withdrawal. Replacement
	// is that topic's [Name], or empty if it has no words in force to give.
	ReplacedBy, Replacement string
	// Announces makes [SayTogether] announce Current, in place of taking anything back.
	Announces bool

	Diverged bool // the relay no longer vouches for Current
	Withheld bool // the device cannot record new words, so must not give them

	Now  time.Time
	Zone *time.Location // the patient's; UTC if nil
}

// Retraction is the text of [Correction.Say].
func (c Correction) Retraction() string { return c.Say().Text }

// Say is the speech that corrects the listener: the stop, what they were told,
// who changed it and when, and what applies now. It is empty when nothing told
// differs from Current, unless the topic has diverged.
func (c Correction) Say() Line {
	said := c.say(false)
	if next := c.handOver(); said.Text != "" && next.Text != "" {
		return Join(said, next)
	}
	return said
}

// say is Say up to any replacement. With also, the listener has just been stopped for another topic.
func (c Correction) say(also bool) Line {
	wrong := c.wrong()
	if len(wrong) == 0 {
		if !c.Diverged {
			return Line{}
		}
		return stopInDoubt.Say(c.name())
	}
	just := !also && c.justTold()
	stop := c.stop(wrong, just, also)
	var news Line
	recall := c.excerpts(wrong, stop)
	if recall.Text != "" {
		news = c.did(wholeIsNow, c.Current.Text)
	} else {
		recall, news = c.recall(wrong, just), c.news(wrong)
	}
	switch {
	case c.Diverged: // no gloss: it would delay the warning, and add weight to doubtful words
		return Join(stop, recall, news, cannotConfirm.Say())
	case c.Withheld || c.Current.State == record.Ended || c.Current.Text == "" && c.Replacement == "":
		return Join(stop, recall, news, askCareTeam.Say())
	}
	return Join(stop, recall, news, sayGlosses(c.Current))
}

func (c Correction) name() string { return Name(c.Topic, c.Title) }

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

// when is "yesterday", or nothing for a time that cannot be believed.
func (c Correction) when(t time.Time) string {
	if !c.past(t) {
		return ""
	}
	return Ago(t, c.Now, c.Zone)
}

func (c Correction) stop(wrong []Told, just, also bool) Line {
	switch {
	case just && every(wrong, func(t Told) bool { return grantsWeight(t.Words) }):
		return stopMoving.Say()
	case just:
		return stopJust.Say()
	}
	stop, again := stopAfterCall, alsoAfterCall
	if own := slices.DeleteFunc(slices.Clone(wrong), func(t Told) bool { return t.Call }); len(own) > 0 {
		stop, again, wrong = stopEarlier, alsoEarlier, own
	}
	if also {
		stop = again
	}
	when := c.when(wrong[0].At)
	switch {
	case !every(wrong, func(t Told) bool { return c.when(t.At) == when }):
		when = ""
	case when == justNow: // "just" is kept for the last thing said
		when = aMomentAgo
	}
	return stop.Say(when, c.name())
}

// recall says what the listener was told, in the state they were told it.
func (c Correction) recall(wrong []Told, just bool) Line {
	var lines []Line
	for _, t := range wrong {
		if l := c.recallOne(t); !slices.Contains(lines, l) {
			lines = append(lines, l)
		}
	}
	for i := 1; i < len(lines); i++ {
		lines[i] = recalledAfterThat.With(lines[i])
	}
	if just && len(lines) > 1 {
		lines[0] = recalledFirst.With(lines[0])
	}
	return capitalised(Join(lines...))
}

func capitalised(l Line) Line { return Line{capitalise(l.Text), capitalise(l.Spoken)} }

func (c Correction) recallOne(t Told) Line {
	by := func(device, call Phrase) Phrase {
		if t.Call {
			return call
		}
		return device
	}
	long := utf8.RuneCountInString(t.Text) > maxQuoted
	switch {
	case t.State == record.Ended: // ended words are never spoken, so there are none to quote
		return by(saidEnded, calledEnded).Say()
	case t.State == record.Withdrawn && t.Text == "":
		return by(saidWithdrawn, calledWithdrawn).Say()
	case t.State == record.Withdrawn && long:
		return by(saidLongNote, calledLongNote).Say(c.name())
	case t.State == record.Withdrawn:
		return by(saidNote, calledNote).Say(t.Text)
	case long:
		return by(saidLongWords, calledLongWords).Say(c.name())
	}
	return by(saidWords, calledWords).Say(t.Text)
}

// news says what happened to the instruction, and gives any words that now apply.
func (c Correction) news(wrong []Told) Line {
	switch c.Current.State {
	case record.Ended:
		return c.ending(wrong)
	case record.Withdrawn:
		return c.withdrawal(wrong)
	}
	switch {
	case every(wrong, inState(record.Active)):
		return c.giving(changed, changedUnsaid)
	case len(wrong) > 1 || wrong[0].State != record.Ended || !SameWords(wrong[0].Text, c.Current.Text):
		return c.giving(reinstated, changedUnsaid)
	case c.Withheld:
		return Join(extendedUnsaid.Say(), cannotGive.Say())
	case c.ChangedAt.After(wrong[0].At):
		return c.did(extendedBy, c.Current.Text)
	}
	// Author and ChangedAt describe the words, which are older than the new end date.
	return extended.Say(c.Current.Text)
}

// withdrawal says "not replaced" only if there is no note, which may name a replacement.
func (c Correction) withdrawal(wrong []Told) Line {
	known := every(wrong, inState(record.Withdrawn))
	switch {
	case c.Current.Text == "" && c.ReplacedBy != "":
		return c.did(withdrewReplacing)
	case c.Current.Text == "" && known:
		return c.did(noteRemoved)
	case c.Current.Text == "":
		return c.did(withdrew)
	case !known:
		return c.giving(withdrewNoting, withdrewUnsaid)
	case every(wrong, func(t Told) bool { return t.Text == "" }):
		return c.giving(noteAdded, noteUnsaid)
	}
	return c.giving(noteChanged, noteUnsaid)
}

func (c Correction) ending(wrong []Told) Line {
	ended := ending(c.EndsAt, c.Now, c.Zone)
	if len(wrong) == 1 && wrong[0].Same(Words{c.Current.Text, record.Active}) {
		return thatEnded.Say(ended) // nobody changed it
	}
	if wrong[len(wrong)-1].Same(Words{c.Current.Text, record.Active}) {
		return latestEnded.Say(ended)
	}
	return c.did(changedAndEnded, ended)
}

// giving says the current words, or why they are withheld.
func (c Correction) giving(withWords, without Phrase) Line {
	if c.Withheld {
		return Join(c.did(without), cannotGive.Say())
	}
	return c.did(withWords, c.Current.Text)
}

// did says a phrase whose first gaps are who and when. The author opens a
// sentence, so the label reads well in either case.
func (c Correction) did(p Phrase, more ...string) Line {
	if planned, ok := asPlanned[p]; ok && c.Planned {
		return planned.Say(append([]string{midSentence(cmp.Or(c.Author, someAuthor)), c.when(c.ChangedAt)}, more...)...)
	}
	return p.Say(append([]string{capitalise(cmp.Or(c.Author, someAuthor)), c.when(c.ChangedAt)}, more...)...)
}

func inState(state record.State) func(Told) bool {
	return func(t Told) bool { return t.State == state }
}

func every(told []Told, is func(Told) bool) bool {
	return !slices.ContainsFunc(told, func(t Told) bool { return !is(t) })
}
