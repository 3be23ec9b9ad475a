package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	remembered    = 30 // requests that an author may send again
	longestOutage = 3 * time.Minute
	// Little would ever be delivered, but that a patient's authors all pause now
	// and then, and turn to the quiet topic only one time in quietOdds.
	quietOdds       = 12
	lull, lullEvery = 1200 * time.Millisecond, 4 * time.Second
)

// author writes one patient's plan, through any node, in competition with
// colleagues. One goroutine at a time uses it.
type author struct {
	*rig.Author
	world   *world
	store   *store
	patient string
	topic   string        // the one that it writes most
	offset  time.Duration // of its patient's lulls
	random  *rand.Rand
	heads   map[string]head
	sent    []request
}

// head is what an author last saw of a topic.
type head struct {
	id            history.ID
	version       record.Version
	hash          record.Hash
	words, before history.Words
	stagesUntil   history.Time
	lost          map[record.Hash]history.ID // to be resolved by the next write
}

// request is one revision, or a change set of several.
type request struct {
	ids     []history.ID
	patient string
	wire.ChangeSet
}

func (w *world) addAuthor(s *store, patient, topic string) error {
	member, err := s.clinic.NewAuthor("Your nurse", patient)
	if err == nil {
		w.authors = append(w.authors, &author{
			Author: member, world: w, store: s, patient: patient, topic: topic, random: w.newRandom(), heads: map[string]head{},
			offset: time.Duration(len(w.authors)/len(spokenTopics)) * time.Second,
		})
	}
	return err
}

func (a *author) run(ctx context.Context) {
	for ctx.Err() == nil {
		topic := a.topic
		if a.random.IntN(4) == 0 {
			topic = pick(a.random, spokenTopics)
		}
		if topic == quietTopic && a.random.IntN(quietOdds) > 0 {
			topic = pick(a.random, spokenTopics[:len(spokenTopics)-1])
		}
		if seen, ok := a.world.heads.Load(a.patient + topic); ok && a.random.IntN(10) > 0 { // mostly, an author looks first
			a.heads[topic] = seen.(head)
		}
		switch h, roll := a.heads[topic], a.random.IntN(100); {
		case roll < 4 && len(a.sent) > 0:
			_, _, _ = a.send(pick(a.random, a.sent)) // the checker judges the answer
		case roll < 6:
			a.trespass(topic)
		case roll < 10:
			a.revise(internalTopic, a.newWords(internalTopic))
		case roll < 22 && h.id != 0:
			a.revise(topic, restyled(h.words))
		case roll < 34 && h.before != history.Words{}:
			a.revise(topic, h.before)
		case roll < 38:
			a.revise(topic, history.Words{Withdrawn: true})
		case roll < 42:
			a.revise(topic, history.Words{Withdrawn: true, Text: a.newWords(topic).Text})
		case roll < 50:
			a.together()
		case roll < 66 && slices.Contains(stagedTopics, topic):
			a.publishAll(a.taper(topic))
		default:
			a.revise(topic, a.newWords(topic))
		}
		time.Sleep(between(a.random, 20, 140))
		if into := (a.world.recorder.now() + a.offset) % lullEvery; into < lull {
			time.Sleep(lull - into)
		}
	}
}

// newWords names the patient and topic, so that a leak of any text shows.
func (a *author) newWords(topic string) history.Words {
	return history.Words{Text: fmt.Sprintf("Do exercise %d with 2 kg for %s, says the plan of %s.", a.world.exercises.Add(1), topic, a.patient)}
}

// restyled returns the same words in another case, or with another ending.
func restyled(w history.Words) history.Words {
	if text, stopped := strings.CutSuffix(w.Text, "."); stopped {
		w.Text = text
	} else if text != "" {
		w.Text = strings.ToLower(text) + "."
	}
	return w
}

// revise publishes, and once more if the answer showed it what had changed.
func (a *author) revise(topic string, words history.Words) {
	before := a.heads[topic]
	if !a.publish(topic, words) && (a.heads[topic].hash != before.hash || len(a.heads[topic].lost) > 0) {
		a.publish(topic, words)
	}
}

// trespass writes for a patient who was not granted.
func (a *author) trespass(topic string) {
	if other := pick(a.random, a.store.patients); other != a.patient {
		_, _, _ = a.send(a.sign(other, edit{topic: topic, words: a.newWords(topic)})) // the checker judges the answer
	}
}

func (a *author) sign(patient string, edits ...edit) request {
	r := request{patient: patient}
	for _, e := range edits {
		claims, revision := a.draft(patient, e)
		if len(edits) > 1 { // a review date of its own keeps a revision out of any other request
			claims.StaleAfter = a.world.recorder.began.AddDate(1, 0, 0).Add(time.Duration(a.world.exercises.Add(1)) * time.Second)
		}
		signed, err := a.Sign(claims)
		a.world.fail(err)
		r.ids, r.Revisions = append(r.ids, a.world.recorder.signed(revision, signed.JWS)), append(r.Revisions, signed.JWS)
		// Mostly, an author lets stages that are about to start do so.
		if slices.Contains(stagedTopics, e.topic) && (a.world.recorder.now() > a.heads[e.topic].stagesUntil || a.random.IntN(12) == 0) {
			r.DropStages = append(r.DropStages, e.topic)
		}
	}
	a.world.recorder.edit(func(h *history.History) {
		for _, id := range r.ids {
			revision := &h.Revisions[id-1]
			if revision.DropStages = revision.DropStages || slices.Contains(r.DropStages, revision.Topic); len(r.ids) > 1 {
				revision.Set = r.ids[0]
			}
		}
	})
	return r
}

