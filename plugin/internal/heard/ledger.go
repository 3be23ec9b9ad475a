// Package heard is the ledger of what each listener was told, from which
// corrections and receipts both follow. Its methods are called inside
// statelog.Log.Do.
//
// A serving is on disk before its reply is written, and displaces earlier ones
// only once it has finished. So a crash may repeat a correction, and never loses one.
package heard

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/plugin/internal/statelog"
	"github.com/unsay/unsay/shared/speech"
)

// Ledger holds every listener's servings.
type Ledger struct {
	log       *statelog.Log
	servings  *statelog.Table[[]Serving] // by listener/topic, oldest first
	listeners *statelog.Table[listenerRow]
}

type listenerRow struct {
	// Gap means that damage may have erased servings, and the listener has not
	// been warned. Warning is the reply that last carried the warning.
	Gap     bool   `json:"gap,omitempty"`
	Warning string `json:"warning,omitempty"`
}

// NewLedger adds the ledger's tables to l.
func NewLedger(l *statelog.Log) *Ledger {
	return &Ledger{
		log:       l,
		servings:  statelog.NewTable[[]Serving](l, "servings"),
		listeners: statelog.NewTable[listenerRow](l, "listeners"),
	}
}

// Enter makes a listener known, so that receipts are sent for them.
func (l *Ledger) Enter(name string) {
	if !slices.Contains(l.listeners.Keys(), name) {
		l.listeners.Put(name, listenerRow{})
	}
}

// Listeners returns every known listener.
func (l *Ledger) Listeners() []Listener {
	var all []Listener
	for _, name := range l.listeners.Keys() {
		all = append(all, l.Listener(name))
	}
	return all
}

// MarkGap records that any listener's servings may be incomplete.
func (l *Ledger) MarkGap() {
	for _, name := range l.listeners.Keys() {
		l.listeners.Put(name, listenerRow{Gap: true})
	}
}

// Listener is one listener's part of the ledger.
type Listener struct {
	Name   string
	ledger *Ledger
}

// Listener returns a listener's part of the ledger.
func (l *Ledger) Listener(name string) Listener { return Listener{Name: name, ledger: l} }

func (l Listener) servings(topic string) []Serving {
	return l.ledger.servings.Get(l.Name + "/" + topic)
}

func (l Listener) put(topic string, servings []Serving) {
	if len(servings) == 0 {
		l.ledger.servings.Delete(l.Name + "/" + topic)
	} else {
		l.ledger.servings.Put(l.Name+"/"+topic, servings)
	}
}

func (l Listener) topics() []string {
	var topics []string
	for _, key := range l.ledger.servings.Keys() {
		if topic, ok := strings.CutPrefix(key, l.Name+"/"); ok {
			topics = append(topics, topic)
		}
	}
	return topics
}

// latest returns the newest reply's number, and its topic if it carried only one.
func (l Listener) latest() (seq int64, alone string) {
	for _, topic := range l.topics() {
		for _, s := range l.servings(topic) {
			if s.Seq > seq {
				seq, alone = s.Seq, topic
			} else if s.Seq == seq {
				alone = ""
			}
		}
	}
	return seq, alone
}

// Owed reports whether the listener may hold anything but t's present words.
func (l Listener) Owed(t replica.Topic) bool {
	return t.Spoken() && slices.ContainsFunc(l.servings(t.ID), func(s Serving) bool { return s.outdated(t) })
}

// Holds reports whether the ledger has t's present words for good, so that
// saying them again needs no new serving.
func (l Listener) Holds(t replica.Topic) bool {
	return !l.Owed(t) && slices.ContainsFunc(l.servings(t.ID), func(s Serving) bool { return s.Outcome != "" })
}

// Gap reports whether the listener is owed a warning that the ledger was damaged.
func (l Listener) Gap() bool { return l.ledger.listeners.Get(l.Name).Gap }

