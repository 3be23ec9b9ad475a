package history

import (
	"fmt"
	"strings"
	"time"
)

// story builds a history of one topic, a step every 100 ms.
type story struct {
	History
	now   Time
	chain []ID // what the relay holds
	host  int  // the one that events happen on
}

const topic = "walking"

func newStory() *story {
	return &story{History: History{Hosts: []Host{{Name: "kitchen", Home: "kitchen", Store: "redis", Patient: "ada", Subscribes: true}}}}
}

func (s *story) tick() Time {
	s.now += 100 * time.Millisecond
	return s.now
}

func (s *story) revision(id ID) *Revision { return &s.Revisions[id-1] }

func (s *story) write(text string, resolves ...ID) ID {
	r := Revision{ID: ID(len(s.Revisions) + 1), Store: "redis", Patient: "ada", Topic: topic, Version: len(s.chain) + 1, Words: Words{Text: text}, Resolves: resolves}
	if len(s.chain) > 0 {
		r.Prev = s.chain[len(s.chain)-1]
	}
	s.Revisions = append(s.Revisions, r)
	return s.resend(r.ID)
}

// resend stores a revision, under a new hash if it was stored before.
func (s *story) resend(id ID) ID {
	r := s.revision(id)
	r.Attempts = append(r.Attempts, Attempt{Invoked: s.tick(), Returned: s.tick(), Outcome: Acknowledged, Hash: fmt.Sprint(s.now)})
	s.chain = append(s.chain, id)
	return id
}

// lose runs meanwhile, and then has a failover discard its writes.
func (s *story) lose(meanwhile func()) {
	start, kept := s.tick(), len(s.chain)
	meanwhile()
	s.chain = s.chain[:kept]
	s.Faults = append(s.Faults, Fault{Kind: Failover, Target: "redis", Start: start, Struck: s.tick(), End: s.tick()})
}

func (s *story) fullDisk(meanwhile func()) {
	start := s.tick()
	meanwhile()
	s.Faults = append(s.Faults, Fault{Kind: LedgerFull, Target: "kitchen", Start: start, End: s.tick()})
}

// event returns the event as stored, to be changed before the next.
func (s *story) event(e Event) *Event {
	e.Invoked, e.Returned = s.tick(), s.tick()
	events := &s.Hosts[s.host].Events
	*events = append(*events, e)
	return &(*events)[len(*events)-1]
}

func (s *story) crash() { s.event(Event{Kind: Crash}) }

func (s *story) report(playback string) { s.event(Event{Kind: Report, Playback: playback}) }

// poll is a confirmed whats_changed that carries these retractions.
func (s *story) poll(retractions ...string) *Event {
	e := Event{Kind: Tool, Confirmed: true, Text: strings.Join(retractions, "\n\n"), Speech: strings.Join(retractions, " ")}
	for _, r := range retractions {
		e.Corrections = append(e.Corrections, Correction{topic, r})
	}
	return s.event(e)
}

// ask is a confirmed get_instruction that gives a revision.
func (s *story) ask(id ID, retractions ...string) *Event {
	e, r := s.poll(retractions...), s.revision(id)
	e.Topic, e.Answer = topic, &Answer{Words: r.Words, Version: r.Version}
	e.Text, e.Speech = e.Text+"\n\n"+r.Text, e.Speech+" "+r.Text
	return e
}

func unconfirmed(e *Event) { e.Confirmed, e.Text = false, e.Text+"\n[UNCONFIRMED: …]" }

func (s *story) checkpoint() int {
	point := Checkpoint{At: s.tick(), Done: forever}
	for _, id := range s.chain {
		attempts := s.revision(id).Attempts
		point.Stored = append(point.Stored, Stored{id, attempts[len(attempts)-1].Hash})
	}
	s.Checkpoints = append(s.Checkpoints, point)
	return len(s.Checkpoints)
}

const (
	warning  = "Wait — I can no longer confirm the instruction about walking; ask your care team."
	withheld = "Wait — what I just told you is out of date. I said “A.” Your physio changed it just now. I cannot give you the new words, because this device cannot save them."
)

// change retracts all but the last wording in favour of the last.
func change(wordings ...string) string {
	last := len(wordings) - 1
	return "Wait — what I just told you is out of date. I said “" + strings.Join(wordings[:last], "” Later I said “") +
		"” Your physio changed it just now: “" + wordings[last] + "”"
}
