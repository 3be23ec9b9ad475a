package history

import (
	"slices"
	"strings"
	"time"
)

// readLag is how far behind a confirmed resource read may be. A tool call asks
// the relay first; a read trusts the link until a heartbeat is missed, at 7.5 s.
// The rest is for a busy machine.
const readLag = 10 * time.Second

func (l *listener) checkReply() {
	e := l.event
	l.Replies++
	l.checkForm()
	l.checkSpoken()
	corrected, quoted := map[string]bool{}, map[string][]Words{}
	l.checkStages()
	l.checkReplacements()
	for _, c := range e.entries() {
		if corrected[c.Topic] {
			l.broke(Once, c.Topic, "one reply corrects the topic twice")
		}
		if corrected[c.Topic] = true; c.Topic == "" {
			l.checkDamageWarning()
			continue
		}
		r := parseRetraction(c.Retraction)
		if quoted[c.Topic] = r.words(); r.announces {
			l.checkAnnouncement(l.knowledge(c.Topic), r)
		} else {
			l.checkRetraction(l.knowledge(c.Topic), r)
		}
	}
	if a := e.Answer; a != nil {
		k := l.knowledge(e.Topic)
		if a.Ended {
			l.broke(HonestFreshness, k.topic, "the instruction is given as ended, and no end date has passed")
		}
		l.checkNothingLeft(k, quoted[k.topic], &a.Words)
		l.give(k, a.Words, a.Version, e.doubts(k.topic))
	}
	if !l.refuses() {
		l.checkFreshness(corrected)
		l.checkTogether(corrected)
	}
	if e.Checkpoint > 0 {
		l.Audits += count(e.Confirmed)
		if strings.Contains(e.Text, "no longer confirm") {
			l.broke(NeverMissed, "", "a topic is still in doubt after every divergence was resolved")
		}
		l.settle(l.index, "finished") // every host hears this reply out
		l.audit("was not corrected on asking")
		l.auditForgotten()
	}
}

func (e *Event) doubts(topic string) bool {
	return strings.Contains(e.Text, "no longer confirm the instruction about "+topic)
}

func (l *listener) checkForm() {
	e := l.event
	text, speech := e.Text, e.Speech
	var last retraction
	for i, c := range e.Corrections {
		// The rest of a set goes without a stop of its own, and announcements come after all that is taken back.
		r := parseRetraction(c.Retraction)
		inPlace := r.announces || !last.announces && (r.stops || i > 0 && tooStale.MatchString(c.Retraction))
		last = r
		var inText, inSpeech bool
		text, inText = strings.CutPrefix(strings.TrimSpace(text), c.Retraction)
		speech, inSpeech = strings.CutPrefix(strings.TrimSpace(speech), c.Retraction)
		if !inText || !inSpeech || !inPlace {
			l.broke(StopFirstVerbatim, c.Topic, "the reply does not open with the stop")
		}
	}
	if strings.Contains(text, "Wait — ") || strings.Contains(speech, "Wait — ") {
		l.broke(StopFirstVerbatim, e.Topic, "a stop comes after other words, or is not among the corrections")
	}
	// No text in a run is about bearing weight, so neither can be certain.
	if strings.Contains(e.Speech, "In plain terms") || strings.Contains(e.Speech, "don’t do that") {
		l.broke(StopFirstVerbatim, e.Topic, "the reply adds a meaning that the words do not have")
	}
	// Aloud, a topic's retraction stands in for its answer, and is checked on its own.
	retracted := slices.ContainsFunc(e.Corrections, func(c Correction) bool { return c.Topic == e.Topic })
	if a := e.Answer; a != nil && (!strings.Contains(e.Text, a.Text) || !retracted && !strings.Contains(e.Speech, a.Text)) {
		l.broke(StopFirstVerbatim, e.Topic, "the reply does not say %v", a.Words)
	}
}

