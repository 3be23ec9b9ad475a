package history

import (
	"slices"
	"strings"
	"testing"
)

// The hosts of a household.
const (
	kitchen = iota
	bedroom
	carer
)

// household starts a story in which the kitchen has played "A.", as revision 1, and reported that.
func household() *story {
	s := newStory()
	s.Hosts[0].For, s.Hosts[0].Reports = ForPatient, true
	s.add(Host{Name: "bedroom", Home: "bedroom", For: ForPatient, Reports: true})
	s.add(Host{Name: "carer", Home: "carer", For: ForCarer})
	s.on(kitchen).play(s.ask(s.write("A.")))
	return s
}

// add starts another host, and goes on there.
func (s *story) add(h Host) {
	h.Store, h.Patient, h.Born = "redis", "ada", s.tick()
	s.host, s.Hosts = len(s.Hosts), append(s.Hosts, h)
}

func (s *story) on(host int) *story {
	s.host = host
	return s
}

// play finishes the reply just made, and has the relay store the device's report.
func (s *story) play(*Event) {
	if s.Hosts[s.host].Reports {
		s.report("finished")
	} else {
		s.event(Event{Kind: Read, Topic: "missing", Confirmed: true})
	}
	s.upload()
}

func (s *story) upload() {
	s.Hosts[s.host].Uploads = append(s.Hosts[s.host].Uploads, Upload{s.tick(), s.tick()})
}

// moment is the present state of the host's files.
func (s *story) moment() *Origin { return &Origin{Host: s.host, Events: len(s.Hosts[s.host].Events)} }

// copy starts the host again from an origin, and succeed also ends the old one.
func (s *story) copy(o *Origin) {
	h := s.Hosts[o.Host]
	s.add(Host{Name: h.Name, Home: h.Home, For: h.For, Reports: h.Reports, Origin: o})
}

func (s *story) succeed(o *Origin) {
	s.Hosts[s.host].Ended = s.tick()
	s.copy(o)
}

func (s *story) wipe() {
	o := s.moment()
	o.Damaged = true
	s.succeed(o)
}

func (s *story) image() *Origin {
	o := s.moment()
	o.Kept = true
	return o
}

func (s *story) revoke() { s.Hosts[s.host].Revoked, s.Hosts[s.host].Barred = s.tick(), s.tick() }

func (s *story) telephone(text string) {
	s.Calls = append(s.Calls, Call{"redis", "ada", topic, Words{Text: text}, s.tick(), s.tick(), Acknowledged})
}

// delivered has the relay say that its latest revision is.
func (s *story) delivered() {
	attempts := s.revision(s.chain[len(s.chain)-1]).Attempts
	s.Deliveries = append(s.Deliveries, Delivery{"ada", topic, attempts[len(attempts)-1].Hash, 0, s.tick(), s.tick()})
}

func (s *story) warnOfDamage() *Event {
	const damage = "Wait — my record of what I have told you was damaged."
	return s.event(Event{Kind: Tool, Confirmed: true, Text: damage, Speech: damage, Corrections: []Correction{{Retraction: damage}}})
}

// called is change, for words that were given by telephone.
func called(was, now string) string {
	return strings.Replace(change(was, now), "I said", "Your care team told you", 1)
}

// alone is a device of the patient's that shares no ledger.
var alone = Host{Name: "hall", Home: "hall"}

