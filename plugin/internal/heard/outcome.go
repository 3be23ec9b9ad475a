package heard

import (
	"cmp"
	"slices"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/wire"
)

// Unsettle notes that t's servings were taken back by a reply that could not be
// recorded. If their words return, the clinician must not be told that the listener has them.
func (l Listener) Unsettle(t replica.Topic) {
	unsettle := func(servings []Serving) []Serving {
		servings = slices.Clone(servings)
		for i, s := range servings {
			if s.Outcome == Finished && s.outdated(t) {
				servings[i].Outcome, servings[i].Edit = Interrupted, s.Edit+1
			}
		}
		return servings
	}
	l.save(t.ID, unsettle(l.servings(t.ID)), unsettle(l.book(t.ID).Learnt))
}

// Displaced is what a finished reply settled or set aside.
type Displaced struct {
	topics []displacedOn
	gap    bool
}

type displacedOn struct {
	topic            string
	servings, learnt []Serving
}

// Report applies a reply's outcome. An outcome never makes the listener less
// likely to have heard: nothing follows finished, and only finished follows interrupted.
func (l Listener) Report(id string, outcome Outcome, byHost bool) (removed Displaced, known bool) {
	return l.report(id, outcome, byHost, "")
}

// Announced applies the outcome of a reply that went to a loudspeaker. With no evidence
// that the listener was there it is interrupted, and stands in for the earlier such tries.
func (l Listener) Announced(id string, evidence wire.Evidence) {
	if evidence != "" {
		// A released plugin drops the evidence, and must not then take announced for played.
		l.report(id, Finished, evidence == wire.EvidenceAcknowledged, evidence)
		return
	}
	l.report(id, Interrupted, true, "")
	for _, topic := range l.topics() {
		servings := slices.Clone(l.servings(topic))
		if i := slices.IndexFunc(servings, func(s Serving) bool { return s.ID == id }); i > 0 {
			try := servings[i]
			l.save(topic, slices.DeleteFunc(servings, func(s Serving) bool {
				return s.Seq < try.Seq && s.Outcome == Interrupted && s.Doubted == try.Doubted && s.Words().Same(try.Words())
			}), l.book(topic).Learnt)
		}
	}
}

func (l Listener) report(id string, outcome Outcome, byHost bool, evidence wire.Evidence) (removed Displaced, known bool) {
	if known = id != "" && l.ledger.listeners.Get(l.Name).Warning == id; known && outcome == Finished {
		removed.gap = true
		l.ledger.listeners.Put(l.Name, listenerRow{})
	}
	for _, topic := range l.topics() {
		i := slices.IndexFunc(l.servings(topic), func(s Serving) bool { return s.ID == id })
		if i < 0 {
			continue
		}
		known = true
		servings, learnt := slices.Clone(l.servings(topic)), l.book(topic).Learnt
		switch s := &servings[i]; {
		case s.Outcome == Finished, outcome == NotStarted && (s.Outcome == Interrupted || s.Pinned):
			continue
		case outcome == NotStarted:
			servings = slices.Delete(servings, i, i+1)
		default:
			s.Outcome, s.Reported, s.Evidence, s.Edit = outcome, byHost, evidence, s.Edit+1
			if outcome == Finished {
				var kept []Serving
				gone := displacedOn{topic: topic}
				learnt, gone.learnt = s.displace(learnt, func(o Serving) bool { return s.Knew.Covers(o.Run, o.N) })
				kept, gone.servings = s.displace(servings[:i], func(Serving) bool { return true })
				s.Knew, s.Overlaps, removed.topics = nil, nil, append(removed.topics, gone)
				servings = append(kept, servings[i:]...)
			}
		}
		l.save(topic, servings, learnt)
	}
	return removed, known
}

// displace returns what stays of the earlier tellings now that s has finished, and
// what it has settled or set aside. It touches only those that it was composed after.
func (s Serving) displace(earlier []Serving, knew func(Serving) bool) (left, displaced []Serving) {
	for _, o := range earlier {
		switch {
		case !knew(o), o.outlasts(s):
			left = append(left, o)
		case o.Device == "" || s.settlesOtherRooms() && !slices.Contains(s.Overlaps, wire.Mark{Run: o.Run, N: o.N}):
			displaced = append(displaced, o)
		default:
			if !o.Aside {
				displaced = append(displaced, o)
			}
			o.Aside = true
			left = append(left, o)
		}
	}
	return left, displaced
}

// Reopen turns a reply that was assumed finished into an interrupted one. What
// it displaced comes back even if later replies have finished since, for those
// were made in the belief that its correction had been heard.
func (l Listener) Reopen(id string, removed Displaced) error {
	if removed.gap {
		l.ledger.listeners.Put(l.Name, listenerRow{Gap: true})
	}
	// The relay may have heard that they were settled, and never takes that back.
	renamed := func(s Serving) Serving {
		s.Run, s.N = telling.NewRun(), 1
		return s
	}
	for _, gone := range removed.topics {
		topic := gone.topic
		var servings []Serving
		for _, s := range gone.servings {
			servings = append(servings, renamed(s))
		}
		servings = append(servings, l.servings(topic)...)
		slices.SortStableFunc(servings, func(a, b Serving) int { return cmp.Compare(a.Seq, b.Seq) })
		for i, s := range servings {
			if s.ID == id {
				servings[i].Outcome, servings[i].Edit = Interrupted, s.Edit+1
			}
		}
		learnt := slices.Clone(l.book(topic).Learnt)
		for _, s := range gone.learnt {
			if i := l.index(learnt, s.Run, s.N); i >= 0 {
				learnt[i].Aside = false
			} else if s.Device == "" {
				learnt = append(learnt, renamed(s))
			}
		}
		l.save(topic, servings, learnt)
	}
	return l.ledger.log.Sync()
}
