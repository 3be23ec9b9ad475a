package console

import (
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

func TestAnAdminGoesFromANewPatientToPublishingToErasing(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	b.click("Patients")
	b.click("Add a patient")
	b.fill("Full name", "Ben Sample (fictional)")
	b.fill("Date of birth", "03/04/1950")
	b.fill("ID", "Ben 2")
	b.click("Add this patient")
	b.seeIn("dialog", "ambiguous")
	b.inspect("add-patient")
	b.fill("Date of birth", "3 Apr 1950")
	b.click("Add this patient")
	b.see("Ben Sample (fictional) born 3 April 1950", "You can read this plan, but not change it")
	b.inspect("plan-admin")

	b.click("Publish from this browser")
	b.fill("Your name", "Nia Mockford")
	b.fill("What the patient calls you", "Your nurse")
	b.click("Become an author")
	b.click("New instruction")
	b.fill("Topic", "Wound care")
	b.fill("Instruction", "Keep the dressing dry.")
	b.click("At the next chance")
	b.click("Sign and publish")
	b.seeIn(card("wound_care"), "Your nurse", "No device")

	b.click("Devices")
	b.click("Invite a device")
	b.fill("Name of the device", "Bedroom speaker")
	b.click("Make the invite")
	b.until("the form to ask whose it is", `return doc.activeElement.name === "for"`)
	b.inspect("invite-whose")
	b.click("A carer’s")
	b.click("Make the invite")
	b.until("the QR code", `return doc.querySelector("img.qr")?.naturalWidth > 0`)
	if link := b.value("Invite link"); !strings.HasPrefix(link, c.url) {
		t.Errorf("the invite is %s, and the admin reached the relay at %s", link, c.url)
	}
	b.inspect("invite")
	home := t.TempDir()
	rigtest.Check(t, rig.Join(home, c.direct(b.value("Invite link"))))
	b.click("Done")
	b.click("Grant to an author")
	b.choose("Author", "Your surgeon")
	b.click("Grant access")
	b.see("Bedroom speaker Carer’s device", "Remove Your surgeon")
	b.inspect("patient-people")
	rigtest.Must(c.surgeon.Plan(t.Context(), "ben_2"))(t)
	b.click("Remove Your surgeon")
	b.click("Remove them")
	b.lose("Your surgeon")
	if _, err := c.surgeon.Plan(t.Context(), "ben_2"); !client.HasCode(err, wire.CodeNotFound) {
		t.Errorf("a removed author read the plan: %v", err)
	}

	b.click("Read their audit trail")
	b.see("Wound care, version 1", "By Nia Mockford (Your nurse), author")
	b.lacks("Keep the dressing dry.")
	b.inspect("audit")

	b.click("Devices")
	b.click("Erase this patient")
	b.fill("Type their ID", patientID)
	b.click("Erase for good")
	b.seeIn("dialog", "That is not this patient’s ID")
	b.inspect("erase")
	b.fill("Type their ID", "ben_2")
	b.click("Erase for good")
	b.seeIn("h1", "Patients")
	b.lacks("Ben Sample")

	// The author that this browser already holds is granted the next patient.
	b.click(rig.PatientName)
	b.click("Publish from this browser")
	b.click("Become an author")
	b.see("New instruction")
	b.open(c.url + "/#/patients/ben_2")
	b.see("Page not found")
	b.inspect("missing")
}

func TestRevokingShutsOutADeviceAndAnAuthorWhoIsToldWhy(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	host, _ := c.speaker("Kitchen speaker")
	physio := c.physio()
	physio.click("Devices")
	physio.click("Revoke Kitchen speaker")
	physio.seeIn("dialog", whoSheIs)
	physio.inspect("revoke")
	physio.click("Revoke access")
	physio.see("Revoked on", "No device")
	rigtest.Until(t, "the plugin to give up the plan", func() bool { return host.Ask(weight).IsError })
	physio.click("Care plan")
	physio.see(partial)

	admin := c.admin()
	admin.click("People and devices")
	admin.see("Your physio")
	admin.inspect("people")
	admin.click("Revoke Your physio")
	admin.click("Revoke access")
	physio.see("Access for the author Your physio was revoked", "Ask an admin for a new invite")
	physio.lacks(partial, rig.PatientName)
	physio.inspect("revoked")
}

func TestPatientsWithReviewsDueComeFirstAndAnyoneCanBeFound(t *testing.T) {
	c := newClinic(t, "--overdue-after", "1s")
	for id, name := range map[string]string{"abe": "Abe Placeholder (fictional)", "zoe": "Zoe Specimen (fictional)"} {
		rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: id, Name: name, Timezone: "Europe/London", Born: "1951-07-19"}))(t)
	}
	rigtest.Must(rigtest.Must(c.NewAuthor("Your nurse", "zoe"))(t).Publish("zoe", "wound_care", "Keep the dressing dry."))(t)
	c.publish(weight, partial, rig.StaleAfter(time.Now().Add(-time.Hour)))
	rigtest.Must(c.surgeon.Handled(t.Context(), patientID, weight, wire.HandledRequest{}))(t)
	b := c.admin()
	b.click("Patients")
	b.seeIn("h2, .name", "Reviews due "+rig.PatientName+" No review due Abe Placeholder (fictional) Zoe Specimen")
	b.inspect("patients")
	b.fill("Find by name", "abe pl")
	b.see("1 patient.", "Abe Placeholder")
	b.lacks(rig.PatientName, "Zoe Specimen")
}

func TestAPatientsDetailsAreEnteredChangedAndDialled(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	b.click("Patients")
	b.click("Add a patient")
	b.fill("Full name", "Ben Sample (fictional)")
	b.fill("ID", "ben")
	b.fill("Telephone", "ask his son")
	b.click("Add this patient")
	b.seeIn("dialog", "“Telephone” must be one number")
	b.fill("Telephone", "+44 20 7946 0123")
	b.click("Add this patient")
	b.wantLink(".banner", "tel:+442079460123")

	b.click("Edit details")
	b.inspect("edit-details")
	renamed := "Benjamin Sample (fictional)"
	rigtest.Must(c.Admin.EditPatient(t.Context(), "ben", wire.PatientEdit{Name: &renamed}))(t)
	b.fill("Telephone", "(020) 7946-0456")
	b.fill("Date of birth", "3 Apr 1950")
	eval[bool](b, `doc.querySelector("select").value = "Asia/Tokyo"; return true`)
	b.click("Save details")
	b.wantLink(".banner", "tel:02079460456")
	want := wire.Patient{ID: "ben", Name: renamed, Born: "1950-04-03", Timezone: "Asia/Tokyo", Phone: "(020) 7946-0456"}
	if got := rigtest.Must(c.Admin.Plan(t.Context(), "ben"))(t).Patient; got != want {
		t.Errorf("the relay holds %+v", got)
	}
	b.click("Edit details")
	b.fill("Telephone", " ")
	b.click("Save details")
	b.lose("7946")
}
