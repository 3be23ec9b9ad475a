package console

import (
	"slices"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// wantNoRefusals checks the general audit trail, and those of these patients.
func (c *clinic) wantNoRefusals(patients ...string) {
	c.t.Helper()
	for _, patient := range append(patients, "") {
		events := rigtest.Must(c.Admin.Audit(c.t.Context(), patient, ""))(c.t).Items
		if refused := slices.DeleteFunc(events, func(e wire.AuditEvent) bool { return e.Refused == "" }); len(refused) > 0 {
			c.t.Errorf("the console added to the audit trail: %+v", refused)
		}
	}
}

// cleared waits until nothing of the patient is left: on the page, in a dialog, or as a draft.
func (b *tab) cleared(id, name string) {
	b.t.Helper()
	b.skip(15)
	b.until(name+" to be cleared", `const { drafts } = await import(new URL("console/drafts.js", location.href));
		return !!doc.querySelector("h1") && !doc.querySelector("dialog") && !doc.body.textContent.includes(args[1])
			&& ![...drafts.keys()].some((address) => address.includes("/" + args[0] + "/"))`, id, name)
}

func TestEveryOpenPageClearsWhenItsPatientIsErased(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	for id, page := range map[string]struct{ address, dialog string }{
		"a": {"patients/a/people", "Invite a device"},
		"b": {"verify/b", ""},
		"c": {"audit/c", ""},
		"d": {"patients/d/callbacks", ""},
		"e": {"patients/e", "Edit details"},
		"f": {"verify", ""},
		"g": {"patients", ""},
		"h": {"patients/h/print", ""},
	} {
		name := "Fictional " + id + id
		rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: id, Name: name, Timezone: "UTC"}))(t)
		b.visit(page.address)
		b.see(name)
		if page.dialog != "" {
			b.click(page.dialog)
		}
		rigtest.Check(t, c.Admin.ErasePatient(t.Context(), id))
		b.cleared(id, name)
	}
	c.wantNoRefusals()
}

func TestADraftGoesWithTheAuthorsAccess(t *testing.T) {
	c := newClinic(t)
	const other = "Ben Sample (fictional)"
	rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: "ben", Name: other, Timezone: "UTC"}))(t)
	rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: "cy", Name: "Cy Sample (fictional)", Timezone: "UTC"}))(t)
	b := c.enrol(c.link(c.AuthorInvite("Your physio", patientID, "ben", "cy")))
	physio := c.membersNamed("Your physio")[0].ID
	for _, id := range []string{"cy", "ben", patientID} {
		b.visit("patients/" + id + "/new")
		b.fill("Topic", "Stairs")
		b.fill("Instruction", "One step at a time.")
		b.seeIn(".preview", "One step at a time.")
	}
	remove := func(patient string) {
		rigtest.Must(c.Admin.ChangeMember(t.Context(), wire.MemberChange{Member: physio, Action: wire.Revoke, Patient: patient}))(t)
	}

	remove("ben")
	b.cleared("ben", other)
	b.seeIn(".preview", "One step at a time.")
	remove(patientID)
	b.cleared(patientID, rig.PatientName)
	b.see("your access removed")
	remove("")
	b.cleared("cy", "Cy Sample")
	b.see("was revoked")
	c.wantNoRefusals(patientID, "ben", "cy")
}

func TestAnErasedPatientLeavesAWorklistThatANoteIsHoldingStill(t *testing.T) {
	c := newClinic(t)
	rigtest.Must(rigtest.Must(c.NewDevice("Kitchen speaker", patientID, false))(t).RequestCallback(t.Context(), patientID, ""))(t)
	c.untilWaiting(1)
	b := c.admin()
	b.see(rig.PatientName)
	eval[bool](b, `doc.querySelector(".task button").click(); return true`)
	b.until("a note", `return !!doc.querySelector(".task :is(textarea, input)")`)
	rigtest.Check(t, c.Admin.ErasePatient(t.Context(), patientID))
	b.cleared(patientID, rig.PatientName)
}

func TestAnAdminsEditorClosesWhenTheirAuthorIsRemoved(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	b.visit("patients/" + patientID + "/new")
	b.click("Publish from this browser")
	b.fill("What the patient calls you", "Your doctor")
	b.click("Become an author")
	b.fill("Topic", "Stairs")
	b.fill("Instruction", "One step at a time.")
	b.seeIn(".preview", "One step at a time.")
	doctor := c.membersNamed("Your doctor")[0].ID
	rigtest.Must(c.Admin.ChangeMember(t.Context(), wire.MemberChange{Member: doctor, Action: wire.Revoke, Patient: patientID}))(t)
	b.see("You can read this plan, but not change it")
	b.lacks("Sign and publish")
	c.wantNoRefusals(patientID)
}

func TestNamesakesDifferWhereverAPatientIsNamed(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	for _, id := range []string{"smith_1", "smith_2"} {
		rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: id, Name: "John Smith (fictional)", Timezone: "UTC"}))(t)
		b.visit("patients/" + id + "/people")
		b.seeIn(".banner", "ID "+id)
		b.click("Invite a device")
		b.seeIn("dialog", "John Smith (fictional), date of birth not recorded, ID "+id)
	}
}
