package dialogue

import (
	"errors"
	"fmt"
	"strings"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

const (
	// InternalNote opens anything meant for the assistant alone.
	InternalNote = "[INTERNAL: context for the assistant only. Never say it to the listener.]"
	gapWarning   = "Wait — my record of what I have told you was damaged, so I can’t tell whether any of it has changed. " +
		"Please ask me again about anything you rely on, or check with your care team."
	cannotRecord = "I can’t give you that instruction now, because this device can’t save a record of it. " +
		"Please ask your care team. Whoever looks after this device should check that its disk is not full."
	// NoPlanSpeech answers a question when the device cannot read its plan.
	NoPlanSpeech = "I can’t give or check any instructions now. Please ask your care team."
	suspectPlan  = "This device’s copy of your care plan was damaged, and I can’t use it until I have reached the care team’s service. Please ask your care team."
)

// note is a caution: in brackets in the text, and as a plain sentence aloud.
type note struct {
	label    string
	sentence string
	unspoken bool // the answer itself says it
}

func (n note) String() string { return "[" + n.label + ": " + n.sentence + "]" }

func unconfirmed(sentence string) note { return note{label: "UNCONFIRMED", sentence: sentence} }

// linkNotes says that the relay could not be asked, if so.
func linkNotes(v device.View) []note {
	switch {
	case v.Plan.Sync().Suspect:
		return []note{unconfirmed(suspectPlan)}
	case v.Confirmed:
		return nil
	case v.ConfirmedAt.IsZero():
		return []note{unconfirmed("I have not yet been able to fetch your care plan. Please ask your care team.")}
	}
	return []note{unconfirmed(fmt.Sprintf("I couldn’t check for changes just now. I last checked %s ago, so there may be newer instructions.",
		speech.Age(v.Now.Sub(v.ConfirmedAt))))}
}

// doubtNotes says that the relay has something else for t, if so.
func doubtNotes(v device.View, t replica.Topic) []note {
	name := speech.TopicName(t.ID)
	switch {
	case t.Diverged:
		return []note{unconfirmed(fmt.Sprintf("I can no longer confirm the instruction about %s, written %s. Please ask your care team.",
			name, speech.Ago(t.Head.WrittenAt, v.Now, v.Zone)))}
	case !t.Sound():
		return []note{unconfirmed(fmt.Sprintf("There is a newer instruction about %s that I couldn’t read. Please ask your care team.", name))}
	}
	return nil
}

// dateNotes says that t's words no longer apply or are due for review, if so.
func dateNotes(v device.View, t replica.Topic) []note {
	name, head := speech.TopicName(t.ID), t.Head
	switch {
	case t.Words().State == record.Withdrawn:
		return []note{{"WITHDRAWN", fmt.Sprintf("The instruction about %s was withdrawn on %s and not replaced.", name, speech.Date(t.Origin.At, v.Zone)), true}}
	case t.Words().State == record.Ended:
		return []note{{"ENDED", fmt.Sprintf("The instruction about %s ended on %s and no longer applies.", name, speech.Date(head.EndsAt, v.Zone)), true}}
	case endedByOwnClock(v, t):
		return []note{{"ENDED", fmt.Sprintf("The instruction about %s was to end on %s. By this device’s own clock that has passed, so please check with your care team before following it.",
			name, speech.Date(head.EndsAt, v.Zone)), false}}
	case head.StaleAt(v.Now):
		return []note{{"STALE", speech.ReviewDue(t.ID, head.StaleAfter, v.Now, v.Zone), false}}
	}
	return nil
}

// endedByOwnClock is worth a warning, but no correction: the clock may be wrong.
func endedByOwnClock(v device.View, t replica.Topic) bool {
	return t.Words().State == record.Active && t.Head.StateAt(v.Now) == record.Ended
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
		return "This device’s access to the care plan has been revoked, so I can’t give or check any instructions. Please ask your care team."
	case errors.Is(err, device.ErrUnenrolled):
		return fmt.Sprintf("I can’t give or check any instructions, so please ask your care team. To set me up, run “unsay join INVITE” with their invite: %s.",
			strings.TrimSuffix(err.Error(), "."))
	}
	return fmt.Sprintf("I can’t give or check any instructions now, so please ask your care team. “unsay doctor” may help: %s.", err)
}

// UnavailableNote is Unavailable as a note in a reply's text.
func UnavailableNote(err error) string { return unconfirmed(Unavailable(err)).String() }