func TestBrokenHouseholdsAreCaught(t *testing.T) {
	for _, c := range []struct {
		broken Guarantee
		name   string
		tell   func(s *story)
	}{
		{DeliveredMeansTold, "nobody has said it", func(s *story) { s.write("B."); s.delivered() }},
		{DeliveredMeansTold, "only a carer's device has said it", func(s *story) {
			s.Hosts[kitchen].Events = nil
			s.on(carer).play(s.ask(1))
			s.delivered()
		}},
		{DeliveredMeansTold, "only a call has said it", func(s *story) { s.write("B."); s.telephone("B."); s.delivered() }},
		{DeliveredMeansTold, "the correction is still playing", func(s *story) { s.write("B."); s.poll(change("A.", "B.")); s.delivered() }},
		{DeliveredMeansTold, "the correction was interrupted", func(s *story) {
			s.write("B.")
			s.poll(change("A.", "B."))
			s.report("interrupted")
			s.delivered()
		}},
		{DeliveredMeansTold, "a revoked device's words were never taken back", func(s *story) {
			s.revoke()
			b := s.write("B.")
			s.add(alone)
			s.play(s.ask(b))
			s.delivered()
		}},
		{DeliveredMeansTold, "a wiped device gave the new words as if they were the first", func(s *story) {
			s.wipe()
			s.play(s.ask(s.write("B.")))
			s.delivered()
		}},
		{DeliveredMeansTold, "a copy of the home said the words between", func(s *story) {
			s.copy(s.image())
			s.play(s.ask(s.write("B."), change("A.", "B.")))
			s.write("A.")
			s.on(kitchen).play(s.ask(3))
			s.delivered()
		}},
		{DeliveredMeansTold, "the home was put back to before the words between", func(s *story) {
			image := s.image()
			s.play(s.ask(s.write("B."), change("A.", "B.")))
			s.succeed(image)
			s.write("A.")
			s.delivered()
		}},
		{DeliveredMeansTold, "the words went back after a call", func(s *story) { s.write("B."); s.telephone("B."); s.write("A."); s.delivered() }},
		{DeliveredMeansTold, "an enrolled device said other words last, and has not reported", func(s *story) {
			s.add(alone)
			s.ask(s.write("B."))
			s.write("A.")
			s.delivered()
		}},
		{DeliveredMeansTold, "a restore went back to before the last words", func(s *story) {
			s.lose(func() { s.play(s.ask(s.write("B."), change("A.", "B."))) })
			s.Faults[0].Kind = Restore
			s.delivered()
		}},

		{NeverMissed, "the bedroom does not take back the kitchen's words", func(s *story) { s.write("B."); s.on(bedroom).poll() }},
		{NeverMissed, "a call is not taken back", func(s *story) { s.write("B."); s.telephone("B."); s.write("A."); s.poll() }},
		{NeverMissed, "a wiped device does not take back what it had reported", func(s *story) { s.wipe(); s.write("B."); s.warnOfDamage() }},
		{NeverMissed, "a wiped device keeps quiet about what it had not", func(s *story) {
			s.Hosts[kitchen].Uploads = nil
			s.wipe()
			s.write("B.")
			n := s.checkpoint()
			s.poll().Checkpoint = n
		}},
		{NeverMissed, "a correction that was only given settles another room", func(s *story) {
			s.Hosts[bedroom].Reports = false
			s.write("B.")
			s.on(bedroom).play(s.poll(change("A.", "B.")))
			s.on(kitchen).poll()
		}},
		{NeverMissed, "a call settles an enrolled device", func(s *story) { s.write("B."); s.telephone("B."); s.poll() }},
		{OnlyWhatWasTold, "the carer is corrected for the patient's words", func(s *story) { s.write("B."); s.on(carer).poll(change("A.", "B.")) }},
		{OnlyWhatWasTold, "the carer is corrected for a call", func(s *story) { s.telephone("A."); s.write("B."); s.on(carer).poll(called("A.", "B.")) }},
		{OnlyWhatWasTold, "a device outside the household quotes it", func(s *story) { s.write("B."); s.add(alone); s.poll(change("A.", "B.")) }},
		{OnlyWhatWasTold, "a call is recalled as the device's own words", func(s *story) { s.write("B."); s.telephone("B."); s.write("A."); s.poll(change("B.", "A.")) }},
		{OnlyWhatWasTold, "the device's words are recalled as a call", func(s *story) { s.write("B."); s.poll(called("A.", "B.")) }},
		{OnlyWhatWasTold, "the bedroom repeats what it knew that the kitchen had played", func(s *story) {
			s.write("B.")
			s.play(s.poll(change("A.", "B.")))
			s.on(bedroom).poll(change("A.", "B."))
		}},
		{OnlyWhatWasTold, "a room takes back its interrupted reply, which it knew that the kitchen had corrected", func(s *story) {
			s.on(bedroom).ask(1)
			s.report("interrupted")
			s.upload()
			s.write("B.")
			s.on(kitchen).play(s.poll(change("A.", "B.")))
			s.on(bedroom).poll(change("A.", "B."))
		}},
		{Once, "the bedroom gives the kitchen's correction twice", func(s *story) {
			s.Hosts[bedroom].Reports = false
			s.write("B.")
			s.on(bedroom).poll(change("A.", "B."))
			s.poll(change("A.", "B."))
		}},
		{Once, "a warning of damage with no wipe", func(s *story) { s.warnOfDamage() }},
		{Once, "a second warning of damage", func(s *story) { s.wipe(); s.play(s.warnOfDamage()); s.warnOfDamage() }},
		{NeverBackwards, "a room that is behind takes back newer words", func(s *story) {
			s.on(bedroom).play(s.ask(1))
			s.on(kitchen).play(s.ask(s.write("B."), change("A.", "B.")))
			unconfirmed(s.on(bedroom).poll(change("B.", "A.")))
		}},
		{NeedToKnow, "a revoked device gets new words", func(s *story) { s.revoke(); s.ask(s.write("B."), change("A.", "B.")) }},
	} {
		t.Run(string(c.broken)+"/"+c.name, func(t *testing.T) {
			s := household()
			c.tell(s)
			if found := s.check().Violations; !slices.ContainsFunc(found, func(v Violation) bool { return v.Guarantee == c.broken }) {
				t.Errorf("found only %+v", found)
			}
		})
	}
}

