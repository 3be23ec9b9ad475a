package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func (h household) preview(text string, tell record.Tell) wire.Preview {
	h.t.Helper()
	return rigtest.Must(h.Author.Preview(h.t.Context(), h.ID, wire.Draft{Topic: tablets, Text: text, Tell: tell}))(h.t)
}

// ctl returns unsayctl, joined as an author of this patient.
func (h household) ctl() func(args ...string) string {
	h.t.Helper()
	ctl := rig.Ctl{Home: h.t.TempDir()}
	run := func(args ...string) string {
		h.t.Helper()
		out, err := ctl.Run(args...)
		if out.Code != 3 { // published, and not yet delivered
			rigtest.Check(h.t, err)
		}
		return out.Stdout + out.Stderr
	}
	run("join", rigtest.Must(h.Clinic.AuthorInvite(rigtest.AuthorLabel, h.ID))(h.t))
	return run
}

func TestARecallReachesAPatientWhoNeverAskedAsPreviewed(t *testing.T) {
	h := newHousehold(t)
	ctl := h.ctl()
	kitchen := h.room("Kitchen", wire.ForPatient)
	ctl("publish", h.ID, tablets, takeTwo, "--tell", "asked")
	wantEqual(t, "tell", h.shows("not_told: not_told").Tell, record.TellAsked)
	wantEqual(t, "the preview of a quiet change", h.preview(takeNone, record.TellAsked).Listeners[0].Retraction, "")

	shown := h.preview(takeNone, record.TellNow).Listeners[0]
	wantEqual(t, "its kind", shown.Kind, "announcement")
	wantInOrder(t, ctl("publish", h.ID, tablets, takeNone, "--tell", "now", "--dry-run"), "told now", "Kitchen would say", "A message from")
	ctl("publish", h.ID, tablets, takeNone, "--tell", "now")
	h.shows("not_told overdue: not_told")
	wantEqual(t, "what was said", kitchen.wantAnnouncement(kitchen.call("list_topics", nil), takeNone, record.TellNow), shown.Retraction)
	wantEqual(t, "tell", h.shows("delivered/given overdue: given").Tell, record.TellNow)
	waited := ctl("publish", h.ID, tablets, takeNone, "--wait", "--wait-timeout", "0s")
	wantInOrder(t, waited, "not delivered yet: it is urgent")
	wantEqual(t, "the preview of a repeat", h.preview(takeNone, record.TellNow).Listeners[0].Retraction, "")
	wantEqual(t, "overdue after a call", h.telephone("").Overdue, false)
}

func TestAnUntoldNowBindsLaterRevisions(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, _ *rig.Redis) {
		config.Flags = []string{"--overdue-after", "1ms"}
		relay := rigtest.Relay(t, config)
		h := household{rigtest.NewPatient(t, rigtest.Clinic(t, relay)), t, relay}
		h.Publish(tablets, takeSix, tellNow)
		kitchen := h.room("Kitchen", wire.ForPatient, playbackReports)
		wantEqual(t, "the preview's kind", h.preview(takeNone, record.TellAsked).Listeners[0].Kind, "announcement")
		h.Publish(tablets, takeNone, tellAsked)
		rigtest.Check(t, relay.Restart())
		wantEqual(t, "tell", h.shows("not_told overdue: not_told").Tell, record.TellNow)
		kitchen.host.Restart()
		kitchen.wantAnnouncement(kitchen.finish(kitchen.call("whats_changed", nil)), takeNone, record.TellNow)
		wantEqual(t, "tell", h.shows("delivered/played: played").Tell, record.TellAsked)
	})
}

func TestADeviceThatJoinsLaterIsReadOnlyWhatThePatientHasNotHad(t *testing.T) {
	h := newHousehold(t)
	kitchen := h.room("Kitchen", "", playbackReports)
	carer := h.room("Daughter", wire.ForCarer)
	h.Publish(walking, toTheGate, tellNow)
	kitchen.finish(kitchen.call("whats_changed", nil))
	rigtest.Until(t, "the receipt", func() bool {
		return rigtest.Must(h.Author.Receipts(t.Context(), h.ID))(t)[0].Evidence == wire.EvidencePlayed
	})
	wantInOrder(t, carer.call("whats_changed", nil).Speech, "A message from", toTheGate)
	h.Publish(tablets, takeNone, tellNext)
	for _, whose := range []wire.For{wire.ForCarer, "", wire.ForPatient} {
		later := h.room("Later "+string(whose)+" room", whose, playbackReports)
		reply := later.call("whats_changed", nil)
		later.wantAnnouncement(reply, takeNone, record.TellNext)
		later.host.Report(reply.PlaybackID, "not_started")
	}
	h.telephone("")
	h.room("Last", wire.ForCarer).nothingOwed()
}

func TestCompatAnUrgentStopInAReleasedPluginsHouseholdCallsAPerson(t *testing.T) {
	rigtest.NeedRelease(t)
	t.Parallel()
	relay, clinic := commonRelay(t)
	h := household{rigtest.NewPatient(t, clinic), t, relay}
	old := &scene{Patient: h.Patient, t: t, home: t.TempDir()}
	rigtest.Check(t, rig.ReleasedPlugin.Join(old.home, h.Invite(nil)))
	old = old.start(rig.HostConfig{Binary: rig.ReleasedPlugin})
	old.tell(tablets, takeTwo)

	_, err := h.Author.Publish(h.ID, tablets, takeNone, tellNow)
	wantEqual(t, "the refusal", wantProblem(t, err, http.StatusConflict).Code, "device_too_old")
	wantInOrder(t, strings.Join(strings.Fields(h.ctl()("withdraw", h.ID, tablets, takeNone, "--tell", "now")), " "), "too old", "no device will announce this")
	old.wantChange(old.call("list_topics", nil), tablets, takeTwo, takeNone)
	wantEqual(t, "tell", h.shows("delivered/given: given").Tell, record.TellNow)
}

func TestABadTellIsRefusedByName(t *testing.T) {
	t.Parallel()
	p := commonPatient(t)
	_, err := p.Author.Preview(t.Context(), p.ID, wire.Draft{Topic: tablets, Text: takeNone, Tell: "soon"})
	wantInvalid(t, err, "tell")
	_, err = p.Author.Publish(p.ID, "mood", "Low.", rig.Internal, tellNow)
	wantInvalid(t, err, "tell")
	signed := rigtest.Must(p.Author.Sign(p.Author.Draft(p.ID, tablets, takeNone, tellNext)))(t)
	for _, beside := range []record.Tell{"soon", record.TellNow} {
		_, err = p.Author.PublishBeside(t.Context(), p.ID, signed.JWS, beside)
		wantInvalid(t, err, "tell")
	}
	wantEqual(t, "the topics stored", len(rigtest.Must(p.Author.Plan(t.Context(), p.ID))(t).Topics), 0)
}
