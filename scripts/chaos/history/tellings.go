package history

import (
	"cmp"
	"slices"
	"sort"
)

// telling is one occasion on which a topic's words may have reached a listener:
// a reply, or a telephone call.
type telling struct {
	host              *Host // nil for a call
	event             int
	invoked, returned Time
	// words holds the one wording that was heard, or else each that the teller may have recorded.
	words   []Words
	heard   bool
	doubted bool
	quoted  []Words // what it took back

	finished Time // when it was played out, or the report of that began; forever if it was not
	closed   Time // by when its device had recorded that; forever if that is not sure
	dropped  Time // as closed, for a report that it never started

	stored period // when the relay is known to have held it
	// gone is when the relay is known to have held that it was settled.
	gone Time
	// retracted is the earliest that the patient can have heard it taken back.
	retracted Time
}

// period is from one time until another. The zero value is not never.
type period struct{ from, until Time }

var never = period{forever, forever}

func (p period) spans(from, to Time) bool { return p.from < from && to < p.until }

// lasting returns when the period began, if it has no end.
func (p period) lasting() Time {
	if p.until != forever {
		return forever
	}
	return p.from
}

func (t *telling) gives(w Words) bool { return slices.ContainsFunc(t.words, w.same) }

func (t *telling) mentions(w Words) bool { return t.gives(w) || slices.ContainsFunc(t.quoted, w.same) }

// reaches reports whether the relay passes t on to h.
func (t *telling) reaches(h *Host) bool {
	if t.host == nil {
		return h.For != ForCarer
	}
	return t.host.Home == h.Home || t.host.For == ForPatient && h.For == ForPatient
}

// maySettle reports whether t, once finished, settles an earlier telling that it knew of.
func (t *telling) maySettle(earlier *telling) bool {
	if t.host == nil {
		return earlier.host == nil || earlier.host.Revoked != 0 && earlier.host.Revoked < t.returned
	}
	return earlier.reaches(t.host) && (earlier.host == nil || earlier.host.Home == t.host.Home || t.host.Reports)
}

// followedBy reports whether a telling that counts had finished by a time, and may have
// known of t, whose words are w. A reply that knew has either quoted them or given them.
func (l *lineage) followedBy(t *telling, w Words, by Time, counts func(later *telling) bool) bool {
	return slices.ContainsFunc(l.tellings[l.begunBy(t.invoked-longestCall):l.begunBy(by)], func(later *telling) bool {
		return later != t && later.returned > t.invoked && later.finished < by && counts(later) && (later.host == nil || later.mentions(w))
	})
}

// begunBy counts the tellings that began before a time.
func (l *lineage) begunBy(t Time) int {
	return sort.Search(len(l.tellings), func(i int) bool { return l.tellings[i].invoked >= t })
}

// findTellings fills each lineage's tellings, in the order that they began.
func (c *checker) findTellings() {
	for i := range c.Hosts {
		c.findReplies(&c.Hosts[i])
	}
	for _, call := range c.Calls {
		t := &telling{
			invoked: call.Invoked, returned: call.Returned, words: []Words{call.Words}, heard: call.Outcome == Acknowledged,
			finished: call.Invoked, closed: forever, dropped: forever, stored: never,
		}
		if t.heard {
			t.stored = c.kept(call.Store, call.Invoked, call.Returned)
		}
		line := c.lineage(call.Patient, call.Topic)
		line.tellings = append(line.tellings, t)
	}
	for key, line := range c.topics {
		slices.SortStableFunc(line.tellings, func(a, b *telling) int { return cmp.Compare(a.invoked, b.invoked) })
		for i, t := range line.tellings {
			t.gone = min(c.settlement(line, t, line.tellings[i+1:]), c.sweep(key, t))
		}
	}
}

func (c *checker) findReplies(h *Host) {
	synced := h.Born
	for i := range h.Events {
		e := &h.Events[i]
		if e.Kind != Tool && e.Kind != Read {
			continue
		}
		reply := telling{host: h, event: i, invoked: e.Invoked, returned: e.Returned, stored: never}
		reply.finished, reply.closed, reply.dropped = c.fate(h, i)
		if !e.Unanswered && !c.diskFull(h, e) && reply.dropped == forever {
			reply.stored = c.uploaded(h, e.Returned)
		}
		entries := e.entries()
		for key, line := range c.topics {
			if t := reply; key.patient == h.Patient && t.read(e, entries, key.topic, line, synced) {
				line.tellings, c.told[spoken{h, i, key.topic}] = append(line.tellings, &t), &t
			}
		}
		if e.confirms() {
			synced = e.Invoked
		}
	}
}

// spoken names the telling of one topic in one of a host's events.
type spoken struct {
	host  *Host
	event int
	topic string
}

// confirms reports whether the device had asked the relay, and had its answer.
func (e *Event) confirms() bool { return e.Kind == Tool && e.Confirmed }

// read fills in what a reply said of a topic, and reports whether that makes it a
// telling. The device was up to date at synced.
func (t *telling) read(e *Event, entries []Correction, topic string, line *lineage, synced Time) bool {
	var r retraction
	if i := slices.IndexFunc(entries, func(c Correction) bool { return c.Topic == topic }); i >= 0 {
		r = parseRetraction(entries[i].Retraction)
	}
	t.quoted, t.doubted = r.words(), r.doubt || e.doubts(topic)
	switch {
	case r.now != nil:
		t.words, t.heard = []Words{*r.now}, true
	case e.Answer != nil && e.Topic == topic:
		t.words, t.heard = []Words{e.Answer.Words}, true
	case r.doubt && !r.withheld, e.Unanswered && (e.Topic == topic || e.wholePlan() || line.inSets):
		// The ledger has the device's own words, though none were spoken.
		t.stored = never
		for _, n := range line.all {
			if n.sent <= e.Returned && line.current(n, synced, e.Returned) || n.lostBy(e.Returned) && n.losses[len(n.losses)-1].End > synced {
				t.words = append(t.words, n.Words)
			}
		}
	}
	return len(t.words) > 0
}

