package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// strand leaves a kitchen that said takeTwo switched off, and a bedroom that said takeOne.
func (h household) strand() (kitchen, bedroom *scene) {
	h.t.Helper()
	h.Publish(tablets, takeTwo)
	kitchen, bedroom = h.room("Kitchen", "", playbackReports), h.room("Bedroom", "", playbackReports)
	kitchen.hear()
	h.shows("delivered/played: played not_told")
	kitchen.host.Kill()
	h.Publish(tablets, takeOne)
	wantWords(h.t, bedroom.hear(), takeOne)
	h.shows("not_received overdue: pending! played")
	return kitchen, bedroom
}

// wantTakenBack allows for the warning of a damaged ledger after the retraction.
func wantTakenBack(t *testing.T, reply rig.Reply, from, to string) {
	t.Helper()
	if len(reply.Corrections) == 0 {
		t.Fatalf("no correction in:\n%s", reply.Text)
	}
	wantInOrder(t, reply.Corrections[0].Retraction, stopPhrase, "I said "+quoted(from), quoted(to))
}

func TestDeliveredMeansToldRevokingSettlesNothing(t *testing.T) {
	h := newHousehold(t)
	_, bedroom := h.strand()
	h.revoke("Kitchen")
	if row := h.shows("owed overdue: played pending!").Receipts[1]; !row.Revoked || row.Label != "Kitchen (revoked)" {
		t.Errorf("%+v", row)
	}
	h.Publish(tablets, takeOne)
	bedroom.hear()
	h.shows("owed overdue: played pending!")

	wantInOrder(t, summary(h.telephone("Told her.")), "owed handled: ") // the repeat's receipt may be on its way
	h.shows("owed handled: played")
	h.Publish(tablets, takeSix)
	wantAbsent(t, bedroom.wantChange(bedroom.hear(), tablets, takeOne, takeSix), takeTwo)
	h.shows("delivered/played: played")
}

func TestDeliveredMeansToldAHomeThatRejoinsTakesBackItsWords(t *testing.T) {
	h := newHousehold(t)
	kitchen, _ := h.strand()
	h.revoke("Kitchen")
	kitchen.host.Restart()
	rigtest.Until(t, "the device to forget", func() bool { return strings.Contains(kitchen.host.Ask(tablets).Text, "revoked") })
	wantAbsent(t, everythingIn(t, kitchen.home), takeTwo)
	rigtest.Check(t, rig.Join(kitchen.home, h.invite("New kitchen", "", kitchen.link)))
	kitchen.wantChange(kitchen.hear(), tablets, takeTwo, takeOne)
	h.shows("delivered/played: played played")
}

func TestDeliveredMeansToldALostLedgerComesBack(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(path string) error{
		"deleted": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"deleted without trace": func(path string) error {
			_ = os.Remove(path + ".made")
			return os.Remove(path)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHousehold(t)
			kitchen, _ := h.strand()
			rigtest.Check(t, lose(filepath.Join(kitchen.home, "state.log")))
			kitchen.host.Restart()
			h.shows("owed overdue: received! played")
			wantTakenBack(t, kitchen.hear(), takeTwo, takeOne)
			h.shows("delivered/played: played played")
			kitchen.nothingOwed()
			wantEqual(t, "the history of the first words", summary(h.history()[0]), "superseded/played: played superseded")
		})
	}
}

func TestDeliveredMeansToldALedgerLostUnderARunningPluginComesBack(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", "", playbackReports)
	kitchen.hear()
	h.shows("delivered/played: played")
	rigtest.Check(t, os.Remove(filepath.Join(kitchen.home, "state.log")))
	h.Publish(tablets, takeOne)
	h.shows("owed overdue: received!")
	wantTakenBack(t, kitchen.hear(), takeTwo, takeOne)
	wantEqual(t, "the history of the first words", summary(h.history()[0]), "superseded/played: played")
}

