package main

import (
	"slices"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/shared/record"
)

// stagedTopics may have stages. The others keep a listener who was never told in silence.
var stagedTopics = []string{"sleeping", quietTopic}

// edit is what an author wants of one topic.
type edit struct {
	topic      string
	words      history.Words
	stages     []history.Stage
	replacedBy string
}

// taper returns new words with stages that start within seconds, and
// sometimes one that only a wrong clock can reach.
func (a *author) taper(topic string) edit {
	e, from := edit{topic: topic, words: a.newWords(topic)}, a.world.recorder.now()
	for range 1 + a.random.IntN(2) {
		from += between(a.random, 200, 900)
		e.stages = append(e.stages, history.Stage{From: from, Text: a.newWords(topic).Text})
	}
	if a.random.IntN(2) == 0 {
		e.stages = append(e.stages, history.Stage{From: clockError / 2, Text: a.newWords(topic).Text})
	}
	return e
}

// lastNear returns when the last of the stages that a run will reach starts, or zero.
func lastNear(stages []history.Stage) (last history.Time) {
	for _, s := range stages {
		if s.From < clockError/2 {
			last = s.From
		}
	}
	return last
}

// awaitStages returns once no stage will change a plan by itself.
func (w *world) awaitStages() {
	for _, r := range w.recorder.snapshot().Revisions {
		time.Sleep(lastNear(r.Stages) - w.recorder.now())
	}
}

// together publishes a change set of two topics or more. One in three withdraws its first in favour of its second.
func (a *author) together() {
	var edits []edit
	for _, i := range a.random.Perm(len(spokenTopics))[:2+a.random.IntN(2)] {
		e := edit{topic: spokenTopics[i], words: a.newWords(spokenTopics[i])}
		if e.topic == quietTopic && a.random.IntN(3) > 0 {
			e = edit{topic: internalTopic, words: a.newWords(internalTopic)}
		} else if slices.Contains(stagedTopics, e.topic) && a.random.IntN(4) == 0 {
			e = a.taper(e.topic)
		}
		if seen, ok := a.world.heads.Load(a.patient + e.topic); ok {
			a.heads[e.topic] = seen.(head)
		}
		edits = append(edits, e)
	}
	if first, second := edits[0].topic, edits[1].topic; first != internalTopic && second != internalTopic && a.random.IntN(3) == 0 {
		edits[0] = edit{topic: first, words: history.Words{Withdrawn: true}, replacedBy: second}
		if a.everWithdrawn(first) { // the relay takes another replacement only with another note
			edits[0].words.Text = a.newWords(first).Text
		}
	}
	a.publishAll(edits...)
}

func (a *author) everWithdrawn(topic string) (ever bool) {
	a.world.recorder.edit(func(h *history.History) {
		ever = slices.ContainsFunc(h.Revisions, func(r history.Revision) bool { return r.Patient == a.patient && r.Topic == topic && r.Withdrawn })
	})
	return ever
}

// addPlans gives claims the edit's stages and replacement.
func (a *author) addPlans(claims *record.Claims, e edit) {
	claims.ReplacedBy = e.replacedBy
	for _, s := range e.stages {
		claims.Needs = []string{record.ClaimStages}
		claims.Stages = append(claims.Stages, record.Stage{From: a.world.recorder.began.Add(s.From).UTC(), Text: s.Text})
	}
}
