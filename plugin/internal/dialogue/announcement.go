package dialogue

import (
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
)

// KindAnnouncement is the Kind of a Correction that takes nothing back.
const KindAnnouncement = "announcement"

// announces is false for words that have ended, or that may not be the relay's.
func announces(v device.View, t replica.Topic) bool {
	return v.Heard.Binding(t) != "" && !v.Heard.Owed(t) && t.Sound() && !v.Plan.Sync().Suspect && t.Words().State != record.Ended
}

// IsDue reports whether the listener is owed a correction or an announcement on t.
func IsDue(v device.View, t replica.Topic) bool { return Owes(v, t) || announces(v, t) }

// Due returns the topics that the listener is to hear of unasked: the corrections,
// then the announcements, with those bound by now first.
func Due(v device.View) []replica.Topic {
	var owed, now, next []replica.Topic
	for _, t := range v.Plan.Topics() {
		switch {
		case Owes(v, t):
			owed = append(owed, t)
		case !announces(v, t):
		case v.Heard.Binding(t) == record.TellNow:
			now = append(now, t)
		default:
			next = append(next, t)
		}
	}
	return slices.Concat(owed, now, next)
}

// Urgent reports whether anything that is due is to be said at any hour.
func Urgent(v device.View) bool {
	return slices.ContainsFunc(Due(v), func(t replica.Topic) bool { return v.Heard.Binding(t) == record.TellNow })
}

// Conversation is how long after a question the listener is taken to be near.
const Conversation = 2 * time.Minute

// Resting reports whether t's stage started at midnight, and it is too early to speak of it unasked.
func Resting(v device.View, t replica.Topic) bool {
	return t.Origin.Stage > 0 && v.Now.Before(telling.Due(t.Origin.At, v.Zone)) && v.Now.Sub(v.Heard.AskedAt()) > Conversation
}

// due starts the Correction of a topic that is due. It is called before the reply is recorded.
func due(v device.View, t replica.Topic) Correction {
	c := Correction{URI: URI(v, t), Topic: t, Tell: v.Heard.Binding(t)}
	if !Owes(v, t) {
		c.Kind = KindAnnouncement
	}
	return c
}

// announcementsStart returns how many of the corrections take something back.
func (r *Reply) announcementsStart() int {
	if i := slices.IndexFunc(r.Corrections, func(c Correction) bool { return c.Kind == KindAnnouncement }); i >= 0 {
		return i
	}
	return len(r.Corrections)
}
