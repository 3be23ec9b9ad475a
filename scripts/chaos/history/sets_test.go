package history

import (
	"slices"
	"testing"
	"time"
)

const otherTopic = "stairs"

// onOther moves the revision just written to the other topic, whose chain the story does not follow.
func (s *story) onOther(id, prev ID, version int) ID {
	r := s.revision(id)
	r.Topic, r.Prev, r.Version = otherTopic, prev, version
	return id
}

// swapped has the listener hold "A." and "X.", and a set then change those to "B." and "Y.", as revisions 3 and 4.
func swapped() *story {
	s := told()
	s.ask(s.onOther(s.write("X."), 0, 1)).Topic = otherTopic
	b := s.revision(s.write("B."))
	b.Prev, b.Version, b.Set = 1, 2, 3
	y := s.revision(s.onOther(s.write("Y."), 2, 2))
	y.Set, y.Attempts[0].Invoked = 3, s.revision(3).Attempts[0].Invoked
	return s
}

// pollBoth is a poll whose second entry is about the other topic.
func (s *story) pollBoth(first, second string) *Event {
	e := s.poll(first, second)
	e.Corrections[1].Topic = otherTopic
	return e
}

const (
	alsoChanged = "What I told you just now about stairs is out of date too. I said “X.” Your physio changed it just now: “Y.”"
	withdrawal  = "Wait — what I just told you is out of date. I said “A.” It has been withdrawn. Your physio withdrew it just now."
	insteadY    = "Instead, follow this instruction about stairs: “Y.”"
)

// replacing turns the set into a withdrawal in favour of the other topic, which the listener has never heard.
func (s *story) replacing() {
	s.Hosts[0].Events, s.revision(3).Words = s.Hosts[0].Events[:1], Words{Withdrawn: true}
}

// tapered has the listener hold "A.", which a stage turns to "B." a minute into the story.
func tapered() *story {
	s := told()
	s.revision(1).Stages = []Stage{{time.Minute, "B."}}
	return s
}

func (s *story) askAtStage(retractions ...string) *Event {
	e := s.poll(retractions...)
	e.Topic, e.Answer = topic, &Answer{Words: Words{Text: "B."}, Version: 1}
	e.Text, e.Speech = e.Text+"\n\nB.", e.Speech+" B."
	return e
}

