package history

import (
	"cmp"
	"maps"
	"slices"
)

// adopted stands in a serving for the event of a telling made elsewhere.
const adopted = -2

// inherit starts a listener from what its home held before it was wiped, copied or rejoined.
func (l *listener) inherit(from *listener) {
	l.synced, l.mayWarn = from.synced, from.mayWarn
	for topic, was := range from.known {
		k := l.knowledge(topic)
		k.ever, k.retracted, k.at = maps.Clone(was.ever), maps.Clone(was.retracted), was.at
		for _, s := range slices.Concat(was.may, was.unsaved) {
			s.event = adopted
			k.may = append(k.may, s)
		}
		for _, s := range was.must {
			if s.event = adopted; l.Origin.Kept {
				k.must = append(k.must, s)
			} else if l.Origin.Damaged {
				k.forgotten = append(k.forgotten, s)
			}
		}
		if !l.Origin.Kept {
			k.at = nil
		}
	}
	l.mayWarn = l.mayWarn || l.Origin.Damaged
}

// learn brings what the device may and must know of other tellings up to the event in hand.
func (l *listener) learn() {
	e := l.event
	if e.confirms() && !l.diskFull {
		l.synced = e.Invoked
	}
	for _, k := range l.known {
		for ; k.admitted < len(k.tellings) && k.tellings[k.admitted].invoked <= e.Returned; k.admitted++ {
			if t := k.tellings[k.admitted]; t.host != l.Host && t.reaches(l.Host) && t.gone >= l.synced {
				k.admit(t)
			}
		}
		k.elsewhere = slices.DeleteFunc(k.elsewhere, func(t *telling) bool {
			known := e.confirms() && !l.diskFull && t.stored.lasting() < e.Invoked && !l.mayHaveLost(t.invoked) && !k.mayBeDiverged(e.Returned)
			if known {
				answered := k.followedBy(t, t.words[0], e.Returned, func(t *telling) bool { return t.host != nil && t.host.Home == l.Home })
				l.adopt(k, t, !answered && !k.doubtful(t.words[0], e.Returned))
			}
			return known || t.gone < l.synced
		})
		gone := func(s serving) bool { return s.of != nil && s.of.gone < l.synced }
		k.may = slices.DeleteFunc(k.may, gone)
		k.must = slices.DeleteFunc(k.must, func(s serving) bool { return gone(s) || l.settledElsewhere(k, s) })
	}
}

// mayBeDiverged reports whether the device may hold a lost revision. It then learns nothing,
// for it would be taking back the relay's words in favour of those.
func (k *knowledge) mayBeDiverged(now Time) bool {
	if len(k.at) == 0 {
		return k.lostAny(now)
	}
	return slices.ContainsFunc(k.reach(k.at, now), func(p position) bool { return p.lostBy(now) })
}

func (k *knowledge) admit(t *telling) {
	k.elsewhere = append(k.elsewhere, t)
	for _, w := range t.words {
		k.ever[w] = true
		// Any spelling will do if it was not spoken, or if the relay has lost the one that was.
		if t.host == nil || !t.heard || k.doubtful(w, forever) {
			for _, n := range k.byWords[w.folded()] {
				k.ever[n.Words] = true
			}
		}
	}
}

// mayHaveLost reports whether a failover or restore can undo something that the relay was sent since a time.
func (l *listener) mayHaveLost(since Time) bool {
	return slices.ContainsFunc(l.Faults, func(f Fault) bool {
		return f.lossy() && f.Target == l.Store && f.Start <= l.event.Returned && f.End >= since
	})
}

func (l *listener) settledElsewhere(k *knowledge, s serving) bool {
	return s.of != nil && k.followedBy(s.of, s.Words, l.event.Returned, func(t *telling) bool { return t.host != l.Host && t.maySettle(s.of) })
}

// adopt treats a telling made elsewhere as the device's own.
func (l *listener) adopt(k *knowledge, t *telling, owed bool) {
	for _, w := range t.words {
		s := serving{Words: w, event: adopted, of: t}
		k.may = append(k.may, s)
		if t.doubted {
			s.doubted = t.returned
		}
		if owed {
			k.must = append(k.must, s)
		}
	}
}

// recall adopts a telling made elsewhere that would explain what the device has
// said. Of several it takes the one that the device must soonest have known anyway.
func (l *listener) recall(k *knowledge, explains func(*telling) bool) *telling {
	candidates := slices.DeleteFunc(slices.Clone(k.elsewhere), func(t *telling) bool { return !explains(t) })
	if len(candidates) == 0 {
		return nil
	}
	t := slices.MinFunc(candidates, func(a, b *telling) int {
		return cmp.Compare(min(a.gone, a.stored.lasting()), min(b.gone, b.stored.lasting()))
	})
	if !l.diskFull { // or the device may have to learn it again
		k.elsewhere = slices.DeleteFunc(k.elsewhere, func(o *telling) bool { return o == t })
	}
	l.adopt(k, t, false)
	return t
}

// quotable returns the serving that a quotation can be of: a call's for the care team's words, else a device's.
func (l *listener) quotable(k *knowledge, q quotation) (serving, bool) {
	fits := func(s serving) bool { return s.same(q.Words) && s.called() == q.call }
	if !slices.ContainsFunc(k.may, fits) {
		l.recall(k, func(t *telling) bool { return t.gives(q.Words) && (t.host == nil) == q.call })
	}
	if i := slices.IndexFunc(k.may, fits); i >= 0 {
		return k.may[i], true
	}
	return serving{}, false
}

// checkOrder requires that words told elsewhere are not taken back in favour of
// earlier ones, by a device that has yet to receive them.
func (l *listener) checkOrder(k *knowledge, quoted Words) {
	now := l.event.Returned
	for _, n := range k.byWords[quoted.folded()] {
		if n.sent <= now && (n.lostBy(now) || slices.ContainsFunc(k.at, func(p position) bool { return !n.follows(p.node) })) {
			return
		}
	}
	if len(k.at) > 0 {
		l.broke(NeverBackwards, k.topic, "%v is taken back in favour of %v, which it replaced", quoted, k.at[0].Words)
	}
}

// checkDamageWarning allows the warning that the ledger is damaged after a wipe, until it has been heard out.
func (l *listener) checkDamageWarning() {
	if !l.mayWarn {
		l.broke(Once, "", "the listener is warned of damage, with none that is new")
	}
	_, closed, _ := l.fate(l.Host, l.index)
	l.mayWarn = l.mayWarn && closed == forever
	for _, k := range l.known {
		k.forgotten = nil
	}
}
