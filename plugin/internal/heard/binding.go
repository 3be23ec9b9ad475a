package heard

import (
	"slices"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Binding returns now or next if a revision of t asked for it, and the listener
// has been told neither its words, nor later ones, nor the present ones.
func (l Listener) Binding(t replica.Topic) record.Tell {
	if !t.Spoken() || t.Requests.Binding(telling.Place{}, wire.Backlog{}) == "" {
		return ""
	}
	var told telling.Place
	urgent := l.Aloud && t.Requests.Now.Place() == t.Origin.Place()
	for _, s := range slices.Concat(l.servings(t.ID), l.book(t.ID).Learnt) {
		switch {
		case !s.Call && (s.Outcome != Finished || s.Device != "" && !s.settlesOtherRooms()):
		case urgent && s.evidence() == wire.EvidenceGiven:
		case s.Words().Same(t.Words()):
			return ""
		case s.Version < t.Head.Version || s.Hash == t.Head.Hash: // or else the relay has lost it
			told = told.Latest(telling.PlaceOf(s.told()))
		}
	}
	return t.Requests.Binding(told, l.ledger.backlogs.Get(t.ID))
}

// MayHaveHeard reports whether t's present words have gone out to the listener before.
func (l Listener) MayHaveHeard(t replica.Topic) bool {
	return slices.ContainsFunc(l.held(t.ID), func(s Serving) bool { return s.Outcome != "" && !s.outdated(t) })
}

// Had reports whether they have had them to the end.
func (l Listener) Had(t replica.Topic) bool {
	return slices.ContainsFunc(l.held(t.ID), func(s Serving) bool { return (s.Call || s.Outcome == Finished) && !s.outdated(t) })
}

func (l *Ledger) learnBacklog(theirs wire.Ledger) {
	if old, b := l.backlogs.Get(theirs.Topic), theirs.Backlog; b.Told > 0 && (telling.Told(b) != telling.Told(old) || telling.Heard(b) != telling.Heard(old) || !b.JoinedAt.Equal(old.JoinedAt)) {
		l.backlogs.Put(theirs.Topic, b)
	}
}