func (l *listener) checkRetraction(k *knowledge, r retraction) {
	e := l.event
	l.Retractions++
	l.Doubts += count(r.doubt)
	l.Withheld += count(r.withheld)
	repeat := false
	var relayed []Words
	for _, q := range r.quoted {
		w := q.Words
		s, held := l.quotable(k, q)
		if held && s.of != nil && s.of.host != l.Host {
			relayed = append(relayed, w)
			l.Called += count(q.call)
			l.Relayed += count(!q.call)
		}
		k.forgotten = slices.DeleteFunc(k.forgotten, func(s serving) bool { return s.same(w) })
		switch {
		case r.now != nil && w.same(*r.now):
			l.broke(SameWords, k.topic, "%v is retracted in favour of the same words", w)
		case !held && k.retracted[w.folded()]:
			l.broke(Once, k.topic, "%v is retracted again, with no crash or failed write to excuse it", w)
		case !held:
			l.broke(OnlyWhatWasTold, k.topic, "the retraction quotes %v, which this listener does not hold from that teller", w)
		case !k.ever[w]:
			l.broke(StopFirstVerbatim, k.topic, "the retraction quotes %v, which is not how it was said", w)
		}
		repeat = repeat || k.retracted[w.folded()] && !holds(k.must, w) && s.event != adopted
		k.retracted[w.folded()] = true
	}
	l.Repeats += count(repeat)

	switch {
	case r.ended:
		l.broke(HonestFreshness, k.topic, "the retraction speaks of an end date, and none has passed")
	case r.withheld:
		if !l.diskFull {
			l.broke(NeverMissed, k.topic, "the new words are withheld, though the disk has room")
		}
	case r.now != nil && len(r.quoted) > 0:
		l.checkNothingLeft(k, r.words(), r.now)
		if l.diskFull && r.now.Text == "" {
			// It may not have been recorded, and it left the listener with no words to follow.
			k.may, k.must = append(k.may, serving{Words: *r.now, event: -1}), nil
			k.ever[*r.now] = true
		} else {
			l.give(k, *r.now, 0, r.doubt)
			for _, w := range relayed {
				l.checkOrder(k, w)
			}
		}
	case r.doubt && len(r.quoted) == 0:
		l.checkWarning(k)
	default:
		l.broke(StopFirstVerbatim, k.topic, "the retraction does not say what was told and what applies now")
	}
	if r.doubt && r.now != nil && !k.lostAny(e.Returned) {
		l.broke(HonestFreshness, k.topic, "%v is doubted, and the relay has lost no revision of it", *r.now)
	}
}

// checkWarning checks a retraction that says only that the words can no longer be confirmed.
func (l *listener) checkWarning(k *knowledge) {
	now := l.event.Returned
	unwarned := func(s serving) bool {
		return s.doubted == 0 || slices.ContainsFunc(l.Faults, func(f Fault) bool { return f.lossy() && s.doubted < f.End && f.Struck < now })
	}
	if !slices.ContainsFunc(k.may, func(s serving) bool { return unwarned(s) && k.doubtful(s.Words, now) }) {
		l.recall(k, func(t *telling) bool {
			return slices.ContainsFunc(t.words, func(w Words) bool { return k.doubtful(w, now) })
		})
	}
	switch {
	case len(k.may) == 0:
		l.broke(OnlyWhatWasTold, k.topic, "the listener is stopped over a topic that they were never told")
	case !slices.ContainsFunc(k.may, unwarned):
		l.broke(Once, k.topic, "the warning of divergence is given again")
	case !slices.ContainsFunc(k.may, func(s serving) bool { return k.doubtful(s.Words, now) }):
		l.broke(SameWords, k.topic, "the listener is stopped over words that the relay has not lost")
	}
	warned := k.may
	if len(k.must) > 0 {
		warned = k.must[:1]
		l.checkNothingLeft(k, nil, &warned[0].Words)
	}
	for _, s := range slices.Clone(warned) {
		// The warning is about the device's own revision, which may spell the same words differently.
		for _, p := range k.reach(k.at, now) {
			k.ever[p.Words] = k.ever[p.Words] || p.same(s.Words)
		}
		if s.event, s.doubted, s.of = l.index, now, l.telling(k); l.diskFull {
			s.event = -1 // it may not have been recorded, so it displaces nothing
		}
		k.may = append(k.may, s)
		if len(k.must) > 0 {
			k.must = append(k.must, s)
		}
	}
}

// checkNothingLeft requires that all that the listener may act on is now, or is quoted.
func (l *listener) checkNothingLeft(k *knowledge, quoted []Words, now *Words) {
	for _, s := range k.must {
		if !s.same(*now) && !slices.ContainsFunc(quoted, s.same) {
			l.broke(NeverMissed, k.topic, "the listener is given %v, and %v is not taken back", *now, s.Words)
			return
		}
	}
}

// since returns the time that a confirmed reply vouches for.
func (e *Event) since() Time {
	if e.Kind == Read {
		return e.Invoked - readLag
	}
	return e.Invoked
}

