package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const asPlanned = "As your physio planned"

// later leaves time for a room to hear the words before a stage.
func later() time.Time { return soon().Add(3 * time.Second) }

func (h household) waitsFor(reason wire.Reason) (item wire.WorklistItem) {
	h.t.Helper()
	rigtest.Until(h.t, "the worklist to say "+string(reason), func() bool {
		for _, row := range rigtest.Must(h.Author.Worklist(h.t.Context()))(h.t).Items {
			item = row.Items[0]
		}
		return item.Reason == reason
	})
	return item
}

func TestAStageReachesSubscribersTheWorklistAndTheOtherRooms(t *testing.T) {
	h := newHousehold(t)
	kitchen, bedroom := h.room("Kitchen", wire.ForPatient, playbackReports), h.room("Bedroom", wire.ForPatient, playbackReports)
	from := later()
	h.Publish(tablets, takeTwo, rig.Stage(from, takeOne))
	wantAbsent(t, asJSON(t, kitchen.hear()), takeOne)
	kitchen.follow(tablets)
	h.shows("delivered/played: played not_needed")

	kitchen.host.NextUpdate(rig.Corrections)
	if time.Now().Before(from) {
		t.Fatal("the host was told early")
	}
	wantEqual(t, "the stage", h.shows("owed overdue: received! received!").Stage, 1)
	item := h.waitsFor(wire.ReasonOwed)
	wantEqual(t, "what to say, and to take back", [2]string{item.Text, item.Held[0].Text}, [2]string{takeOne, takeTwo})
	_, err := h.Author.Handled(t.Context(), h.ID, tablets, wire.HandledRequest{Hash: item.Hash, Text: takeTwo})
	wantProblem(t, err, http.StatusConflict)

	wantInOrder(t, bedroom.wantChange(bedroom.hear(), tablets, takeTwo, takeOne), asPlanned)
	h.shows("delivered/played: not_needed played")
	kitchen.nothingOwed()
	h.Publish(tablets, takeSix)
	kitchen.wantChange(kitchen.hear(), tablets, takeOne, takeSix)
}

func TestAnUntoldStageOutlastsAReconfirmationAndIsNoBacklogOnceTold(t *testing.T) {
	h := newHousehold(t)
	from := soon()
	h.Publish(tablets, takeTwo, rig.Stage(from, takeOne))
	waitPast(from)
	h.Publish(tablets, takeOne)
	wantEqual(t, "the words before", h.waitsFor(wire.ReasonNoDevice).Text, takeOne)
	kitchen := h.room("Kitchen", "", playbackReports)
	wantEqual(t, "tell", h.shows("not_told overdue: not_told").Tell, record.TellNext)
	wantInOrder(t, kitchen.finish(kitchen.call("list_topics", nil)).Speech, "as planned", quoted(takeOne))
	h.shows("delivered/played: played")
	h.room("Bedroom", "").nothingOwed()
}

func TestADeviceThatWasOffThroughStagesTakesBackOnlyWhatItSaid(t *testing.T) {
	for name, offline := range map[string]bool{"online": false, "offline": true} {
		t.Run(name, func(t *testing.T) {
			if offline && runtime.GOOS != "linux" {
				t.Skip("only Linux has a clock that outlasts a process and cannot be set")
			}
			h := newHousehold(t)
			s, from := h.room("Kitchen", ""), later()
			s.tell(tablets, takeTwo, rig.Stage(from, takeOne), rig.Stage(from.Add(time.Second), takeSix))
			rigtest.Check(t, s.host.Close())
			if waitPast(from.Add(2 * time.Second)); offline {
				s.link.Refuse()
			}
			reply := s.start(rig.HostConfig{}).ask(tablets)
			wantAbsent(t, s.wantChange(reply, tablets, takeTwo, takeSix), takeOne)
			if offline {
				wantUnconfirmed(t, reply)
			}
		})
	}
}

