package heard

import (
	"reflect"
	"slices"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// maxMarks bounds how many runs a book remembers, besides those with open tellings.
const maxMarks = 32

// book is the part of a listener's topic that is shared with the relay. With the
// servings it makes a wire.Ledger.
type book struct {
	// Learnt is what the relay says the listener was told: in another room, by
	// telephone, or from this home in servings that it has lost.
	Learnt []Serving `json:"learnt,omitempty"`
	// Seen covers every serving that has a name, so one that leaves the ledger is settled.
	Seen telling.Seen `json:"seen,omitempty"`
}

func (l Listener) book(topic string) book { return l.ledger.books.Get(l.key(topic)) }

// held returns all that the listener may hold and this device has not taken back, oldest first.
func (l Listener) held(topic string) []Serving {
	all := slices.Clone(l.servings(topic))
	for _, learnt := range l.book(topic).Learnt {
		if !learnt.Aside { // the clock orders only the sentences, and settles nothing
			at := slices.IndexFunc(all, func(s Serving) bool { return s.At.After(learnt.At) })
			if at < 0 {
				at = len(all)
			}
			all = slices.Insert(all, at, learnt)
		}
	}
	return all
}

// save replaces a topic's tellings. Those that it leaves out are thereby settled.
func (l Listener) save(topic string, servings, learnt []Serving) {
	b := l.book(topic)
	before, after := slices.Concat(l.servings(topic), b.Learnt), slices.Concat(servings, learnt)
	for _, s := range slices.Concat(before, after) {
		if run, n := l.nameOf(s); !b.Seen.Covers(run, n) || l.index(after, run, n) < 0 {
			b.Seen = b.Seen.Touch(run, n)
		}
	}
	l.store(topic, servings, book{Learnt: learnt, Seen: b.Seen}, before)
}

// store writes what has changed. It keeps the marks of the open tellings, and of also.
func (l Listener) store(topic string, servings []Serving, b book, also []Serving) {
	needed := slices.Concat(servings, b.Learnt, also)
	b.Seen = b.Seen.Trim(maxMarks, func(run string) bool {
		return slices.ContainsFunc(needed, func(s Serving) bool { r, _ := l.nameOf(s); return r == run })
	})
	if old := l.book(topic); !slices.Equal(old.Seen, b.Seen) || !sameServings(old.Learnt, b.Learnt) {
		l.ledger.books.Put(l.key(topic), b)
	}
	if !sameServings(l.servings(topic), servings) {
		l.put(topic, servings)
	}
}

func sameServings(a, b []Serving) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

// nameOf returns a serving's name. One that a released plugin wrote has none of its own.
func (l Listener) nameOf(s Serving) (run string, n int) {
	if s.Run == "" {
		return telling.Fingerprint(l.Name, s.told()), 1
	}
	return s.Run, s.N
}

func (l Listener) index(servings []Serving, run string, n int) int {
	return slices.IndexFunc(servings, func(s Serving) bool { r, m := l.nameOf(s); return r == run && m == n })
}

// nextName names a new serving. If the file has lost any of this run's, a mark for
// the next would settle them, so it starts another run.
func (l Listener) nextName(topic string) (run string, n int) {
	last := l.ledger.named[l.key(topic)]
	if last.N == 0 || l.book(topic).Seen.Last(last.Run) != last.N {
		last = wire.Mark{Run: telling.NewRun()}
	}
	last.N++
	l.ledger.named[l.key(topic)] = last
	return last.Run, last.N
}

// seen returns the book's marks, with any that a released plugin has left out.
func (l Listener) seen(topic string) telling.Seen {
	seen := l.book(topic).Seen
	for _, s := range l.servings(topic) {
		if run, n := l.nameOf(s); !seen.Covers(run, n) {
			seen = seen.Merge(wire.Mark{Run: run, N: n})
		}
	}
	return seen
}

// shared returns what the relay is told of t, or nil if that is too much to send.
func (l Listener) shared(t replica.Topic) *wire.Ledger {
	all := slices.Concat(l.book(t.ID).Learnt, l.servings(t.ID))
	if len(all) > telling.MaxOpen {
		return nil
	}
	out := &wire.Ledger{Seen: l.seen(t.ID)}
	for _, s := range all {
		run, n := l.nameOf(s)
		out.Open = append(out.Open, wire.Telling{
			Run: run, N: n, Edit: s.Edit, Told: s.told(), Evidence: s.evidence(), Playing: s.Outcome == "", Corrects: s.Corrects,
			Call: s.Call, Device: s.Device, Aside: s.Aside, Current: s.Hash != t.Head.Hash && speech.SameWords(s.Text, t.Words().Text),
		})
	}
	return out
}

// Learn merges in the relay's ledger of t. It returns false, and does nothing, if
// that cannot be done yet: words newer than the device's own must not be taken back.
func (l *Ledger) Learn(theirs wire.Ledger, t replica.Topic) bool {
	if !t.Spoken() || !t.Follows() || !record.ValidID(theirs.Listener) {
		return false
	}
	l.learnBacklog(theirs)
	var open []Serving
	for _, told := range theirs.Open {
		text, ok := theirs.Words[told.Key()]
		if !ok || told.Version > t.Head.Version || told.Hash == t.Head.Hash && told.Stage > t.Head.Stage {
			return false
		}
		open = append(open, learnt(told, text))
	}
	// A listener of this home comes back with their servings. Nobody else is made up.
	if !l.knows(theirs.Listener) && !slices.ContainsFunc(open, Serving.fromThisHome) {
		return false
	}
	l.Enter(theirs.Listener)
	l.Listener(theirs.Listener).merge(t.ID, open, telling.Seen(nil).Merge(theirs.Seen...))
	return true
}

func (l Listener) merge(topic string, open []Serving, theirs telling.Seen) {
	settled := func(s Serving) bool {
		run, n := l.nameOf(s)
		return theirs.Covers(run, n) && l.index(open, run, n) < 0
	}
	seen := l.seen(topic)
	all := slices.DeleteFunc(slices.Clone(l.book(topic).Learnt), settled)
	for _, s := range open {
		if i := l.index(all, s.Run, s.N); i >= 0 && (s.Edit > all[i].Edit || s.Edit == all[i].Edit && s.Outcome != "") {
			s.Aside, s.Seq = all[i].Aside, all[i].Seq
			all[i] = s
		} else if !seen.Covers(s.Run, s.N) {
			s.Seq = l.nextSeq()
			all = append(all, s)
		}
	}
	l.store(topic, slices.DeleteFunc(slices.Clone(l.servings(topic)), settled), book{Learnt: all, Seen: seen.Merge(theirs...)}, open)
}

func learnt(t wire.Telling, text string) Serving {
	s := Serving{
		Run: t.Run, N: t.N, Edit: t.Edit, Version: t.Version, Hash: t.Hash, Stage: t.Stage, Text: text, State: t.State, At: t.At,
		Evidence: t.Evidence, Corrects: t.Corrects, Call: t.Call, Device: t.Device, Aside: t.Aside,
	}
	if t.Evidence != "" {
		s.Outcome = Finished
	} else if !t.Playing {
		s.Outcome = Interrupted
	}
	return s
}