// give checks words that a reply gives as current. version is zero if it names none.
func (l *listener) give(k *knowledge, w Words, version int, doubted bool) {
	e := l.event
	unlike := func(n *node) bool { return n.Words != w || n.sent > e.Returned || version != 0 && n.Version != version }
	sources := slices.DeleteFunc(slices.Clone(k.byWords[w.folded()]), unlike)
	onward := slices.DeleteFunc(k.reach(k.at, e.Returned), func(p position) bool { return unlike(p.node) })
	switch {
	case len(sources) == 0:
		l.broke(StopFirstVerbatim, k.topic, "the listener is given %v, which no author had stored in that form", w)
	case len(onward) > 0:
		if l.diskFull && k.savedAt == nil {
			k.savedAt = k.at
		}
		k.at = onward
	case !k.at[0].same(w):
		l.broke(NeverBackwards, k.topic, "the device goes from %v (version %d) to %v (version %d), which does not follow it",
			k.at[0].Words, k.at[0].Version, w, sources[0].Version)
		k.at = []position{{node: sources[len(sources)-1]}}
	}
	if e.Confirmed && len(sources) > 0 && (!doubted || e.Topic == "" || e.Topic == k.topic) && !k.anyCurrent(sources, e.since(), e.Returned) {
		l.broke(HonestFreshness, k.topic, "%v is confirmed, though it had been replaced or lost before the call began", w)
	}
	// A stage came with its revision, however much later it starts.
	if l.Barred != 0 && len(sources) > 0 && !slices.ContainsFunc(sources, func(n *node) bool { return k.byID[n.ID][0].sent < l.Barred }) {
		l.broke(NeedToKnow, k.topic, "the device gives %v, which was written after it was revoked", w)
	}
	s := serving{Words: w, event: l.index, of: l.telling(k)}
	if doubted {
		s.doubted = e.Returned
	}
	if l.diskFull && len(e.Corrections) == 0 && holds(k.may, w) {
		s.event = -1 // words that the ledger has already need no record
	}
	k.must, k.may, k.ever[w] = append(k.must, s), append(k.may, s), true
	delete(k.retracted, w.folded())
}

// checkFreshness holds a reply's silence to account.
func (l *listener) checkFreshness(corrected map[string]bool) {
	e := l.event
	l.Confirmed += count(e.Confirmed)
	l.Unconfirmed += count(!e.Confirmed)
	if !e.Confirmed && !strings.Contains(e.Text, "[UNCONFIRMED") && (e.Answer != nil || e.Topic == "") {
		l.broke(HonestFreshness, e.Topic, "the reply is unconfirmed, and its text does not say so")
	}
	for topic, version := range e.Listed {
		if k := l.knowledge(topic); e.Confirmed && !k.anyCurrent(k.byVersion[version], e.since(), e.Returned) {
			l.broke(HonestFreshness, topic, "version %d is confirmed, though it had been replaced or lost before the call began", version)
		}
	}
	for _, k := range l.known {
		if corrected[k.topic] || !e.wholePlan() {
			continue
		}
		// An answer's confirmation does not cover another topic that the listener knows to be in doubt.
		vouched := e.Confirmed && (e.Topic == "" || !slices.ContainsFunc(k.must, func(s serving) bool { return s.doubted != 0 }))
		version, listed := e.Listed[k.topic]
		for _, s := range k.must {
			sources := k.byWords[s.folded()]
			if listed && !slices.ContainsFunc(sources, func(n *node) bool { return n.Version == version }) ||
				vouched && !k.anyCurrent(sources, e.since(), e.Returned) {
				l.broke(NeverMissed, k.topic, "the listener holds %v, which had been replaced, and the reply does not correct it", s.Words)
				break
			}
		}
	}
}

// refuses reports whether the reply is that of a revoked device, which claims nothing.
func (l *listener) refuses() bool {
	e := l.event
	return l.Revoked != 0 && l.Revoked < e.Returned && e.Answer == nil && len(e.Corrections) == 0 && strings.Contains(e.Text, "revoked")
}

// audit requires that the listener holds nothing but a checkpoint's words.
func (l *listener) audit(failure string) {
	for _, k := range l.known {
		for _, s := range k.must {
			if l.stale(k, s) {
				l.broke(NeverMissed, k.topic, "after healing the listener still holds %v, and %s", s.Words, failure)
				break
			}
		}
	}
}

// auditForgotten requires that a wiped device has taken back what it had said, or warned that it cannot.
func (l *listener) auditForgotten() {
	for _, k := range l.known {
		if i := slices.IndexFunc(k.forgotten, func(s serving) bool { return l.stale(k, s) }); i >= 0 {
			l.broke(NeverMissed, k.topic, "the home was wiped, and %v was neither taken back nor warned of", k.forgotten[i].Words)
		}
	}
}

// stale reports whether a serving still stands against the words of the checkpoint in hand.
func (l *listener) stale(k *knowledge, s serving) bool {
	head := l.heads[l.event.Checkpoint-1][topicKey{l.Patient, k.topic}]
	return (head == nil || !s.same(head.Words)) && !l.settledElsewhere(k, s)
}
