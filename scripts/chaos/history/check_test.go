package history

import (
	"go/build"
	"slices"
	"strings"
	"testing"
	"time"
)

// told starts a story in which the listener has been told "A.", as revision 1.
func told() *story {
	s := newStory()
	s.ask(s.write("A."))
	return s
}

func (s *story) check() Result {
	if len(s.Checkpoints) == 0 {
		s.checkpoint()
	}
	return Check(&s.History)
}

// toldLost goes on to tell the listener "B.", as revision 2, which a failover loses.
func (s *story) toldLost() { s.lose(func() { s.ask(s.write("B."), change("A.", "B.")) }) }

func TestBrokenHistoriesAreCaught(t *testing.T) {
	for _, c := range []struct {
		broken Guarantee
		name   string
		tell   func(s *story)
	}{
		{OnlyWhatWasTold, "quoting version n-1", func(s *story) { s.write("B."); s.write("C."); s.poll(change("B.", "C.")) }},
		{OnlyWhatWasTold, "quoting version n-1 after a crash with no call in flight", func(s *story) {
			s.write("B.")
			s.crash()
			s.write("C.")
			s.poll(change("A.", "B.", "C."))
		}},
		{OnlyWhatWasTold, "a retraction on a first read", func(s *story) { s.Hosts[0].Events = nil; s.ask(s.write("B."), change("A.", "B.")) }},
		{OnlyWhatWasTold, "retracting a reply that never played", func(s *story) {
			s.Hosts[0].Reports = true
			s.report("not_started")
			s.write("B.")
			s.poll(change("A.", "B."))
		}},
		{NeverMissed, "a lost last message", func(s *story) { s.write("B."); n := s.checkpoint(); s.poll(change("A.", "B.")).Checkpoint = n }},
		{NeverMissed, "a tool result without the correction", func(s *story) { s.write("B."); s.poll() }},
		{NeverMissed, "new words without a retraction", func(s *story) { unconfirmed(s.ask(s.write("B."))) }},
		{NeverMissed, "a listing that shows a change and no retraction", func(s *story) {
			s.write("B.")
			e := s.poll()
			e.Listed = map[string]int{topic: 2}
			unconfirmed(e)
		}},
		{NeverMissed, "a correction lost in a crash", func(s *story) {
			s.write("B.")
			s.event(Event{Kind: Tool, Unanswered: true})
			s.crash()
			s.poll()
		}},
		{NeverMissed, "an interrupted retraction's old words left out of the next", func(s *story) {
			s.Hosts[0].Reports = true
			s.report("finished")
			s.write("B.")
			s.poll(change("A.", "B."))
			s.report("interrupted")
			s.write("C.")
			s.poll(change("B.", "C."))
		}},
		{NeverMissed, "a failover that reuses a version, unnoticed", func(s *story) { s.toldLost(); s.write("C."); s.poll() }},
		{NeverMissed, "words withheld with room on the disk", func(s *story) { s.write("B."); s.poll(withheld) }},
		{NeverMissed, "a receipt still owed after healing", func(s *story) { s.checkpoint(); s.Checkpoints[0].Outstanding = []string{"owed"} }},
		{Once, "a repeated retraction", func(s *story) { s.write("B."); s.poll(change("A.", "B.")); s.poll(change("A.", "B.")) }},
		{Once, "a repeat after a crash that came too late to excuse it", func(s *story) {
			s.write("B.")
			s.poll(change("A.", "B."))
			s.poll()
			s.crash()
			s.poll(change("A.", "B."))
		}},
		{Once, "a repeated warning of divergence", func(s *story) { s.toldLost(); unconfirmed(s.poll(warning)); unconfirmed(s.poll(warning)) }},
		{SameWords, "retracting for a re-confirmation", func(s *story) { s.write("a"); s.poll(change("A.", "a")) }},
		{SameWords, "a call to stop for a re-confirmation", func(s *story) { s.write("A."); s.event(Event{Kind: Notified, Topic: topic, Owed: true}) }},
		{SameWords, "a warning with nothing lost", func(s *story) { unconfirmed(s.poll(warning)) }},
		{StopFirstVerbatim, "words ahead of the stop", func(s *story) {
			s.write("B.")
			e := s.poll(change("A.", "B."))
			e.Speech = "Here is your plan. " + e.Speech
		}},
		{StopFirstVerbatim, "new words altered", func(s *story) { s.write("B."); s.poll(change("A.", "b.")) }},
		{StopFirstVerbatim, "old words altered", func(s *story) { s.write("B."); s.poll(change("a.", "B.")) }},
		{StopFirstVerbatim, "a gloss that is not certain", func(s *story) { s.ask(1).Speech += " In plain terms, run." }},
		{NeverBackwards, "a step backwards", func(s *story) { s.ask(s.write("B."), change("A.", "B.")); unconfirmed(s.ask(1, change("B.", "A."))) }},
		{NeverBackwards, "a step backwards after a full disk, with no crash", func(s *story) {
			s.write("B.")
			s.fullDisk(func() { s.ask(s.write("A.")) })
			unconfirmed(s.poll(change("A.", "B.")))
		}},
		{NeverBackwards, "a step backwards after a crash, with room to save", func(s *story) {
			s.write("B.")
			s.fullDisk(func() { s.ask(s.write("A.")) })
			s.poll()
			s.crash()
			unconfirmed(s.poll(change("A.", "B.")))
		}},
		{HonestFreshness, "confirming what was saved before the disk filled", func(s *story) {
			s.write("B.")
			s.fullDisk(func() { s.ask(s.write("A.")); s.crash() })
			s.poll(change("A.", "B."))
		}},
		{NeverBackwards, "following a restore", func(s *story) { s.toldLost(); s.ask(1, change("B.", "A.")) }},
		{NeverBackwards, "following a re-confirmation of the old words", func(s *story) { s.toldLost(); s.ask(s.write("A."), change("B.", "A.")) }},
		{NeverBackwards, "following the replay of a change that was undone", func(s *story) {
			s.lose(func() { s.write("B."); s.ask(s.write("A.")) })
			s.ask(1)
			s.ask(s.resend(2), change("A.", "B."))
		}},
		{HonestFreshness, "confirming words older than an acknowledged write", func(s *story) { s.write("B."); s.ask(1) }},
		{HonestFreshness, "confirming words that were lost", func(s *story) { s.toldLost(); s.ask(2) }},
		{HonestFreshness, "a read confirmed long after a missed write", func(s *story) { s.write("B."); s.now += time.Minute; s.ask(1).Kind = Read }},
		{HonestFreshness, "unconfirmed, and the text does not say so", func(s *story) { s.ask(1).Confirmed = false }},
		{HonestFreshness, "ended by the device's clock", func(s *story) {
			s.poll("Wait — what I just told you is out of date. I said “A.” That instruction ended on 1 May.")
		}},
		{AcknowledgedIsStored, "a write lost to kill -9", func(s *story) {
			start := s.tick()
			s.write("B.")
			s.chain, s.Faults = s.chain[:1], []Fault{{Kind: KillRedis, Target: "redis", Start: start, End: s.tick()}}
		}},
		{AcknowledgedIsStored, "a write lost from before a failover's window", func(s *story) { s.write("B."); s.lose(func() {}); s.chain = s.chain[:1] }},
		{AcknowledgedIsStored, "a write lost from another store", func(s *story) { s.lose(func() { s.revision(s.write("B.")).Store = "embedded" }) }},
		{AcknowledgedIsStored, "a refused write that was stored", func(s *story) { s.revision(s.write("B.")).Attempts[0].Outcome = Unavailable }},
		{NeedToKnow, "another patient's words", func(s *story) { s.revision(s.write("B.")).Patient = "bob"; s.poll().Text = "From bob." }},
		{NeedToKnow, "a notification of an internal topic", func(s *story) {
			note := s.revision(s.write("B."))
			note.Topic, note.Internal = "handover", true
			s.event(Event{Kind: Notified, Topic: "handover"})
		}},
		{NeedToKnow, "forbidden unlike missing", func(s *story) {
			s.Revisions = append(s.Revisions, Revision{ID: 2, Patient: "bob", Forbidden: true, Attempts: []Attempt{{Outcome: Refused, Code: "forbidden"}}})
		}},
	} {
		t.Run(string(c.broken)+"/"+c.name, func(t *testing.T) {
			s := told()
			c.tell(s)
			if found := s.check().Violations; !slices.ContainsFunc(found, func(v Violation) bool { return v.Guarantee == c.broken }) {
				t.Errorf("found only %+v", found)
			}
		})
	}
}

