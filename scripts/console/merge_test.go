package console

import (
	"crypto/ed25519"
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	ramipril    = "ramipril"
	fiveMg      = "Take 5 mg each morning."
	halfDose    = "Take 2.5 mg each morning."
	readyToSign = "Signed in this browser"
)

// endOfMarch is the last second of a day on which the patient's clocks and UTC agree.
func endOfMarch(day int) time.Time { return time.Date(2099, time.March, day, 23, 59, 59, 0, time.UTC) }

// editing returns an author's browser, on a topic's edit, confirm or withdraw page.
func (c *clinic) editing(topic, mode string) *tab {
	c.t.Helper()
	b := c.enrol(c.link(c.AuthorInvite("Your physio", patientID)))
	b.edit(topic, mode)
	return b
}

func (b *tab) edit(topic, mode string) {
	b.t.Helper()
	b.visit("patients/" + patientID + "/topics/" + topic + "/" + mode)
	b.seeIn(".sign", whoSheIs)
}

func (c *clinic) wantLatest(topic, text string, endsAt time.Time) wire.Revision {
	c.t.Helper()
	r := c.history(topic)[0]
	if r.Text != text || !r.EndsAt.Equal(endsAt) {
		c.t.Errorf("the relay holds %q until %v, want %q until %v", r.Text, r.EndsAt, text, endsAt)
	}
	return r
}

func TestUntouchedFieldsFollowAColleagueAndEveryDifferenceIsShown(t *testing.T) {
	c := newClinic(t)
	c.publish(ramipril, fiveMg)
	b := c.editing(ramipril, "edit")
	b.fill("End date", "3 Mar 2099")
	c.publish(ramipril, halfDose)
	b.click("I have read this")
	b.seeIn(".sign", readyToSign)
	b.until("the focus to be on what changes", `return doc.activeElement.matches(".changes")`)
	b.click("Sign and publish")
	b.see("Version 3 is published.")
	c.wantLatest(ramipril, halfDose, endOfMarch(3))

	b.click("Change")
	b.fill("Instruction", fiveMg)
	b.fill("Review by", "1 Mar 2099")
	c.publish(ramipril, "Take 10 mg each morning.", rig.EndsAt(endOfMarch(9)), func(c *record.Claims) { c.Also = []string{"pressure pill"} })
	b.seeIn(".sign .notice", "End date was 3 March 2099 now 9 March 2099", "Also called now pressure pill", "overrules this change in: Instruction.")
	b.inspect("edit-merge")
	b.click("I have read this")
	b.seeIn(".changes", "Words was Take 10 mg each morning. now "+fiveMg, "Review by now 1 March 2099")
	b.seeIn(".signing", "Changes: words, review date added.")
	b.inspect("edit-changes")
	b.click("Sign and publish")
	b.see("Version 5 is published.")
	if r := c.wantLatest(ramipril, fiveMg, endOfMarch(9)); len(r.Also) != 1 {
		t.Errorf("it is also called %q", r.Also)
	}

	// What came from one topic does not go with the draft to another.
	b.click("New instruction")
	b.fill("Topic", "Ramipril")
	b.fill("Instruction", "Take one at night.")
	b.click("I have read this")
	b.fill("Topic", "Senna")
	b.click("When they ask")
	b.click("Sign and publish")
	b.see("Version 1 is published.")
	c.wantLatest("senna", "Take one at night.", time.Time{})
}

func TestAColleaguesWithdrawalIsNotUndoneByUntouchedWords(t *testing.T) {
	c := newClinic(t)
	c.publish(ramipril, fiveMg)
	b := c.editing(ramipril, "edit")
	b.fill("End date", "3 Mar 2099")
	rigtest.Must(c.surgeon.Withdraw(patientID, ramipril, ""))(t)
	b.click("I have read this")
	b.seeIn(".sign", "Write the instruction first.")
}

