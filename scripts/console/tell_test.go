package console

import (
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

const (
	chooseFirst = "Choose when the patient should be told."
	recallHeard = "A message from your physio about ibuprofen: “Stop taking it.”"
)

func TestTheAuthorChoosesWhenThePatientIsTold(t *testing.T) {
	c := newClinic(t)
	kitchen, _ := c.device("Kitchen speaker", wire.ForPatient)
	b := c.physio()
	b.click("New instruction")
	b.fill("Topic", "ibuprofen")
	b.fill("Instruction", "Stop taking it.")
	b.seeIn(".sign", chooseFirst)
	b.click("Internal note")
	b.see("Signed in this browser")
	b.lacks("When should the patient be told?")
	b.click("Internal note")
	b.seeIn(".sign", chooseFirst)
	b.click("Now, at any hour")
	b.seeIn(".preview", "Kitchen speaker announces", recallHeard)
	b.inspect("edit-tell")
	b.click("Sign and publish")
	b.seeIn(card("ibuprofen"), "Version 1 is published.", "It is urgent")
	if said := kitchen.Ask("ibuprofen").Speech; !strings.HasPrefix(said, recallHeard) {
		t.Errorf("the patient heard %q", said)
	}
	b.seeIn(headline, "Given to the assistant", "that is not enough")

	b.click("Withdraw")
	b.until("the choice to start on next", `return doc.querySelector("[name=tell]:checked")?.value === "next"`)
}

func TestCompatTheConsoleSendsTheUrgencyBesideTheWriteForAnOldDevice(t *testing.T) {
	rigtest.NeedRelease(t)
	c := newClinic(t)
	c.publish(weight, partial)
	rigtest.Check(t, rig.ReleasedPlugin.Join(t.TempDir(), c.direct(rigtest.Must(c.DeviceInvite("Old speaker", patientID, false))(t))))
	b := c.physio()
	b.click("Withdraw")
	b.see("no device will announce this")
	b.click("Now, at any hour")
	b.until("the choice to be now", `return doc.querySelector("[name=tell]:checked")?.value === "now"`)
	b.click("Sign and withdraw")
	b.seeIn(card(weight), "Version 2 is published.", "It is urgent")
}