// draft returns a topic's next revision, to sign and to record.
func (a *author) draft(patient string, e edit) (record.Claims, history.Revision) {
	var h head
	if patient == a.patient {
		h = a.heads[e.topic]
	}
	claims := record.Claims{
		Patient: patient, Topic: e.topic, Audience: record.User, Version: h.version + 1, Prev: h.hash,
		Action: record.Set, Text: e.words.Text, IssuedAt: time.Now().Unix(),
	}
	revision := history.Revision{
		Store: a.store.name, Patient: patient, Topic: e.topic, Version: int(claims.Version), Words: e.words, Prev: h.id,
		Internal: e.topic == internalTopic, Forbidden: patient != a.patient, Stages: e.stages,
	}
	if revision.Internal {
		claims.Audience = record.Assistant
	}
	if e.words.Withdrawn {
		claims.Action = record.Withdraw
	}
	if e.topic == spokenTopics[0] { // an end date that only a wrong clock can reach
		claims.EndsAt = a.world.recorder.began.Add(clockError / 2).Truncate(time.Second)
	}
	for hash, id := range h.lost {
		claims.Resolves, revision.Resolves = append(claims.Resolves, hash), append(revision.Resolves, id)
	}
	a.addPlans(&claims, e)
	return claims, revision
}

func (a *author) publish(topic string, words history.Words) (stored bool) {
	return a.publishAll(edit{topic: topic, words: words})
}

// publishAll sends the next revision of each topic in one request, and learns from the answer.
func (a *author) publishAll(edits ...edit) (stored bool) {
	r := a.sign(a.patient, edits...)
	published, problem, stored := a.send(r)
	for i, e := range edits {
		switch {
		case stored:
			a.world.writes.Add(1)
			a.heads[e.topic] = head{
				id: r.ids[i], version: published[i].Version, hash: published[i].Hash,
				words: e.words, before: a.heads[e.topic].words, stagesUntil: lastNear(e.stages),
			}
		case problem != nil && problem.Status == http.StatusConflict && (len(edits) == 1 || problem.Topic == e.topic):
			a.learn(e.topic, problem.Current, problem.Diverged)
		default:
			continue
		}
		a.world.heads.Store(a.patient+e.topic, a.heads[e.topic])
	}
	if stored {
		a.sent = slices.Delete(append(a.sent, r), 0, max(0, len(a.sent)+1-remembered))
	}
	return stored
}

func (a *author) learn(topic string, current *wire.Revision, diverged []wire.Divergence) {
	h := head{before: a.heads[topic].words, lost: map[record.Hash]history.ID{}}
	identify := func(r wire.Revision) history.ID {
		id, err := a.world.recorder.identify(r.Envelope)
		a.world.fail(err)
		return id
	}
	if current != nil {
		h.id, h.version, h.hash = identify(*current), current.Version, current.Hash
		h.words = wordsIn(*current)
	}
	if h.id != 0 {
		a.world.recorder.edit(func(all *history.History) { h.stagesUntil = lastNear(all.Revisions[h.id-1].Stages) })
	}
	for _, d := range diverged {
		h.lost[d.Held.Hash] = identify(d.Held)
	}
	a.heads[topic] = h
}

func wordsIn(r wire.Revision) history.Words {
	return history.Words{Text: r.Text, Withdrawn: r.Action == record.Withdraw}
}

// post returns an answer for each of r's revisions, whatever the outcome.
func (r request) post(relay *client.Client) (published []wire.Published, err error) {
	published = make([]wire.Published, len(r.ids))
	if len(r.ids) == 1 {
		published[0], err = relay.PublishWith(context.Background(), r.patient, r.Revisions[0], client.PublishOptions{DropStages: len(r.DropStages) > 0})
		return published, err
	}
	set, err := relay.PublishSet(context.Background(), r.patient, r.ChangeSet)
	for i, p := range set.Revisions {
		published[i] = p.Published
	}
	return published, err
}

// send posts a request, and again for as long as it is not known whether it was stored.
func (a *author) send(r request) (published []wire.Published, problem *wire.Problem, stored bool) {
	for unknown, deadline := false, time.Now().Add(longestOutage); time.Now().Before(deadline); time.Sleep(between(a.random, 100, 300)) {
		via := pick(a.random, a.store.nodes)
		attempt := history.Attempt{Invoked: a.world.recorder.now()}
		published, err := r.post(a.Via(via.URL).Client)
		attempt.Returned = a.world.recorder.now()
		attempt.Outcome, problem = outcomeOf(err)
		if problem != nil {
			attempt.Code = string(problem.Code)
		}
		a.world.recorder.edit(func(h *history.History) {
			for i, id := range r.ids {
				attempt.Hash = string(published[i].Hash)
				h.Revisions[id-1].Attempts = append(h.Revisions[id-1].Attempts, attempt)
			}
		})
		switch {
		case attempt.Outcome == history.Acknowledged, attempt.Outcome == history.Refused:
			return published, problem, err == nil
		case problem == nil:
			via.unreachable.Add(1)
		default:
			a.store.failed.Add(1)
		}
		if unknown = unknown || attempt.Outcome == history.Unknown; !unknown {
			return published, problem, false
		}
	}
	a.world.fail(fmt.Errorf("the outcome of revision %d was still unknown after %v", r.ids[0], longestOutage))
	return published, problem, false
}

func outcomeOf(err error) (history.Outcome, *wire.Problem) {
	problem, answered := errors.AsType[*wire.Problem](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return history.Acknowledged, nil
	case answered && problem.Status < http.StatusInternalServerError && problem.Code != wire.CodeRateLimited:
		return history.Refused, problem
	case answered && (problem.Code == wire.CodeUnavailable || problem.Code == wire.CodeRateLimited), network != nil && network.Op == "dial":
		return history.Unavailable, problem
	}
	return history.Unknown, problem
}