func TestWhatAHouseholdIsAllowedPasses(t *testing.T) {
	for name, tell := range map[string]func(s *story){
		"the bedroom plays the kitchen's correction": func(s *story) {
			s.delivered()
			s.write("B.")
			s.on(bedroom).play(s.poll(change("A.", "B.")))
			s.on(kitchen).poll()
			s.delivered()
		},
		"both rooms say it at once": func(s *story) {
			s.write("B.")
			s.poll(change("A.", "B."))
			s.on(bedroom).play(s.poll(change("A.", "B.")))
			s.on(kitchen).report("finished")
		},
		"a given correction is said again by the room that is owed it": func(s *story) {
			s.Hosts[bedroom].Reports = false
			s.write("B.")
			s.on(bedroom).play(s.poll(change("A.", "B.")))
			s.poll()
			s.on(kitchen).play(s.poll(change("A.", "B.")))
			s.delivered()
		},
		"a room whose reply had no reported end takes it back again": func(s *story) {
			s.on(bedroom).ask(1)
			s.upload()
			s.write("B.")
			s.on(kitchen).play(s.poll(change("A.", "B.")))
			s.on(bedroom).poll(change("A.", "B."))
		},
		"words that were doubted, and then published again, are taken back later": func(s *story) {
			s.Hosts[kitchen].Reports = false
			s.lose(func() { s.play(s.ask(s.write("B."), change("A.", "B."))) })
			s.write("C.")
			unconfirmed(s.poll(warning))
			s.write("B.", 2)
			n := s.checkpoint()
			s.poll().Checkpoint = n
			s.Checkpoints[n-1].Done = s.tick()
			s.write("D.")
			s.poll(change("B.", "D."))
			s.checkpoint()
		},
		"the carer is behind": func(s *story) {
			s.on(carer).play(s.ask(1))
			s.on(kitchen).play(s.ask(s.write("B."), change("A.", "B.")))
			s.delivered()
		},
		"a call is taken back": func(s *story) {
			s.write("B.")
			s.telephone("B.")
			s.write("A.")
			s.play(s.poll(called("B.", "A.")))
			s.delivered()
		},
		"a diverged device learns of a call only once it is resolved": func(s *story) {
			s.lose(func() { s.play(s.ask(s.write("B."), change("A.", "B."))) })
			s.telephone("A.")
			s.play(s.poll(warning))
			s.poll().Topic = "stairs"
			s.write("C.", 2)
			s.play(s.poll(strings.Replace(change("B.", "A.", "C."), "Later I said", "Later your care team told you", 1)))
		},
		"a call settles a revoked device": func(s *story) {
			s.revoke()
			b := s.write("B.")
			s.add(alone)
			s.play(s.ask(b))
			s.telephone("B.")
			s.delivered()
		},
		"a wiped device takes back its words, and warns": func(s *story) {
			s.wipe()
			s.write("B.")
			s.play(s.poll(change("A.", "B.")))
			s.play(s.warnOfDamage())
			s.delivered()
		},
		"a wipe loses words that were never reported": func(s *story) {
			s.ask(s.write("B."), change("A.", "B."))
			s.report("finished")
			s.wipe()
			s.write("A.")
			s.play(s.warnOfDamage())
			s.delivered()
		},
		"a home that was put back repeats a correction while offline": func(s *story) {
			s.write("B.")
			image := s.image()
			s.play(s.poll(change("A.", "B.")))
			s.succeed(image)
			unconfirmed(s.poll(change("A.", "B.")))
		},
		"a failover goes back to words that were delivered": func(s *story) {
			s.lose(func() { s.play(s.ask(s.write("B."), change("A.", "B."))) })
			s.delivered()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := household()
			tell(s)
			if found := s.check().Violations; len(found) > 0 {
				t.Errorf("found %+v", found)
			}
		})
	}
}

func TestLostWordsOfALostRoomNeedACall(t *testing.T) {
	s := household()
	s.lose(func() { s.write("B.") })
	s.on(bedroom).play(s.ask(2, change("A.", "B.")))
	s.Hosts[bedroom].Ended = s.tick()
	s.write("C.")
	s.on(kitchen).play(s.poll(change("A.", "C.")))
	if !Orphans(&s.History)[[2]string{"ada", topic}] {
		t.Error("the kitchen's correction settled words that it could not know")
	}
}
