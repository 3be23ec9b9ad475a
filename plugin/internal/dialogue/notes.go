package dialogue

import (
	"errors"
	"strings"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

// InternalNote opens anything meant for the assistant alone.
const InternalNote = "[INTERNAL: context for the assistant only. Never say it to the listener.]"

// note is a caution: in brackets in the text, and as a plain sentence aloud.
type note struct {
	label    string
	sentence speech.Line
	unspoken bool // the answer itself says it
}

func (n note) String() string { return "[" + n.label + ": " + n.sentence.Text + "]" }

func unconfirmed(sentence speech.Line) note { return note{label: "UNCONFIRMED", sentence: sentence} }

// linkNotes says that the relay could not be asked, if so.
func linkNotes(v device.View) []note {
	switch {
	case v.Plan.Sync().Suspect:
		return []note{unconfirmed(speech.PlanDamaged.Say())}
	case v.Confirmed:
		return nil
	case v.ConfirmedAt.IsZero():
		return []note{unconfirmed(speech.NeverFetched.Say())}
	}
	return []note{unconfirmed(speech.Offline.Say(speech.Age(v.Now.Sub(v.ConfirmedAt))))}
}

// doubtNotes says that the relay has something else for t, if so.
func doubtNotes(v device.View, t replica.Topic) []note {
	name := Name(t)
	switch {
	case t.InDoubt():
		return []note{unconfirmed(speech.InDoubt.Say(name, speech.Ago(t.Head.WrittenAt, v.Now, v.Zone)))}
	case !t.Sound():
		return []note{unconfirmed(speech.Unreadable.Say(name))}
	}
	return nil
}

// dateNotes says that t's words no longer apply or are due for review, if so.
func dateNotes(v device.View, t replica.Topic) []note {
	name, head := Name(t), t.Head
	switch {
	case head.ReplacedBy != "":
		return []note{{"WITHDRAWN", speech.Replaced.Say(name, speech.Date(t.Origin.At, v.Zone)), true}}
	case t.Words().State == record.Withdrawn && head.Text != "": // the note may name a replacement
		return []note{{"WITHDRAWN", speech.WithdrawnWithNote.Say(name, speech.Date(t.Origin.At, v.Zone)), true}}
	case t.Words().State == record.Withdrawn:
		return []note{{"WITHDRAWN", speech.Withdrawn.Say(name, speech.Date(t.Origin.At, v.Zone)), true}}
	case t.Words().State == record.Ended:
		return []note{{"ENDED", speech.Ended.Say(name, speech.Date(head.EndsAt, v.Zone)), true}}
	case endedByOwnClock(v, t):
		return []note{{"ENDED", speech.EndedByOwnClock.Say(name, speech.Date(head.EndsAt, v.Zone)), false}}
	case outrunByOwnClock(v, t):
		return []note{unconfirmed(speech.DueByOwnClock.Say(name, speech.Date(t.NextStage(), v.Zone)))}
	case t.StaleAt(v.Now):
		return []note{{"STALE", speech.SayReviewDue(name, head.InForce().StaleAfter, v.Now, v.Zone), false}}
	}
	return nil
}

// endedByOwnClock is worth a warning, but no correction: the clock may be wrong.
func endedByOwnClock(v device.View, t replica.Topic) bool {
	return t.Words().State == record.Active && t.Head.StateAt(v.Now) == record.Ended
}

// outrunByOwnClock is that, or the same of the next stage, which is never spoken early.
func outrunByOwnClock(v device.View, t replica.Topic) bool {
	return endedByOwnClock(v, t) || t.Head.StageAt(v.Now) > t.Head.Stage
}

func asOf(v device.View) string { return v.ConfirmedAt.In(v.Zone).Format("2 January 2006 15:04 MST") }

// HasNoPlan reports whether a View failed because the device is revoked or has not joined.
func HasNoPlan(err error) bool {
	return errors.Is(err, device.ErrRevoked) || errors.Is(err, device.ErrUnenrolled)
}

// Unavailable explains why the device has nothing to say.
func Unavailable(err error) string {
	switch {
	case errors.Is(err, device.ErrRevoked):
		return speech.Revoked.Say().Text
	case errors.Is(err, device.ErrUnenrolled):
		return speech.NotSetUp.Say(strings.TrimSuffix(err.Error(), ".")).Text
	}
	return speech.Broken.Say(err.Error()).Text
}

// UnavailableNote is Unavailable as a note in a reply's text.
func UnavailableNote(err error) string {
	return unconfirmed(speech.Line{Text: Unavailable(err)}).String()
}