// Outdated returns the newest serving that is owed a correction, or the zero value.
func (l Listener) Outdated(t replica.Topic) Serving {
	for _, s := range slices.Backward(l.servings(t.ID)) {
		if s.outdated(t) {
			return s
		}
	}
	return Serving{}
}

// Correction describes what is owed on t, and returns the newest outdated serving.
func (l Listener) Correction(t replica.Topic, now time.Time, zone *time.Location) (speech.Correction, Serving) {
	_, alone := l.latest()
	c := speech.Correction{
		Topic: t.ID, Last: alone == t.ID, Current: t.Words(), Author: t.Origin.Author, ChangedAt: t.Origin.At,
		EndsAt: t.Head.EndsAt, Diverged: t.Diverged, Now: now, Zone: zone,
	}
	for _, s := range l.servings(t.ID) {
		c.Told = append(c.Told, speech.Told{Words: s.Words(), At: s.At})
	}
	return c, l.Outdated(t)
}

// Serve durably records that a reply is about to carry these topics' words, and
// the warning of a gap if warns is set. On an error it must not carry new words.
func (l Listener) Serve(topics []replica.Topic, warns bool, now time.Time) (id string, err error) {
	id = rand.Text()
	seq, _ := l.latest()
	before := make([][]Serving, len(topics))
	for i, t := range topics {
		w := t.Words()
		before[i] = l.servings(t.ID)
		l.put(t.ID, withServing(before[i], Serving{
			ID: id, Seq: seq + 1, Version: t.Head.Version, Hash: t.Head.Hash, Text: w.Text, State: w.State, Doubted: t.Diverged, At: now,
		}))
	}
	if warns {
		l.ledger.listeners.Put(l.Name, listenerRow{Gap: true, Warning: id})
	}
	if err := l.ledger.log.Sync(); err != nil {
		for i, t := range topics {
			l.put(t.ID, before[i])
		}
		return "", err
	}
	return id, nil
}

// Unsettle notes that t's servings were taken back by a reply that could not be
// recorded. If their words return, the clinician must not be told that the listener has them.
func (l Listener) Unsettle(t replica.Topic) {
	servings := slices.Clone(l.servings(t.ID))
	for i, s := range servings {
		if s.Outcome == Finished && s.outdated(t) {
			servings[i].Outcome = Interrupted
		}
	}
	l.put(t.ID, servings)
}

// Displaced is what a finished reply removed from the ledger.
type Displaced struct {
	servings map[string][]Serving // by topic
	gap      bool
}

// Report applies a reply's outcome. An outcome never makes the listener less
// likely to have heard: nothing follows finished, and only finished follows interrupted.
func (l Listener) Report(id string, outcome Outcome, byHost bool) (removed Displaced, known bool) {
	removed.servings = map[string][]Serving{}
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
		servings := slices.Clone(l.servings(topic))
		switch s := &servings[i]; {
		case s.Outcome == Finished, outcome == NotStarted && (s.Outcome == Interrupted || s.Pinned):
			continue
		case outcome == NotStarted:
			servings = slices.Delete(servings, i, i+1)
		default:
			s.Outcome, s.Reported = outcome, byHost
			if outcome == Finished {
				removed.servings[topic], servings = servings[:i:i], servings[i:]
			}
		}
		l.put(topic, servings)
	}
	return removed, known
}

// Reopen turns a reply that was assumed finished into an interrupted one. What
// it displaced comes back even if later replies have finished since, for those
// were made in the belief that its correction had been heard.
func (l Listener) Reopen(id string, removed Displaced) error {
	if removed.gap {
		l.ledger.listeners.Put(l.Name, listenerRow{Gap: true})
	}
	for topic, earlier := range removed.servings {
		servings := slices.Concat(earlier, l.servings(topic))
		slices.SortStableFunc(servings, func(a, b Serving) int { return cmp.Compare(a.Seq, b.Seq) })
		for i := range servings {
			if servings[i].ID == id {
				servings[i].Outcome = Interrupted
			}
		}
		l.put(topic, servings)
	}
	return l.ledger.log.Sync()
}
