package history

import (
	"testing"
	"time"
)

func (s *story) recall(patient string) {
	s.Recalls = append(s.Recalls, Recall{Store: "redis", Patient: patient, Invoked: s.tick(), Returned: s.tick()})
	s.now += DueAfter
}

func (s *story) ring(patient string) {
	s.Recalls = append(s.Recalls, Recall{Store: "redis", Patient: patient, Call: true, Invoked: s.tick(), Returned: s.tick()})
}

// alert counts this many urgent patients. With none it is an all-clear.
func (s *story) alert(urgent int) *Alert {
	s.Alerts = append(s.Alerts, Alert{Store: "redis", Read: s.tick(), Received: s.tick(), Clear: urgent == 0, Patients: urgent, Urgent: urgent})
	return &s.Alerts[len(s.Alerts)-1]
}

func (s *story) heal() { s.Checkpoints[s.checkpoint()-1].Healed = s.tick() }

func TestAlertsAreHeldToWhoWasRecalled(t *testing.T) {
	for _, c := range []struct {
		broken bool
		name   string
		tell   func(s *story)
	}{
		{true, "no alert", func(s *story) { s.heal() }},
		{true, "a late alert", func(s *story) { s.heal(); s.now += AlertWithin; s.alert(1) }},
		{true, "only another store's alert", func(s *story) { s.alert(1).Store = "embedded"; s.heal() }},
		{true, "a second patient left to the repeat", func(s *story) { s.alert(1); s.recall("cy"); s.heal() }},
		{true, "a patient missing from the index", func(s *story) { s.recall("cy"); s.alert(1); s.heal() }},
		{true, "an alert from before the recall", func(s *story) { s.alert(1); s.ring("bo"); s.recall("bo"); s.heal() }},
		{true, "an all-clear too soon", func(s *story) { s.alert(1); s.alert(0); s.heal() }},
		{true, "an all-clear after a failover", func(s *story) { s.alert(1); s.lose(func() {}); s.alert(0); s.heal() }},
		{true, "an alert after the call", func(s *story) { s.alert(1); s.ring("bo"); s.alert(1); s.heal() }},
		{true, "an alert that counts a patient with no plan", func(s *story) { s.alert(1).Patients = 3; s.heal() }},
		{true, "an old alert held back", func(s *story) {
			s.ring("bo")
			s.now += 2 * time.Minute
			s.alert(1).Read = 0
			s.heal()
		}},

		{false, "an alert just in time", func(s *story) { s.heal(); s.now += AlertWithin - time.Second; s.alert(1) }},
		{false, "a repeat, a call and an all-clear", func(s *story) { s.alert(1); s.alert(1).Patients = 2; s.ring("bo"); s.alert(0); s.heal() }},
		{false, "a call while the alert was on its way", func(s *story) { a := s.alert(1); s.ring("bo"); a.Received = s.tick(); s.heal() }},
		{false, "an alert after a lost call", func(s *story) { s.lose(func() { s.ring("bo") }); s.alert(1); s.heal() }},
		{false, "silence about a lost recall", func(s *story) { s.alert(1); s.lose(func() { s.recall("cy") }); s.heal() }},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := told()
			s.recall("bo")
			c.tell(s)
			found := s.check().Violations
			if c.broken != (len(found) > 0) || c.broken && found[0].Guarantee != SomeoneIsCalled {
				t.Errorf("found %+v", found)
			}
		})
	}
}
