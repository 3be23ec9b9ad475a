package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

const (
	internalTopic = "falls_risk"
	internalNote  = "She overstates how steady she is."
)

// patientRoutes calls each route that is about one patient.
func patientRoutes(t *testing.T, c *client.Client, patient, topic string) map[string]error {
	ctx := t.Context()
	return map[string]error{
		"plan":     errorOf(c.Plan(ctx, patient)),
		"history":  errorOf(c.History(ctx, patient, topic)),
		"revision": errorOf(c.Revision(ctx, patient, topic, 1)),
		"changes":  errorOf(c.Changes(ctx, patient, "")),
		"verify":   errorOf(c.Verify(ctx, patient)),
		"receipts": errorOf(c.Receipts(ctx, patient)),
		"preview":  errorOf(c.Preview(ctx, patient, wire.Draft{Topic: topic, Text: toTheShop})),
		"handled":  errorOf(c.Handled(ctx, patient, topic, wire.HandledRequest{})),
		"invite":   errorOf(c.Invite(ctx, wire.InviteRequest{Role: wire.Device, Label: "Tablet", Patients: []string{patient}})),
	}
}

// wantLikeMissing checks that two refusals differ only in the name that was asked for.
func wantLikeMissing(t *testing.T, what string, forbidden error, name string, missing error, missingName string) {
	t.Helper()
	if forbidden == nil || missing == nil {
		t.Fatalf("%s: want two refusals, got %v and %v", what, forbidden, missing)
	}
	describe := func(err error) string { return err.Error() + asJSON(t, err) }
	wantEqual(t, what, strings.ReplaceAll(describe(forbidden), name, missingName), describe(missing))
}

func TestNeedToKnowAnotherPatientLooksMissing(t *testing.T) {
	t.Parallel()
	const nobody = "nobody-by-this-id"
	ada, other := commonPatient(t), commonPatient(t)
	written := ada.Publish(walking, toTheGate)
	device := rigtest.Must(other.Clinic.NewDevice("Tablet", other.ID, true))(t)

	for _, outsider := range []*client.Client{other.Author.Client, device.Client} {
		missing := patientRoutes(t, outsider, nobody, walking)
		for route, err := range patientRoutes(t, outsider, ada.ID, walking) {
			wantLikeMissing(t, route, err, ada.ID, missing[route], nobody)
			if outsider == other.Author.Client {
				wantProblem(t, err, http.StatusNotFound)
			}
		}
	}
	refused := errorOf(other.Author.Publish(ada.ID, walking, toTheShop))
	wantEqual(t, "the code", wantProblem(t, refused, http.StatusNotFound).Code, wire.CodeNotFound)
	wantLikeMissing(t, "publish", refused, ada.ID, errorOf(other.Author.Publish(nobody, walking, toTheShop)), nobody)

	// Nor can the write go in by the route of a patient who is granted.
	smuggled := rigtest.Must(other.Author.Sign(other.Author.Draft(ada.ID, woundCare, keepItDry)))(t)
	wantProblem(t, errorOf(other.Author.Client.Publish(t.Context(), other.ID, smuggled.JWS)), 400, 404, 422)

	wantAbsent(t, asJSON(t, rigtest.Must(other.Author.Patients(t.Context()))(t)), ada.ID)
	wantAbsent(t, asJSON(t, rigtest.Must(other.Author.Members(t.Context()))(t)), ada.ID)
	wantEqual(t, "the cursor", rigtest.Must(ada.Author.Plan(t.Context(), ada.ID))(t).Cursor, written.Cursor)
	for route, err := range patientRoutes(t, &client.Client{URL: device.URL}, ada.ID, walking) {
		wantEqual(t, "the code of "+route+" with no token", wantProblem(t, err, http.StatusUnauthorized).Code, wire.CodeUnauthorized)
	}
}