func TestDeliveredMeansToldThoughAReleasedPluginForgets(t *testing.T) {
	rigtest.NeedRelease(t)
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", "")
	rigtest.Check(t, kitchen.host.Close())
	kitchen = kitchen.start(rig.HostConfig{Binary: rig.ReleasedPlugin})
	kitchen.hear()
	h.shows("delivered/given: given")
	kitchen.host.Kill()
	rigtest.Check(t, os.Remove(filepath.Join(kitchen.home, "state.log")))
	h.Publish(tablets, takeOne)
	kitchen.host.Restart()
	rigtest.Until(t, "the new words", func() bool { return strings.Contains(kitchen.ask(tablets).Text, takeOne) })
	h.shows("owed overdue: given!")

	rigtest.Check(t, kitchen.host.Close())
	kitchen = kitchen.start(rig.HostConfig{})
	wantTakenBack(t, kitchen.hear(), takeTwo, takeOne)
	h.shows("delivered/given: given")
}

func TestDeliveredMeansToldWhicheverCopyOfAHomeSpoke(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	original := h.room("Kitchen", "", playbackReports)
	sibling := original.start(rig.HostConfig{})
	sibling.nothingOwed()
	rigtest.Check(t, sibling.host.Close())
	original.host.Restart()
	original.nothingOwed()
	wantEqual(t, "a copy after a second process and a restart", h.shows("not_told overdue: not_told").Receipts[0].CopiedAt, time.Time{})

	copied := original.start(rig.HostConfig{Home: original.copyHome(), Flags: []string{playbackReports}})
	copied.hear()
	rigtest.Until(t, "the copy to be noticed", func() bool {
		d := rigtest.Must(h.Author.Receipts(t.Context(), h.ID))(t)[0]
		return d.Status == wire.StatusDelivered && !d.Receipts[0].CopiedAt.IsZero()
	})
	copied.host.Kill()
	h.Publish(tablets, takeOne)
	original.wantChange(original.hear(), tablets, takeTwo, takeOne)
	h.shows("delivered/played: played")
}

func TestDeliveredMeansToldAfterAHomeIsPutBack(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", "", playbackReports)
	kitchen.hear()
	h.shows("delivered/played: played")
	image := kitchen.copyHome()
	h.Publish(tablets, takeOne)
	kitchen.hear()
	h.shows("delivered/played: played")
	kitchen.host.Kill()

	h.Publish(tablets, takeTwo) // which the image believes the patient holds
	kitchen = kitchen.start(rig.HostConfig{Home: image, Flags: []string{playbackReports}})
	h.shows("owed overdue: received!")
	kitchen.wantChange(kitchen.hear(), tablets, takeOne, takeTwo)
	h.shows("delivered/played: played")
}

func TestDeliveredMeansToldACallIsATelling(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", "", playbackReports)
	kitchen.hear()
	h.Publish(tablets, takeOne)
	h.shows("owed overdue: received!")
	wantEqual(t, "the answer", summary(h.telephone("Spoke to her niece.")), "owed handled: received!")

	h.Publish(tablets, takeTwo)
	wantEqual(t, "the call's row", h.shows("owed overdue: received! pending!").Receipts[1].Call, true)
	retraction := kitchen.wantChange(kitchen.hear(), tablets, takeOne, takeTwo)
	wantInOrder(t, retraction, "Your care team told you "+quoted(takeOne))
	wantAbsent(t, retraction, "I said", "I told you", "I just told you")
	wantAbsent(t, everythingIn(t, kitchen.home), "niece")
	h.shows("delivered/played: played")
}