func TestWhatTheGuaranteesAllowPasses(t *testing.T) {
	for name, tell := range map[string]func(s *story){
		"skipping versions": func(s *story) {
			s.write("B.")
			s.write("C.")
			s.event(Event{Kind: Notified, Topic: topic, Owed: true})
			s.poll(change("A.", "C."))
			n := s.checkpoint()
			s.poll().Checkpoint = n
		},
		"a polling host corrected at a checkpoint": func(s *story) {
			s.Hosts[0].Subscribes = false
			s.write("B.")
			n := s.checkpoint()
			s.poll(change("A.", "B.")).Checkpoint = n
		},
		"a change undone unheard":     func(s *story) { s.write("B."); s.write("a"); s.poll() },
		"old words, marked as such":   func(s *story) { s.write("B."); unconfirmed(s.ask(1)) },
		"a read just behind a write":  func(s *story) { s.write("B."); s.ask(1).Kind = Read },
		"a repeat just after a crash": func(s *story) { s.write("B."); s.poll(change("A.", "B.")); s.crash(); s.poll(change("A.", "B.")) },
		"a repeat after a failed write": func(s *story) {
			s.write("B.")
			s.fullDisk(func() { s.poll(withheld); s.poll(withheld) })
			s.poll(change("A.", "B."))
		},
		"starting again from what was saved before the disk filled": func(s *story) {
			s.write("B.")
			s.fullDisk(func() { s.ask(s.write("A.")); s.crash() })
			unconfirmed(s.poll(change("A.", "B.")))
		},
		"quoting a reply that a crash cut off": func(s *story) {
			s.write("B.")
			s.event(Event{Kind: Tool, Unanswered: true})
			s.crash()
			s.write("C.")
			s.poll(change("A.", "B.", "C."))
		},
		"diverging, warning once, and being resolved": func(s *story) {
			s.toldLost()
			s.write("C.")
			unconfirmed(s.poll(warning))
			unconfirmed(s.poll())
			s.ask(s.write("A.", 2), change("B.", "A."))
		},
		"following a restore to the same words": func(s *story) {
			s.lose(func() { s.ask(s.write("A.")) })
			s.ask(1)
			s.ask(s.write("C."), change("A.", "C."))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := told()
			tell(s)
			if found := s.check().Violations; len(found) > 0 {
				t.Errorf("found %+v", found)
			}
		})
	}
}

func TestAGentleRunProvesNothing(t *testing.T) {
	s := told()
	s.lose(func() {})
	s.Faults = append(s.Faults, Fault{Kind: KillRedis}, Fault{Kind: KillRelay, Bit: true})
	gaps := strings.Join(s.check().Gaps(), "\n")
	for gap, want := range map[string]bool{string(Failover): true, string(KillRedis): true, string(KillRelay): false, "0 retractions": true} {
		if strings.Contains(gaps, gap) != want {
			t.Errorf("%q should be a gap: %v; the gaps are:\n%s", gap, want, gaps)
		}
	}
}

func TestTheCheckerSharesNoCodeWithTheProduct(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if strings.Contains(path, ".") {
			t.Errorf("it imports %s", path)
		}
	}
}
