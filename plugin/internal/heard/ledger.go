// Package heard is the ledger of what each listener was told, from which
// corrections and receipts both follow. Its methods are called inside
// statelog.Log.Do.
//
// A serving is on disk before its reply is written, and displaces earlier ones
// only once it has finished. So a crash may repeat a correction, and never loses one.
//
// The relay keeps a copy, by the rules of wire.Ledger, and adds what the listener
// was told elsewhere: see book.go.
package heard

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/plugin/internal/statelog"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// Ledger holds every listener's servings.
type Ledger struct {
	log       *statelog.Log
	servings  *statelog.Table[[]Serving]    // by listener/topic, oldest first
	books     *statelog.Table[book]         // by listener/topic
	backlogs  *statelog.Table[wire.Backlog] // by topic
	replies   *statelog.Table[Reply]        // each listener's last
	listeners *statelog.Table[listenerRow]
	asked     *statelog.Table[askedRow] // by listener
	named     map[string]wire.Mark      // this process's last serving, by listener/topic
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
		books:     statelog.NewTable[book](l, statelog.Later+"books"),
		backlogs:  statelog.NewTable[wire.Backlog](l, statelog.Later+"backlogs"),
		asked:     statelog.NewTable[askedRow](l, statelog.Later+"asked"),
		replies:   statelog.NewTable[Reply](l, statelog.Later+"replies"),
		named:     map[string]wire.Mark{},
	}
}

// Enter makes a listener known, so that receipts are sent for them.
func (l *Ledger) Enter(name string) {
	if !l.knows(name) {
		l.listeners.Put(name, listenerRow{})
	}
}

func (l *Ledger) knows(name string) bool { return slices.Contains(l.listeners.Keys(), name) }

// Listeners returns every known listener.
func (l *Ledger) Listeners() []Listener {
	var all []Listener
	for _, name := range l.listeners.Keys() {
		all = append(all, l.Listener(name))
	}
	return all
}

// MarkGap records that any listener's servings may be incomplete. The books go,
// since a serving that they cover and that is missing would count as settled.
func (l *Ledger) MarkGap() {
	for _, key := range l.books.Keys() {
		l.books.Delete(key)
	}
	for _, name := range l.listeners.Keys() {
		l.listeners.Put(name, listenerRow{Gap: true})
	}
}

// Listener is one listener's part of the ledger.
type Listener struct {
	Name string
	// Aloud is set by a caller that speaks for itself, and so can do better than given.
	Aloud  bool
	ledger *Ledger
}

// Listener returns a listener's part of the ledger.
func (l *Ledger) Listener(name string) Listener { return Listener{Name: name, ledger: l} }

func (l Listener) key(topic string) string { return l.Name + "/" + topic }

func (l Listener) servings(topic string) []Serving {
	return l.ledger.servings.Get(l.key(topic))
}

func (l Listener) put(topic string, servings []Serving) {
	if len(servings) == 0 {
		l.ledger.servings.Delete(l.key(topic))
	} else {
		l.ledger.servings.Put(l.key(topic), servings)
	}
}

