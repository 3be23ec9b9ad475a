package console

import (
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestCompatAKeyThatTheReleasedConsoleSavedStillSigns(t *testing.T) {
	needChromium(t)
	rigtest.NeedRelease(t)
	c := &clinic{t: t, relay: rigtest.Relay(t, rig.RelayConfig{Binary: rig.ReleasedRelay})}
	c.Clinic, c.url = rigtest.Clinic(t, c.relay), c.relay.URL
	rigtest.Check(t, c.AddPatient(patientID))
	c.surgeon = rigtest.Must(c.NewAuthor("Your surgeon", patientID))(t)
	c.publish(weight, partial)
	// Not c.enrol, which follows today's pages: the released ones never change.
	b := newTab(t)
	b.open(c.link(c.AuthorInvite("Your physio", patientID)))
	b.click("Enrol this browser")
	b.see(rig.PatientName)
	physio := c.membersNamed("Your physio")[0]

	b.open("about:blank")
	c.relay.Binary = nil
	rigtest.Check(t, c.relay.Restart())
	b.open(c.url + "/")
	b.click("Patients")
	b.click(rig.PatientName)
	b.rewrite(full)
	if got := c.history(weight)[0]; got.Text != full || got.Author != physio.Label {
		t.Errorf("the latest revision is %q, by %q", got.Text, got.Author)
	}
	if members := c.membersNamed(physio.Label); len(members) != 1 || members[0].PublicKey != physio.PublicKey {
		t.Errorf("the physio's key was replaced: %+v", members)
	}
}

func TestCompatAnAuthorThatAnAdminMadeInTheReleasedConsoleIsRevokedWithThem(t *testing.T) {
	needChromium(t)
	rigtest.NeedRelease(t)
	c := &clinic{t: t, relay: rigtest.Relay(t, rig.RelayConfig{Binary: rig.ReleasedRelay})}
	c.Clinic, c.url = rigtest.Clinic(t, c.relay), c.relay.URL
	rigtest.Check(t, c.AddPatient(patientID))
	b := newTab(t)
	b.open(c.link(c.relay.AdminInvite()))
	b.click("Enrol this browser")
	b.click(rig.PatientName)
	b.click("Publish from this browser")
	b.fill("What the patient calls you", "Your doctor")
	b.click("Become an author")
	b.see("New instruction")

	b.open("about:blank")
	c.relay.Binary = nil
	rigtest.Check(t, c.relay.Restart())
	b.open(c.url + "/")
	b.seeIn("h1", "Worklist")
	rigtest.Check(t, c.Revoke(c.membersNamed("Your doctor")[0].Owner))
	b.visit("patients")
	b.see("This browser no longer has access")
}