func TestHalfASetAndAnUntimelyStageAreCaught(t *testing.T) {
	for _, c := range []struct {
		broken Guarantee
		name   string
		s      *story
		tell   func(s *story)
	}{
		{TogetherOrNotAtAll, "half of it stored, with the outcome unknown", swapped(), func(s *story) {
			s.revision(3).Attempts[0].Outcome, s.revision(4).Attempts[0].Outcome, s.chain = Unknown, Unknown, s.chain[:3]
		}},
		{TogetherOrNotAtAll, "half of it lost to a failover", swapped(), func(s *story) {
			s.chain, s.Faults = s.chain[:3], []Fault{{Kind: Failover, Target: "redis", Struck: s.tick(), End: s.tick()}}
		}},
		{TogetherOrNotAtAll, "half of it listed", swapped(), func(s *story) {
			s.Hosts[0].Events = nil
			e := s.poll()
			e.Listed = map[string]int{topic: 2, otherTopic: 1}
			unconfirmed(e)
		}},
		{TogetherOrNotAtAll, "half of it corrected offline", swapped(), func(s *story) { unconfirmed(s.poll(change("A.", "B."))) }},
		{TogetherOrNotAtAll, "an answer from before it, and a correction from after", swapped(), func(s *story) {
			e := s.ask(2, change("A.", "B."))
			e.Topic, e.Kind = otherTopic, Read
		}},
		{TogetherOrNotAtAll, "a replacement named and not given", swapped(), func(s *story) {
			s.replacing()
			s.poll(withdrawal + " The instruction about stairs takes its place.")
		}},
		{NeverMissed, "a replacement given over words that are not taken back", swapped(), func(s *story) {
			s.revision(3).Words = Words{Withdrawn: true}
			s.pollBoth(withdrawal, insteadY)
		}},
		{StopFirstVerbatim, "the rest of a set with no stop before it", swapped(), func(s *story) {
			e := s.poll(alsoChanged, change("A.", "B."))
			e.Corrections[0].Topic = otherTopic
		}},
		{StagesOnTime, "a stage spoken early", tapered(), func(s *story) { s.askAtStage(change("A.", "B.")) }},
		{StagesOnTime, "a stage spoken early by a wrong clock", tapered(), func(s *story) { unconfirmed(s.poll(change("A.", "B."))) }},
		{StagesOnTime, "a stage let slip in the text", tapered(), func(s *story) { s.ask(1).Text += " Later: B." }},
		{StagesOnTime, "a stage missed", tapered(), func(s *story) { s.now = time.Minute; s.ask(1) }},
		{StagesOnTime, "a stage missed offline", tapered(), func(s *story) { s.now = time.Hour; unconfirmed(s.ask(1)) }},
		{StagesOnTime, "a stage dropped in silence", tapered(), func(s *story) { s.write("C.") }},
		{NeverMissed, "a stage that corrects nobody", tapered(), func(s *story) { s.now = time.Minute; s.poll() }},
		{NeverBackwards, "a stage undone by a clock", tapered(), func(s *story) {
			s.now = time.Minute
			s.poll(change("A.", "B."))
			unconfirmed(s.poll(change("B.", "A.")))
		}},
		{SameWords, "an announcement that nothing asked for", told(), func(s *story) { s.poll("A message from your physio about walking: “A.”") }},
	} {
		t.Run(string(c.broken)+"/"+c.name, func(t *testing.T) {
			c.tell(c.s)
			if found := c.s.check().Violations; !slices.ContainsFunc(found, func(v Violation) bool { return v.Guarantee == c.broken }) {
				t.Errorf("found only %+v", found)
			}
		})
	}
}

func TestWholeSetsAndTimelyStagesPass(t *testing.T) {
	for _, c := range []struct {
		name string
		s    *story
		tell func(s *story)
	}{
		{"none of a set offline, then all with one stop", swapped(), func(s *story) { unconfirmed(s.ask(1)); s.pollBoth(change("A.", "B."), alsoChanged) }},
		{"a lost revision kept beside a topic that follows the relay", swapped(), func(s *story) {
			s.chain, s.Faults = s.chain[:2], []Fault{{Kind: Failover, Target: "redis", Start: s.revision(3).Attempts[0].Invoked, Struck: s.tick(), End: s.tick()}}
			unconfirmed(s.poll(change("A.", "B.")))
		}},
		{"a replacement", swapped(), func(s *story) { s.replacing(); s.pollBoth(withdrawal, insteadY) }},
		{"a stage on time", tapered(), func(s *story) { s.ask(1); s.now = time.Minute; s.askAtStage(change("A.", "B.")); s.poll() }},
		{"a stage announced", tapered(), func(s *story) {
			s.Hosts[0].Events, s.now = nil, time.Minute
			s.event(Event{Kind: Notified, Topic: topic, Owed: true})
			s.poll("A message from your physio about walking: as planned, the instruction is now “B.”")
		}},
		{"a stage that starts on a device which has not heard that it is revoked", tapered(), func(s *story) {
			s.revoke()
			s.now = time.Minute
			unconfirmed(s.askAtStage(change("A.", "B.")))
		}},
		{"a dropped stage that an offline device starts", tapered(), func(s *story) {
			s.revision(s.write("C.")).DropStages, s.now = true, time.Minute
			unconfirmed(s.askAtStage(change("A.", "B.")))
			s.poll(change("B.", "C."))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.tell(c.s)
			if found := c.s.check().Violations; len(found) > 0 {
				t.Errorf("found %+v", found)
			}
		})
	}
}