func TestNeedToKnowAGrantCanBeGivenAndTakenAway(t *testing.T) {
	t.Parallel()
	ada, other := commonPatient(t), commonPatient(t)
	change := wire.MemberChange{Member: other.Author.ID, Action: wire.Grant, Patient: ada.ID}
	wantProblem(t, errorOf(other.Author.ChangeMember(t.Context(), change)), http.StatusForbidden, http.StatusNotFound)
	rigtest.Must(ada.Clinic.Admin.ChangeMember(t.Context(), change))(t)
	written := rigtest.Must(other.Author.Publish(ada.ID, walking, toTheGate))(t)

	change.Action = wire.Revoke
	rigtest.Must(ada.Clinic.Admin.ChangeMember(t.Context(), change))(t)
	wantProblem(t, errorOf(other.Author.Publish(ada.ID, walking, toTheShop)), http.StatusNotFound)
	wantProblem(t, errorOf(other.Author.Post(written)), http.StatusNotFound)
	other.Publish(walking, toTheShop)
	wantStored(t, ada, written)
}

func TestNeedToKnowAnOrdinaryDeviceLearnsNothingInternal(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		other := commonPatient(t)
		s.Publish(internalTopic, internalNote, rig.Internal)
		s.tell(walking, toTheGate)
		s.follow(walking)
		cursor, listChanges := s.call("whats_changed", nil).Structured["asOf"], s.host.ListChanges()

		s.Publish(internalTopic, internalNote+" Truly.")
		s.Publish(internalTopic+"_too", internalNote, rig.Internal)
		other.Publish(walking, toTheShop)
		wantEqual(t, "the cursor", s.call("whats_changed", nil).Structured["asOf"], cursor)
		s.nothingOwed()
		completions(t, s.host, "care://{patient}/{topic}", "topic", "")
		wantEqual(t, "the number of updates", s.notified(s.URI(walking))+s.notified(rig.Corrections), 0)
		wantEqual(t, "the number of list changes", s.host.ListChanges(), listChanges)
		wantHidden(t, everythingSent(s.host.Plugin)+everythingIn(t, s.home), internalTopic, internalNote, toTheShop, other.ID)

		// Guessing the name is no help.
		for _, prefix := range []string{"care://" + s.ID + "/", "care-internal://" + s.ID + "/"} {
			wantLikeMissing(t, "a read", errorOf(s.host.Host.Read(prefix+internalTopic)), internalTopic, errorOf(s.host.Host.Read(prefix+"other_name")), "other_name")
			wantLikeMissing(t, "a subscribe", s.host.Host.Subscribe(prefix+internalTopic), internalTopic, s.host.Host.Subscribe(prefix+"other_name"), "other_name")
		}
		wantEqual(t, "isError", s.ask(internalTopic).IsError, true)
		if _, err := s.host.Host.Read(other.URI(walking)); err == nil {
			t.Error("another patient's URI was read")
		}
	})
}

func TestNeedToKnowTheRelaySendsAnOrdinaryDeviceNothingInternal(t *testing.T) {
	t.Parallel()
	p := commonPatient(t)
	p.Publish(internalTopic, internalNote, rig.Internal)
	device := rigtest.Must(p.Clinic.NewDevice("Tablet", p.ID, false))(t)
	stream := rigtest.Must(device.Stream(t.Context(), ""))(t)
	defer stream.Close()
	defer time.AfterFunc(rig.Patience, func() { _ = stream.Close() }).Stop()
	seen := asJSON(t, rigtest.Must(stream.Read())(t))

	full := p.Publish(internalTopic, internalNote+" Truly.").Cursor
	p.Publish(walking, toTheGate)
	frame := rigtest.Must(stream.Read())(t)
	for frame.Type == wire.FrameHeartbeat {
		frame = rigtest.Must(stream.Read())(t)
	}
	if len(frame.Revisions) != 1 || frame.Revisions[0].Topic != walking {
		t.Errorf("want the spoken topic next, got %+v", frame)
	}
	wantEqual(t, "the count in the cursor", rigtest.Must(frame.Cursor.Position())(t).Seq, 1)

	seen += asJSON(t, rigtest.Must(device.Plan(t.Context(), p.ID))(t)) + asJSON(t, rigtest.Must(device.Changes(t.Context(), p.ID, ""))(t))
	borrowed, _ := device.Changes(t.Context(), p.ID, full)
	wantHidden(t, seen+asJSON(t, borrowed), internalTopic, internalNote)
	missing := patientRoutes(t, device.Client, p.ID, "other_name")
	for route, err := range patientRoutes(t, device.Client, p.ID, internalTopic) {
		if route != "plan" && route != "changes" {
			wantLikeMissing(t, route, err, internalTopic, missing[route], "other_name")
		}
	}
}

