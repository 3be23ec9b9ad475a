package history

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// StagesOnTime holds if a stage is never spoken early, missed, or dropped unless its author says so.
const StagesOnTime Guarantee = "Stages on time"

// drift is how far the wall clock, which stages go by, may move against the history's.
const drift = 5 * time.Millisecond

// at returns r as it stands at a time, with the words then in force.
func (r Revision) at(t Time) *Revision {
	for _, s := range r.Stages {
		if s.From <= t {
			r.Text = s.Text
		}
	}
	return &r
}

// addStages follows n with a node for each of its stages. To the rest of the checker,
// a stage is a revision that is sent, and acknowledged, when it is due.
func (l *lineage) addStages(n *node) {
	held := slices.IndexFunc(l.floors, func(f floor) bool { return f.node == n })
	for i, s := range n.Stages {
		stage := &node{Revision: n.at(s.From), stage: i + 1, sent: max(n.sent, s.From-drift), settled: n.settled, kept: n.kept, losses: n.losses}
		if l.add(stage); held >= 0 {
			l.floors = append(l.floors, floor{stage, max(l.floors[held].from, s.From+drift), forever})
		}
		l.staged = append(l.staged, stage)
	}
}

// checkDropped requires that a write which was stored, with no stages and no leave to drop any, found none to come.
func (c *checker) checkDropped(r *Revision, a Attempt) {
	if r.Prev == 0 || r.DropStages || a.Outcome != Acknowledged {
		return
	}
	if slices.ContainsFunc(c.Revisions[r.Prev-1].Stages, func(s Stage) bool { return s.From-drift > a.Returned && !slices.Contains(r.Stages, s) }) {
		detail := fmt.Sprintf("revision %d dropped a future stage, and did not say that it meant to", r.ID)
		c.Violations = append(c.Violations, Violation{StagesOnTime, a.Returned, "", r.Patient, r.Topic, detail})
	}
}

// checkStages requires that no part of a reply has a stage's words before they are due, and that an
// answer is not from before one that is. Offline, a device's idea of the time lags as a read may.
func (l *listener) checkStages() {
	e := l.event
	for _, k := range l.known {
		for _, n := range k.staged {
			if n.sent > e.Returned && n.Attempts[0].Invoked < e.Returned && strings.Contains(e.Text+e.Speech, n.Text) && !k.sentBy(n.Words, e.Returned) {
				l.broke(StagesOnTime, k.topic, "%v is spoken %v early", n.Words, n.sent-e.Returned)
			}
		}
	}
	if e.Answer == nil {
		return
	}
	due := e.Invoked - readLag
	if e.confirms() {
		due = e.Invoked - drift
	}
	sources := l.knowledge(e.Topic).byWords[e.Answer.folded()]
	sources = slices.DeleteFunc(slices.Clone(sources), func(n *node) bool { return n.Version != e.Answer.Version || n.sent > e.Returned })
	l.Staged += count(slices.ContainsFunc(sources, func(n *node) bool { return n.stage > 0 }))
	if len(sources) > 0 && !slices.ContainsFunc(sources, func(n *node) bool { return n.stage == len(n.Stages) || n.Stages[n.stage].From > due }) {
		l.broke(StagesOnTime, e.Topic, "%v is given, though the next stage had started", e.Answer.Words)
	}
}

func (l *lineage) sentBy(w Words, by Time) bool {
	return slices.ContainsFunc(l.byWords[w.folded()], func(n *node) bool { return n.sent <= by })
}

// stageStarted reports whether a stage may have started by a time, after which the topic may be announced.
func (l *lineage) stageStarted(by Time) bool {
	return slices.ContainsFunc(l.staged, func(n *node) bool { return n.sent <= by })
}

// checkAnnouncement checks words that are given unasked and take nothing back. In a
// run, only a stage or a replacement calls for that.
func (l *listener) checkAnnouncement(k *knowledge, r retraction) {
	e := l.event
	l.Announcements++
	named := slices.ContainsFunc(slices.Concat(instead.FindAllStringSubmatch(e.Speech, -1), handOver.FindAllStringSubmatch(e.Speech, -1)),
		func(m []string) bool { return m[1] == k.topic })
	switch {
	case len(r.quoted) > 0:
		l.broke(OnlyWhatWasTold, k.topic, "an announcement recalls %v", r.words())
	case r.now == nil:
		if !l.diskFull {
			l.broke(NeverMissed, k.topic, "an announcement has no words, though the disk has room")
		}
		return
	case !named && !k.stageStarted(e.Returned):
		l.broke(SameWords, k.topic, "%v is announced, and nothing asked for that", *r.now)
	}
	if r.now != nil {
		l.checkNothingLeft(k, nil, r.now)
		l.give(k, *r.now, 0, false)
	}
}
