package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func TestTheWorklistGivesAllThatACallNeeds(t *testing.T) {
	t.Parallel()
	s := newCompatScene(t, compatBuild{}, rig.RelayConfig{Flags: []string{"--overdue-after", "1ms"}})
	wantInOrder(t, s.run("patient", "add", "bob", "--name", "Bob Example (fictional)", "--timezone", "UTC", "--phone", "020 7946 0019", "--json"), "020 7946 0019")
	wantAbsent(t, s.run("patient", "edit", "bob", "--phone", "", "--json"), "7946")
	wantInOrder(t, s.run("patient", "edit", s.ID, "--phone", "+44 20 7946 0018"), rig.PatientName, "1948", "+44 20 7946 0018")
	for args, want := range map[string]string{"": "say what to change", "--phone ring": "phone", "--timezone London": "IANA"} {
		out, _ := s.ctl.Run(append([]string{"patient", "edit", s.ID}, strings.Fields(args)...)...)
		wantInOrder(t, out.Stderr, want)
	}

	s.write(woundCare, keepItDry)
	s.write(walking, toTheGate)
	wantWords(t, s.ask(walking), toTheGate)
	s.become(walking, wire.StatusDelivered)
	wantEqual(t, "the worklist", s.run("worklist"), "Nobody needs a call.")
	wantEqual(t, "the worklist", s.run("worklist", "--json"), "[]")

	s.write(walking, toTheShop)
	s.become(walking, wire.StatusOwed)
	text := s.run("worklist")
	wantInOrder(t, text, "1 patient", rig.PatientName, "+44 20 7946 0018", "Waiting under a minute", rigtest.DeviceLabel, toTheGate, "Your surgeon", toTheShop)
	wantAbsent(t, text, keepItDry)
	var rows []wire.WorklistRow
	rigtest.Check(t, json.Unmarshal([]byte(s.run("worklist", "--json")), &rows))
	wantEqual(t, "the reason", rows[0].Items[0].Reason, wire.ReasonOwed)

	s.run(strings.Fields(regexp.MustCompile(`unsayctl (handled .*)`).FindStringSubmatch(text)[1])...)
	wantEqual(t, "the worklist", s.run("worklist"), "Nobody needs a call.")
}

func TestCompatAClusterGainsItsIndexBesideAReleasedNode(t *testing.T) {
	t.Parallel()
	config := rig.RelayConfig{Redis: startGroup(t, rig.StartCluster).URL, KeyFile: filepath.Join(t.TempDir(), "relay.key"), Flags: []string{"--overdue-after", "1ms"}}
	s := newCompatScene(t, compatRelease, config)
	for i := range 101 { // a page of patients would need no index
		rigtest.Check(t, s.Clinic.AddPatient(fmt.Sprint("bystander", i)))
	}
	s.write(walking, toTheGate)
	wantWords(t, s.ask(walking), toTheGate)
	s.write(walking, toTheShop)
	s.become(walking, wire.StatusOwed)

	// From here on the released node takes every write, and today's only looks on.
	admin := rigtest.Clinic(t, rigtest.Relay(t, config)).Admin
	shows := func(want string, atOnce bool) {
		t.Helper()
		rigtest.Until(t, "the worklist to be "+want, func() bool {
			list, got := rigtest.Must(admin.Worklist(t.Context()))(t), ""
			for _, row := range list.Items {
				got += row.Items[0].Text
			}
			if atOnce && !list.Incomplete && got != want {
				t.Fatalf("a complete worklist is %s", asJSON(t, list))
			}
			return got == want && !list.Incomplete
		})
	}
	shows(toTheShop, true)
	s.run("handled", s.ID, walking)
	shows("", false)
	s.write(walking, toThePark)
	shows(toThePark, false)
	s.wantChange(s.ask(walking), walking, toTheGate, toThePark)
	shows("", false)

	// The released node's backup and erasure cope with the hints.
	rigtest.Must(s.relay.Run("backup", filepath.Join(t.TempDir(), "backup")))(t)
	s.write(walking, toTheGate)
	shows(toTheGate, false)
	s.run("patient", "erase", s.ID)
	shows("", false)
}