// fate looks ahead for what became of a host's reply.
func (c *checker) fate(h *Host, reply int) (finished, closed, dropped Time) {
	finished, closed, dropped = forever, forever, forever
	e := &h.Events[reply]
	if e.Unanswered {
		return finished, closed, dropped
	}
	playback := ""
	if !h.Reports {
		finished, playback = e.Returned, "finished"
	}
	next := h.after(reply)
	if next == nil {
		return finished, closed, dropped
	}
	if next.Kind == Report {
		if playback = next.Playback; playback == "finished" {
			finished = next.Invoked
		}
	}
	switch sure := next.Kind != Crash && !next.Unanswered && !c.diskFull(h, e) && !c.diskFull(h, next); {
	case playback == "finished" && sure:
		closed = next.Returned
	case playback == "not_started" && sure:
		dropped = next.Returned
	case playback == "not_started":
		dropped = forever - 1 // the relay may never hear of it
	}
	return finished, closed, dropped
}

// after returns what h did next after an event, or nil.
func (h *Host) after(event int) *Event {
	rest := h.Events[event+1:]
	if i := slices.IndexFunc(rest, func(e Event) bool { return e.Kind != Notified }); i >= 0 {
		return &rest[i]
	}
	return nil
}

func (c *checker) diskFull(h *Host, e *Event) bool {
	return slices.ContainsFunc(c.Faults, func(f Fault) bool {
		return f.Kind == LedgerFull && f.Target == h.Name && f.Start <= e.Returned && e.Invoked <= f.End
	})
}

// uploaded returns when the relay held what h's device had done by a time.
func (c *checker) uploaded(h *Host, done Time) period {
	i := sort.Search(len(h.Uploads), func(i int) bool { return h.Uploads[i].Covers > done })
	if i == len(h.Uploads) {
		return never
	}
	return c.kept(h.Store, done, h.Uploads[i].Stored)
}

// kept returns when a store held something that it took in between two times.
func (c *checker) kept(store string, from, to Time) period {
	p := period{to, forever}
	for _, f := range c.Faults {
		if f.lossy() && f.Target == store && to >= f.Start && from <= f.End {
			p.until = min(p.until, f.Struck)
		}
	}
	return p
}

// settlement returns when the relay is known to have held, for good, that t was
// settled by one of the later tellings, or that it never started.
func (c *checker) settlement(line *lineage, t *telling, later []*telling) Time {
	gone := forever
	if t.host != nil {
		gone = c.uploaded(t.host, t.dropped).lasting()
	}
	for _, next := range later {
		if next.invoked > gone || next.invoked > t.returned+longestCall {
			break
		}
		if next.closed == forever || !next.maySettle(t) {
			continue
		}
		// However often it asks, a device learns nothing of others' tellings while it holds a lost
		// revision, and never learns the words of one that it did not hold.
		lost := func(w Words) bool { return line.doubtful(w, next.returned) }
		learnt := !slices.ContainsFunc(next.words, lost) && !slices.ContainsFunc(t.words, lost)
		if next.host == t.host || learnt && c.knownOver(t, next) < c.lastSync(next) {
			// If a first report of it is lost, nothing says that a later one repeats it.
			if at := c.uploaded(next.host, next.closed).lasting(); at != forever || next.host != t.host {
				gone = min(gone, at)
			} else {
				break
			}
		}
	}
	return gone
}

// knownOver returns when the relay held t for good, and that it was no longer playing. Until
// then it can end after next, so another room's correction does not settle it.
func (c *checker) knownOver(t, next *telling) Time {
	if t.host == nil || !t.host.Reports || t.host.Home == next.host.Home {
		return t.stored.lasting()
	}
	if after := t.host.after(t.event); after != nil && after.Kind == Report && !after.Unanswered {
		return max(t.stored.lasting(), c.uploaded(t.host, after.Returned).lasting())
	}
	return forever
}

// lastSync returns a time from which t's device knew, when it made t, all that the relay held.
func (c *checker) lastSync(t *telling) Time {
	for i := t.event; i >= 0 && t.host.Events[i].Kind != Crash; i-- {
		if e := &t.host.Events[i]; e.confirms() {
			return e.Invoked
		}
	}
	return 0
}

// sweep returns the end of the first checkpoint at which none of t's words were the
// topic's. Nothing is owed then, so it has been settled.
func (c *checker) sweep(key topicKey, t *telling) Time {
	for i, point := range c.Checkpoints {
		if head := c.heads[i][key]; t.returned < point.At && head != nil && !t.gives(head.Words) {
			return point.Done
		}
	}
	return forever
}

// Orphans lists, as patient and topic, where words may have been told that nobody
// can now quote: the relay lost their revision, and the home that said them was lost too,
// or could not save that it had.
func Orphans(h *History) map[[2]string]bool {
	orphans := map[[2]string]bool{}
	for key, line := range newChecker(h).topics {
		for _, t := range line.tellings {
			unsaved := func(f Fault) bool {
				return f.Kind == LedgerFull && f.Target == t.host.Name && f.Start <= t.returned && t.returned <= f.End
			}
			if t.host != nil && (t.host.Ended != 0 && t.gone == forever || slices.ContainsFunc(h.Faults, unsaved)) && slices.ContainsFunc(t.words, func(w Words) bool { return line.doubtful(w, forever) }) {
				orphans[[2]string{key.patient, key.topic}] = true
			}
		}
	}
	return orphans
}