func (l Listener) topics() []string {
	var topics []string
	for _, key := range l.ledger.servings.Keys() {
		if topic, ok := strings.CutPrefix(key, l.key("")); ok {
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

// nextSeq is after every reply, and after everything learnt so far.
func (l Listener) nextSeq() int64 {
	seq, _ := l.latest()
	for _, key := range l.ledger.books.Keys() {
		if strings.HasPrefix(key, l.key("")) {
			for _, s := range l.ledger.books.Get(key).Learnt {
				seq = max(seq, s.Seq)
			}
		}
	}
	return seq + 1
}

// Owed reports whether the listener may hold anything but t's present words.
func (l Listener) Owed(t replica.Topic) bool { return t.Spoken() && l.OwedSince(t) > 0 }

// OwedSince rises whenever there is more to take back on t. It is 0 if there is nothing.
func (l Listener) OwedSince(t replica.Topic) (seq int64) {
	for _, servings := range [][]Serving{l.servings(t.ID), l.book(t.ID).Learnt} {
		for _, s := range servings {
			if !s.Aside && s.outdated(t) {
				seq = max(seq, s.Seq, 1)
			}
		}
	}
	return seq
}

// Holds reports whether the ledger has t's present words for good, so that
// they can be said again on a full disk.
func (l Listener) Holds(t replica.Topic) bool {
	return !l.Owed(t) && slices.ContainsFunc(l.servings(t.ID), func(s Serving) bool { return s.Outcome != "" })
}

// Gap reports whether the listener is owed a warning that the ledger was damaged.
func (l Listener) Gap() bool { return l.ledger.listeners.Get(l.Name).Gap }

// Correction describes what is owed on t, and returns the newest outdated serving.
func (l Listener) Correction(t replica.Topic, now time.Time, zone *time.Location) (c speech.Correction, newest Serving) {
	_, alone := l.latest()
	c = speech.Correction{
		Topic: t.ID, Current: t.Words(), Author: t.Origin.Author, ChangedAt: t.Origin.At,
		Planned: t.Origin.Stage > 0, Set: t.Origin.Set, ReplacedBy: t.Head.ReplacedBy,
		EndsAt: t.Head.EndsAt, Diverged: t.InDoubt(), Now: now, Zone: zone,
	}
	for _, s := range l.held(t.ID) {
		c.Told = append(c.Told, speech.Told{Words: s.Words(), At: s.At, Call: s.Call})
		c.Last = alone == t.ID && s.ID != "" // what was learnt was not just said here
		if s.outdated(t) {
			newest = s
		}
	}
	return c, newest
}

// newServing is of t's present words.
func (l Listener) newServing(t replica.Topic, id string, seq int64, now time.Time) Serving {
	s := Serving{
		ID: id, Seq: seq, Version: t.Head.Version, Hash: t.Head.Hash, Stage: t.Head.Stage, Text: t.Words().Text, State: t.Words().State,
		Doubted: t.Diverged, At: now, Corrects: l.Owed(t),
	}
	s.Run, s.N = l.nextName(t.ID)
	for _, o := range l.book(t.ID).Learnt {
		name := wire.Mark{Run: o.Run, N: o.N}
		if s.Knew = s.Knew.Merge(name); o.mayBePlaying(now) && o.outdated(t) {
			s.Overlaps = append(s.Overlaps, name)
		}
	}
	return s
}

// Repeated notes, for when the disk has room, that words which the ledger Holds were given again.
// Otherwise another room's correction could settle the earlier serving, and this one with it.
func (l Listener) Repeated(t replica.Topic, now time.Time) {
	s := l.newServing(t, rand.Text(), l.nextSeq(), now)
	s.Outcome, s.Edit, s.Knew, s.Overlaps = Interrupted, 1, nil, nil // no report will come
	l.save(t.ID, withServing(l.servings(t.ID), s), l.book(t.ID).Learnt)
}

// Serve durably records that a reply is about to carry these topics' words, and
// the warning of a gap if warns is set. On an error it must not carry new words.
func (l Listener) Serve(topics []replica.Topic, warns bool, now time.Time) (id string, err error) {
	id = rand.Text()
	seq := l.nextSeq()
	before, books := make([][]Serving, len(topics)), make([]book, len(topics))
	for i, t := range topics {
		before[i], books[i] = l.servings(t.ID), l.book(t.ID)
		l.save(t.ID, withServing(before[i], l.newServing(t, id, seq, now)), books[i].Learnt)
	}
	if warns {
		l.ledger.listeners.Put(l.Name, listenerRow{Gap: true, Warning: id})
	}
	if err := l.ledger.log.Sync(); err != nil {
		for i, t := range topics {
			l.store(t.ID, before[i], books[i], nil)
		}
		return "", err
	}
	return id, nil
}
