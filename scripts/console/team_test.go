package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// invited fills in the open invite form, and returns the link.
func (c *clinic) invited(b *tab, fields ...string) string {
	c.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		b.fill(fields[i], fields[i+1])
	}
	b.click("Make the invite")
	b.see("Copy link")
	link := b.value("Invite link")
	b.click("Done")
	return c.link(link, nil)
}

func TestARevokedAdminsBrowserCanDoNothingAndTheirDevicesAreOfferedForReview(t *testing.T) {
	c := newClinic(t)
	first := c.admin()
	first.click("People and devices")
	first.click("Invite an admin")
	first.inspect("invite-admin")
	second := c.enrol(c.invited(first, "Their name", "Omar Placeholder"))
	second.visit("patients/" + patientID)
	second.click("Publish from this browser")
	second.fill("What the patient calls you", "Your doctor")
	second.click("Become an author")
	second.see("New instruction")
	second.click("Devices")
	second.click("Invite a device")
	second.click("The patient’s")
	rigtest.Check(t, rig.Join(t.TempDir(), c.direct(c.invited(second, "Name of the device", "Hall speaker"))))
	second.visit("patients/" + patientID + "/new")
	second.fill("Topic", "Warfarin")

	first.visit("people")
	first.click("Revoke Omar Placeholder (Admin)")
	first.seeIn("dialog", "They also publish as Your doctor, which is revoked with them", "1 device that they invited")
	first.inspect("revoke-admin")
	first.click("Revoke access")
	first.see("Revoked on", "Devices that they invited Hall speaker", whoSheIs)
	first.inspect("member-revoked")
	second.cleared(patientID, rig.PatientName)
	second.see("This browser no longer has access", "Access for the author Omar Placeholder (Your doctor) was revoked")
	first.click("Revoke Hall speaker")
	first.click("Revoke access")
	rigtest.Until(t, "the device to be revoked", func() bool { return !c.membersNamed("Hall speaker")[0].RevokedAt.IsZero() })
}

func TestASpareInviteIsPointedOutOnRevokingAndCanBeCancelled(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	b.visit("patients/" + patientID + "/people")
	var links []string
	for range 2 {
		b.click("Invite an author")
		links = append(links, c.invited(b, "Their name", "Priya Specimen", "What the patient calls them", "Your physio"))
	}
	physio := c.enrol(links[0])
	b.skip(3)
	b.seeIn(`[data-key="Authors"]`, "Priya Specimen (Your physio)")
	b.click("Remove Priya Specimen")
	b.seeIn("dialog", "1 unused invite may give them this patient again")
	b.click("Cancel")

	b.click("People and devices")
	b.seeIn(`[data-key="Unused invites"]`, "Priya Specimen (Your physio) Unused author invite")
	b.click("Revoke Priya Specimen")
	b.seeIn("dialog", "1 unused invite that may let them back in")
	b.click("Revoke access")
	b.see("Unused invites that may be theirs")
	b.click("Cancel invite")
	b.inspect("cancel-invite")
	b.click("Stop the link working")
	b.lose("Unused author invite")
	physio.open(links[1])
	physio.see("This invite was cancelled")
	physio.lacks("Enrol this browser")
	b.click("Audit trail")
	b.see("Cancel invite: Priya Specimen (Your physio), author", "Revoke: Priya Specimen (Your physio), author")
}

func TestTwoOfOneLabelDifferAndOneCoversForTheOther(t *testing.T) {
	c := newClinic(t)
	rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: "ben", Name: "Ben Sample (fictional)", Timezone: "UTC"}))(t)
	away := rigtest.Must(c.NewAuthor("Your physio", "ben"))(t)
	cover := rigtest.Must(c.NewAuthor("Your physio"))(t)
	rigtest.Must(away.Publish("ben", weight, partial))(t)
	b := c.admin()
	for id, name := range map[string]string{away.ID: "Priya Specimen", cover.ID: "Tom Exampel"} {
		b.visit("people/" + id)
		b.click("Add a name")
		b.fill("Their name", name)
		b.click("Save the name")
		b.seeIn("h1", name+" (Your physio)")
	}
	b.click("People and devices")
	b.click("Tom Exampel")
	b.click("Correct the name")
	b.fill("Their name", "Tom Example")
	b.click("Save the name")
	b.seeIn("h1", "Tom Example (Your physio)")
	b.inspect("member")
	b.click("Cover for a colleague")
	b.choose("Colleague", "Priya Specimen (Your physio)")
	b.inspect("cover")
	b.click("Grant these patients")
	b.see("Author · 1 patient")
	rigtest.Must(cover.Plan(t.Context(), "ben"))(t)
	b.click("Remove them from Ben Sample")
	b.click("Remove them")
	b.see("Author · 0 patients")

	b.visit("patients/" + patientID + "/people")
	b.click("Grant to an author")
	b.choose("Author", "Tom Example (Your physio)")
	b.click("Grant access")
	b.click("Remove Tom Example")
	b.seeIn("dialog", "Remove Tom Example (Your physio) from this patient?")
	if _, err := away.Plan(t.Context(), patientID); !client.HasCode(err, wire.CodeNotFound) {
		t.Errorf("the other physio read the plan: %v", err)
	}
	b.visit("audit/ben")
	b.see("By Priya Specimen (Your physio), author", "Grant: Tom Example (Your physio), author")
	rigtest.Must(c.NewDevice("Kitchen speaker", "ben", false))(t)
	b.click("Audit trail")
	b.see("Join: Kitchen speaker, device", "For Ben Sample (fictional), ID ben")
	b.inspect("audit-general")
}