func TestAWrongClockNeverStartsAStage(t *testing.T) {
	t.Parallel()
	clock := filepath.Join(t.TempDir(), "clock")
	rigtest.Check(t, os.WriteFile(clock, []byte("72h"), 0o600))
	relay, clinic := commonRelay(t)
	s := enrolled(t, relay, clinic).start(rig.HostConfig{Binary: rig.ClockFaultPlugin, Env: []string{"UNSAY_CLOCK_FAULT_FILE=" + clock}})
	wantAbsent(t, asJSON(t, s.tell(tablets, takeTwo, rig.Stage(time.Now().Add(24*time.Hour), takeOne))), takeOne, "UNCONFIRMED")

	s.link.Refuse()
	rigtest.Check(t, os.WriteFile(clock, []byte("144h"), 0o600))
	s.host.Restart()
	reply := s.host.Ask(tablets)
	wantWords(t, reply, takeTwo)
	wantInOrder(t, reply.Speech, "was to change on", "check with your care team", takeTwo)
	wantAbsent(t, asJSON(t, reply), takeOne)
}

func TestCompatAReleasedPluginInTheHomeNeverGivesAStageThatHasPassed(t *testing.T) {
	t.Parallel()
	s := newCompatScene(t, compatBuild{}, rig.RelayConfig{})
	from := later()
	s.tell(walking, toTheGate, rig.Stage(from, toTheShop))
	s.swap(rig.ReleasedPlugin)
	waitPast(from)
	wantInOrder(t, s.ask(walking).Speech, quoted(toTheGate), "ended", "Ask your care team")
	s.swap(nil)
	wantInOrder(t, s.ask(walking).Speech, "I said it had ended", asPlanned, quoted(toTheShop))
}

func TestAReplacementIsSpokenAsPreviewedAndShownToWhoeverCalls(t *testing.T) {
	h := newHousehold(t)
	kitchen := h.room("Kitchen", wire.ForPatient, playbackReports)
	kitchen.tell(tablets, takeTwo)
	h.Publish("drops", takeSix, tellAsked)
	rigtest.Until(t, "the preview to know what was said", func() bool { return h.preview(takeOne, "").Listeners[0].Retraction != "" })
	shown := rigtest.Must(h.Author.Preview(t.Context(), h.ID, wire.Draft{Topic: tablets, Action: record.Withdraw, ReplacedBy: "drops"}))(t)
	h.Publish(tablets, "", rig.Withdrawn("drops"))
	wantEqual(t, "the replacement", *h.waitsFor(wire.ReasonOwed).Replacement, wire.Replacement{Topic: "drops", Text: takeSix})

	reply := kitchen.finish(kitchen.call("whats_changed", nil))
	wantInOrder(t, reply.Speech, quoted(takeTwo), "withdrawn", "Instead", quoted(takeSix))
	wantAbsent(t, reply.Text, "not replaced")
	wantEqual(t, "the preview", shown.Listeners[0].Speech, reply.Speech)
	wantEqual(t, "the answer", shown.Answer, kitchen.ask(tablets).Speech)
}

func TestUnsayctlNeverTakesOneStageForAnother(t *testing.T) {
	h := newHousehold(t)
	ctl, from := ctlAuthor(t, h.Patient, nil), soon()
	h.Publish(tablets, takeTwo, rig.Stage(from, takeOne))
	waitPast(from)
	ctlExits(t, ctl, 1, []string{"handled", h.ID, tablets, "--expect", "1"}, takeOne, "--expect 1 --stage 1")
	ctlExits(t, ctl, 1, []string{"publish", h.ID, tablets, takeSix, "--expect", "1"}, takeOne, "--expect 1 --stage 1")
	ctlExits(t, ctl, 0, []string{"worklist"}, "--expect 1 --stage 1")
	ctlExits(t, ctl, 0, []string{"handled", h.ID, tablets, "--expect", "1", "--stage", "1"}, takeOne)
}