func TestDeliveredMeansToldEveryCallStaysInTheHistory(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", "")
	h.shows("not_told overdue: not_told")
	kitchen.link.Refuse()
	h.Publish(tablets, takeOne)
	h.telephone("Left a message.")
	for range 2 { // as after an answer that was lost
		rigtest.Must(h.Clinic.Admin.Handled(t.Context(), h.ID, tablets, wire.HandledRequest{Note: "Spoke to her."}))(t)
	}
	calls := func(version int) (all string) {
		for _, call := range h.history()[version-1].Calls {
			all += fmt.Sprintf("%s[%s]", call.Note, call.Lapsed)
		}
		return all
	}
	wantEqual(t, "the calls", calls(2), "Left a message.[]Spoke to her.[]")

	wantInOrder(t, kitchen.host.Ask(tablets).Text, takeTwo)
	kitchen.link.Heal()
	h.shows("owed overdue: received!")
	wantEqual(t, "the calls", calls(2), "Left a message.[other_words]Spoke to her.[other_words]")
	h.Publish(tablets, takeSix)
	wantEqual(t, "the calls", calls(2), "Left a message.[words_changed]Spoke to her.[words_changed]")
}

func TestDeliveredMeansToldToTheSeventeenthListenerToo(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", "")
	kitchen.hear()
	each := func(hear func(*scene)) {
		for i := range 16 {
			other := kitchen.start(rig.HostConfig{Flags: []string{"--listener", fmt.Sprint("guest", i)}})
			hear(other)
			rigtest.Check(t, other.host.Close())
		}
	}
	each(func(s *scene) { s.hear() })
	h.Publish(tablets, takeOne)
	each(func(s *scene) { s.wantChange(s.hear(), tablets, takeTwo, takeOne) })
	h.shows("owed overdue: received!" + strings.Repeat(" given", 16))
	kitchen.hear()
	h.shows("delivered/given:" + strings.Repeat(" given", 17))
}

func TestDeliveredMeansToldOrOverdueHoweverOftenItWasReconfirmed(t *testing.T) {
	t.Parallel()
	relay := rigtest.Relay(t, rig.RelayConfig{Flags: []string{"--overdue-after", "2s"}})
	h := household{rigtest.NewPatient(t, rigtest.Clinic(t, relay)), t, relay}
	h.Publish(tablets, takeTwo)
	h.room("Kitchen", "").hear()
	for range 120 {
		h.Publish(tablets, takeTwo)
	}
	h.Publish(tablets, takeOne)
	h.shows("owed overdue: received!")
	h.Publish(tablets, takeSix)
	wantEqual(t, "overdue", rigtest.Must(h.Author.Receipts(t.Context(), h.ID))(t)[0].Overdue, true)
}

func TestDeliveredMeansToldTheDatesToo(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", "", playbackReports)
	kitchen.hear()
	h.shows("delivered/played: played")
	tomorrow := time.Now().Add(24 * time.Hour)
	for _, date := range []rig.Option{rig.EndsAt(tomorrow), rig.EndsAt(tomorrow.Add(time.Hour)), rig.StaleAfter(tomorrow)} {
		kitchen.host.Kill()
		h.Publish(tablets, takeTwo, date)
		h.shows("not_received overdue: pending")
		kitchen.host.Restart()
		kitchen.nothingOwed()
		h.shows("delivered/played: not_needed")
	}
}

func TestDeliveredMeansToldAndAnEndDateRewritesNoHistory(t *testing.T) {
	h := newHousehold(t)
	kitchen := h.room("Kitchen", "", playbackReports)
	ends := soon()
	kitchen.tell(tablets, takeTwo, rig.EndsAt(ends))
	toldAt := h.shows("delivered/played: played").Receipts[0].At
	waitPast(ends)
	h.shows("owed overdue: received!")
	wantEqual(t, "the history", summary(h.history()[0]), "owed overdue: received! played")

	kitchen.hear()
	h.shows("delivered/played: played")
	h.Publish(tablets, takeOne)
	past := h.history()[0]
	wantEqual(t, "the history", summary(past), "superseded/played: played played")
	if words, end := past.Receipts[0], past.Receipts[1]; !words.At.Equal(toldAt) || words.Ended || !end.Ended {
		t.Errorf("%+v", past.Receipts)
	}
}