func TestTheLastAdminIsWarnedAndShownTheWayBackIn(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	rigtest.Check(t, c.Revoke(c.Admin.ID))
	wayBack := "unsay-relay invite --url " + c.url
	b.click("People and devices")
	b.click("Revoke Admin")
	b.seeIn("dialog", "This is the last admin", wayBack)
	b.inspect("revoke-last")
	b.click("Revoke access")
	b.see("This browser no longer has access", wayBack)
	b.open(c.link(c.relay.AdminInvite()))
	b.click("Enrol this browser")
	b.seeIn("h1", "Worklist")
	b.lacks("was revoked")
}

func TestAddingOrErasingAgainAfterALostAnswerSucceeds(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	// As a proxy that gives up does: Chromium would itself repeat a request whose connection broke.
	lose := func(method string) {
		c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
			if r.Method != method || !strings.HasPrefix(r.URL.Path, "/v1/patients") {
				relay.ServeHTTP(w, r)
				return
			}
			c.meddle(nil)
			relay.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusGatewayTimeout)
		})
	}
	b.click("Patients")
	b.click("Add a patient")
	b.fill("Full name", "Ben Sample (fictional)")
	b.fill("ID", patientID)
	b.click("Add this patient")
	b.seeIn("dialog", "already")
	b.fill("ID", "Ben 2")
	lose(http.MethodPost)
	b.click("Add this patient")
	b.seeIn("dialog", "did not answer")
	b.click("Add this patient")
	b.seeIn(".banner", "Ben Sample")

	b.click("Devices")
	b.click("Erase this patient")
	b.fill("Type their ID", "Ben 2")
	lose(http.MethodDelete)
	b.click("Erase for good")
	b.seeIn("h1", "Patients")
	b.lacks("Ben Sample")
	c.wantNoRefusals()
}

func TestADischargeWaitsForWhatIsOwedKeepsTheRecordAndCanBeUndone(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	c.publish("steroid", "Take 20 mg each morning.", rig.Tell(record.TellAsked), func(claims *record.Claims) {
		claims.Needs = []string{record.ClaimStages}
		claims.Stages = []record.Stage{{From: time.Date(2099, 1, 5, 0, 0, 0, 0, time.UTC), Text: "Take 10 mg each morning."}}
	})
	host, link := c.speaker("Kitchen speaker")
	host.Ask(weight)
	b := c.admin()
	b.visit("patients/" + patientID)
	b.seeIn(card(weight), "Given")
	link.Refuse()
	c.publish(weight, full)
	b.click("Devices")
	b.see("Devices and authors")
	b.click("Discharge")
	b.seeIn("dialog", "Nothing will tell them of these changes Steroid changes on 5 January 2099.")
	b.click("Discharge this patient")
	b.seeIn("dialog", "They are still owed: Weight bearing", whoSheIs)
	b.inspect("discharge-owed")
	rigtest.Must(c.surgeon.Handled(t.Context(), patientID, weight, wire.HandledRequest{}))(t)
	b.click("Discharge this patient")
	b.see("Discharged on", "Revoked on")
	b.lacks("Invite a device")
	b.inspect("discharged")

	b.click("Patients")
	b.choose("Show", "Discharged")
	b.seeIn(`[data-key="Discharged"]`, rig.PatientName)
	b.click(rig.PatientName)
	b.see(full)
	b.click("Devices")
	b.see("Devices and authors")
	b.click("Readmit")
	b.click("Readmit this patient")
	b.see("Invite a device")
	b.lacks("Discharged")
}