func TestAConflictNamesWhichOfTwoPhysiosMadeIt(t *testing.T) {
	c := newClinic(t)
	c.publish(ramipril, fiveMg)
	b := c.editing(ramipril, "edit")
	invite := rigtest.Must(c.Admin.Invite(t.Context(), wire.InviteRequest{Role: wire.Author, Label: "Your physio", Name: "Priya Shah", Patients: []string{patientID}}))(t)
	public, private, _ := ed25519.GenerateKey(nil)
	priya := *c.Admin.Client
	priya.Token = ""
	join := wire.Join{Secret: rigtest.Must(wire.ParseInvite(invite.URL))(t).Secret, Token: rand.Text(), PublicKey: record.KeyOf(public), Roles: []wire.Role{wire.Author}}
	c.surgeon.ID, c.surgeon.Key = rigtest.Must(priya.Join(t.Context(), join))(t).ID, private
	c.surgeon.Token = join.Token
	c.publish(ramipril, halfDose)
	b.seeIn(".sign", "Priya Shah (Your physio) changed this")
}

// losing restores the relay to how it stood before write, of which the host has heard.
func (c *clinic) losing(host *rigtest.Host, write func()) {
	c.t.Helper()
	older := filepath.Join(c.t.TempDir(), "older")
	c.relay.Kill()
	rigtest.Check(c.t, os.CopyFS(older, os.DirFS(c.relay.Dir)))
	rigtest.Check(c.t, os.Chmod(filepath.Join(older, "relay.key"), 0o600))
	rigtest.Check(c.t, c.relay.Start())
	write()
	host.Sync()
	c.relay.Dir = older
	rigtest.Check(c.t, c.relay.Restart())
}

func TestResolveShowsAndKeepsTheLostVersionsDates(t *testing.T) {
	const antibiotic, course = "amoxicillin", "Take one capsule three times a day."
	c := newClinic(t)
	c.publish(ramipril, fiveMg)
	host, _ := c.speaker("Kitchen speaker")
	b := c.physio()
	c.losing(host, func() {
		c.publish(antibiotic, course, rig.EndsAt(endOfMarch(3)))
		c.publish(ramipril, halfDose, rig.EndsAt(endOfMarch(9)), rig.StaleAfter(endOfMarch(5)))
	})
	b.seeIn(card(antibiotic), "Device disagrees")

	b.edit(antibiotic, "edit")
	b.fill("Instruction", course)
	b.click("I have compared both")
	b.click("Sign and publish")
	b.see("is published.")
	c.wantLatest(antibiotic, course, endOfMarch(3))

	b.edit(ramipril, "edit")
	b.seeIn(".editor .notice.danger", halfDose, "Review by 5 March 2099", "End date 9 March 2099")
	b.click("Use what the relay has")
	b.seeIn(".changes", "from what Kitchen speaker has", "End date was 9 March 2099 now Removed")
	b.inspect("edit-resolve")
	b.click("Use what Kitchen speaker has")
	b.click("I have compared both")
	b.click("Sign and publish")
	b.see("is published.")
	if r := c.wantLatest(ramipril, halfDose, endOfMarch(9)); !r.StaleAfter.Equal(endOfMarch(5)) {
		t.Errorf("the review date is %v", r.StaleAfter)
	}
}

func TestUntouchedRowsFollowAColleague(t *testing.T) {
	c := newClinic(t)
	c.publish(ramipril, fiveMg)
	b := c.physio()
	b.click(several)
	b.click("Change it")
	b.until("the dates to unfold", `const more = doc.querySelector(".row details"); if (more) more.open = true; return !!more`)
	b.fill("Until", "3 Mar 2099")
	b.see("All are stored together")
	c.publish(ramipril, halfDose)
	b.skip(3)
	b.click("I have read this")
	b.see("All are stored together")
	b.click("Sign and publish")
	b.see("Version 3 is published.")
	c.wantLatest(ramipril, halfDose, endOfMarch(3))

	b.click(several)
	b.click("Change it")
	b.fill("Row 1: words", fiveMg)
	b.seeIn(".differences del", halfDose)
	b.seeIn(".differences ins", fiveMg)
}