func TestDeliveredMeansToldToTheEnd(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", "", playbackReports)
	reply := kitchen.ask(tablets)
	h.shows("not_told overdue: playing")
	kitchen.host.Report(reply.PlaybackID, "not_started")
	h.shows("not_told overdue: not_told")
	wantEqual(t, "the history", summary(h.history()[0]), "not_told overdue: not_told")

	kitchen.host.Report(kitchen.ask(tablets).PlaybackID, "interrupted")
	h.shows("not_told overdue: interrupted")
	reply = kitchen.ask(tablets)
	h.shows("not_told overdue: playing")
	kitchen.host.Kill()
	h.shows("not_told overdue: interrupted")
	kitchen.host.Restart()
	kitchen.finish(reply)
	h.shows("delivered/played: played")
}

func TestNeverMissedOnAWrongGuessAtATopic(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	for tool, arguments := range map[string]map[string]any{"get_instruction": {"topic": "zzz"}, "whats_changed": {"since": "yesterday"}} {
		s.tell(tablets, takeTwo)
		s.Publish(tablets, takeOne)
		reply := s.call(tool, arguments)
		s.wantChange(reply, tablets, takeTwo, takeOne)
		wantEqual(t, "isError with a correction", reply.IsError, false)
		wantEqual(t, "an error field", reply.Structured["error"] != nil, true)
		wantEqual(t, "isError without one", s.call(tool, arguments).IsError, true)
	}
}

func TestDeliveredMeansToldSinceTheRestore(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, server *rig.Redis) {
		relay := rigtest.Relay(t, config)
		h := household{rigtest.NewPatient(t, rigtest.Clinic(t, relay)), t, relay}
		h.Publish(tablets, takeTwo)
		kitchen, bedroom := h.room("Kitchen", ""), h.room("Bedroom", "")
		kitchen.hear()
		h.shows("delivered/given: given not_told")
		bedroom.host.Kill()
		if server == nil {
			relay.Kill()
		}
		file := filepath.Join(t.TempDir(), "backup")
		rigtest.Must(relay.Run("backup", file))(t)
		rigtest.Must(relay.Run("restore", file, "--replace"))(t)
		if server == nil {
			rigtest.Check(t, relay.Start())
		}
		rigtest.Until(t, "the relay to serve", func() bool { return errorOf(h.Author.Receipts(t.Context(), h.ID)) == nil })
		h.shows("not_received unconfirmed: given not_told")
		bedroom.host.Restart()
		h.shows("delivered/given: given not_told")
	})
}

func TestACourseEndedByAJumpOfTheRelaysClockAppliesAgainOnceReconfirmed(t *testing.T) {
	t.Parallel()
	fault := filepath.Join(t.TempDir(), "fault")
	s := ownScene(t, rig.Legacy, rig.RelayConfig{Binary: rig.ClockFaultRelay, Env: []string{"UNSAY_CLOCK_FAULT_FILE=" + fault}})
	ends := rig.EndsAt(time.Now().Add(5 * time.Hour))
	s.tell(tablets, takeTwo, ends)
	jump := func(to, logged string) {
		rigtest.Check(t, os.WriteFile(fault, []byte(to), 0o600))
		rigtest.Until(t, "the jump to be logged", func() bool { return strings.Contains(s.relay.Log.String(), logged) })
	}
	jump("24h", `"24h0m0s"`)
	wantRetraction(t, s.ask(tablets), s.URI(tablets), quoted(takeTwo), "ended")
	jump("0s", `"-24h0m0s"`)
	s.Publish(tablets, takeTwo, ends)
	wantRetraction(t, s.ask(tablets), s.URI(tablets), "I said it had ended.", "applies again", quoted(takeTwo))
	rigtest.Check(t, s.host.Hangup())
	s.host.Restart()
	wantWords(t, s.ask(tablets), takeTwo)
}