func TestNeedToKnowInternalNotesAreNeverSpoken(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := &scene{Patient: commonPatient(t), t: t, home: t.TempDir()}
		rigtest.Check(t, rig.Join(s.home, rigtest.Must(s.Clinic.DeviceInvite("Tablet", s.ID, true))(t)))
		s = s.start(rig.HostConfig{Era: era})
		uri := "care-internal://" + s.ID + "/" + internalTopic
		s.Publish(internalTopic, internalNote, rig.Internal)
		s.tell(walking, toTheGate)
		s.follow(walking)
		s.host.Subscribe(uri)

		for _, reply := range []rig.Reply{s.host.Read(uri), s.ask(internalTopic)} {
			wantPrefix(t, reply.Text, "[INTERNAL")
			wantInOrder(t, reply.Text, internalNote)
			wantEqual(t, "the speech", reply.Speech, "")
		}
		wantEqual(t, "the audience", s.host.Read(uri).Meta["unsay/audience"], any("assistant"))
		if _, err := s.host.Host.Read(s.URI(internalTopic)); err == nil {
			t.Error("an internal note was read under the spoken scheme")
		}

		s.Publish(internalTopic, "She is steadier now.")
		wantEqual(t, "owed", s.host.NextUpdate(uri).Owed, false)
		wantNoCorrection(t, s.host.Read(uri))
		s.nothingOwed()
		wantEqual(t, "the number of calls to stop", s.notified(rig.Corrections), 0)

		s.push(walking, toTheShop)
		wantAbsent(t, s.wantChange(s.ask(internalTopic), walking, toTheGate, toTheShop), "steadier")
	})
}

func TestNeedToKnowARevokedDeviceForgetsThePlan(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"connected", "offline"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, rig.Legacy)
			s.tell(weight, partialWeight)
			wantInOrder(t, everythingIn(t, s.home), weight)
			if when == "offline" {
				s.link.Refuse()
			}
			rigtest.Check(t, s.Clinic.Revoke(rigtest.Must(s.Clinic.FindDevice(rigtest.DeviceLabel, s.ID))(t)))
			s.Publish(weight, fullWeight)
			s.link.Heal()
			rigtest.Until(t, "the plugin to learn that it is revoked", func() bool { return s.host.Ask(weight).IsError })
			wantAbsent(t, everythingSent(s.host.Plugin), fullWeight)

			s.link.Refuse()
			for range 2 {
				reply := s.host.Ask(weight)
				wantInOrder(t, reply.Text, "care team")
				wantAbsent(t, reply.Text, partialWeight)
				wantAbsent(t, s.host.Call("list_topics", nil).Text, weight)
				if reply, err := s.host.Host.Read(s.URI(weight)); err == nil {
					wantAbsent(t, reply.Text, partialWeight)
				}
				wantHidden(t, everythingIn(t, s.home), partialWeight, fullWeight, weight)
				s.host.Restart()
			}
		})
	}
}

// A relay restored from before the device joined does not know its token. That is no revocation.
func TestHonestFreshnessWhenTheRelayDoesNotKnowTheToken(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.link.SetTarget(rigtest.Relay(t, rig.RelayConfig{}).Addr)
	dials := s.link.Accepted()
	s.link.Cut()
	rigtest.Until(t, "a refusal and another try", func() bool {
		reply := s.host.Ask(walking)
		wantUnconfirmed(t, reply)
		wantWords(t, reply, toTheGate)
		return s.link.Accepted() >= dials+2
	})

	s.Publish(walking, toTheShop)
	s.link.SetTarget(s.relay.Addr)
	s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)
}
