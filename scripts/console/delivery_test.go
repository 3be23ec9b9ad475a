package console

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
)

var age = regexp.MustCompile(`just now|(a|\d+) minutes? ago`)

func ageless(speech string) string { return age.ReplaceAllString(speech, "WHEN") }

func TestThePreviewIsWhatIsSaidAndTheReceiptGoesFromPendingToPlayed(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	host, link := c.speaker("Kitchen speaker", "--playback-reports")
	host.Subscribe(rig.Corrections)
	b := c.physio()
	b.seeIn(card(weight), "Not told yet")
	host.Report(host.Ask(weight).PlaybackID, "finished")
	b.seeIn(card(weight), "Played to the end")

	link.Refuse()
	b.click("Change")
	b.fill("Instruction", full)
	b.seeIn(".retraction", partial, full)
	retraction, answer := b.text(".retraction"), b.text(".answer")
	b.inspect("edit")
	b.click("Sign and publish")
	b.seeIn(card(weight), full, "Not received", "Kitchen speaker Pending")
	b.lacks("Played", "Delivered")
	b.inspect("plan-pending")

	link.Heal()
	host.NextUpdate(rig.Corrections)
	b.seeIn(card(weight), "Not corrected yet", "A correction is owed")
	said := host.Read(rig.Corrections)
	if ageless(said.Speech) != ageless(retraction) {
		t.Errorf("the preview was\n%s\nand the plugin said\n%s", retraction, said.Speech)
	}
	host.Report(said.PlaybackID, "interrupted")
	b.seeIn(card(weight), "Not corrected yet", "Cut short")
	host.Report(host.Read(rig.Corrections).PlaybackID, "finished")
	b.seeIn(card(weight), "Delivered", "Kitchen speaker Played to the end")
	if afresh := host.Ask(weight).Speech; afresh != answer {
		t.Errorf("the previewed answer was\n%s\nand the plugin said\n%s", answer, afresh)
	}

	b.click("History")
	b.seeIn(`li[data-key="1"]`, "Replaced", partial, "Your surgeon", "Kitchen speaker Played to the end")
	b.seeIn(`li[data-key="2"]`, "Current", full, "Your physio")
	b.inspect("history")
}

func TestASwitchedOffDeviceIsOverdueUntilItIsBackAndHasCorrected(t *testing.T) {
	c := newClinic(t, "--overdue-after", "4s")
	c.publish(weight, partial)
	host, _ := c.speaker("Kitchen speaker")
	host.Ask(weight)
	b := c.physio()
	b.seeIn(card(weight), "Given to the assistant")
	host.Kill()

	b.rewrite(full)
	b.seeIn(card(weight), "Not received")
	b.seeIn(card(weight), "Overdue: telephone the patient", "Not received")
	b.inspect("plan-overdue")
	b.seeIn(card(weight), "may still give earlier words")
	b.click("I told them myself")
	b.seeIn("dialog", "can still give earlier words")
	b.click("Cancel")
	b.click("Worklist")
	b.seeIn(".worklist", rig.PatientName, "Weight bearing", "Not corrected yet")
	b.click(rig.PatientName)

	host.Restart()
	b.seeIn(card(weight), "Overdue: telephone the patient", "Not corrected yet")
	if said := host.Sync(); len(said) != 1 {
		t.Fatalf("the plugin said %v", said)
	}
	b.seeIn(card(weight), "Given to the assistant")
	b.lacks("Overdue")
	b.click("Worklist")
	b.see("Nobody is waiting")
	b.lacks("telephone")
}

func TestARefreshKeepsFocusAndTypingAndAdmitsWhenItFails(t *testing.T) {
	c := newClinic(t, "--overdue-after", "1s")
	c.publish(weight, partial, rig.Tell(record.TellNext))
	b := c.physio()
	b.seeIn(card(weight), "Overdue", "No device")
	eval[bool](b, control+`control.focus(); window.focused = control; return true`, "Withdraw")
	c.publish("exercises", "Do ten heel slides.") // sorts above the focused card
	b.see("Do ten heel slides.")
	if !eval[bool](b, `return doc.activeElement === focused && focused.href.includes(args[0])`, weight) {
		t.Error("a refresh moved the focus, or changed what the focused link does")
	}

	b.click("I told them myself about Weight bearing")
	b.fill("Note", "Spoke to her son.")
	c.meddle(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	b.see("Could not refresh: this page may be out of date", partial)
	b.click("Mark as handled")
	b.seeIn("dialog", "did not answer", whoSheIs)
	b.inspect("handled-offline")
	c.meddle(nil)
	b.lose("Could not refresh")
	b.click("Mark as handled")
	b.seeIn(card(weight), "Handled", "No device", "Your physio Told the patient directly: “Spoke to her son.”")
	if b.text(card(weight)+" .badge.danger") != "" {
		t.Error("a handled change is still overdue")
	}
}

func TestDivergenceShowsBothWordingsAndIsResolved(t *testing.T) {
	const none = "No weight on the operated leg."
	c := newClinic(t)
	c.publish(weight, partial)
	host, _ := c.speaker("Kitchen speaker")
	b := c.physio()
	older := filepath.Join(t.TempDir(), "older")
	c.relay.Kill()
	rigtest.Check(t, os.CopyFS(older, os.DirFS(c.relay.Dir)))
	rigtest.Check(t, os.Chmod(filepath.Join(older, "relay.key"), 0o600))
	rigtest.Check(t, c.relay.Start())
	c.publish(weight, none)
	host.Sync()
	host.Ask(weight)
	c.relay.Dir = older
	rigtest.Check(t, c.relay.Restart())

	b.seeIn(card(weight), "Device disagrees", "Overdue", "Kitchen speaker has this", none, "The relay has this", partial)
	b.inspect("plan-diverged")
	b.click("Worklist")
	b.seeIn(".worklist", "Device disagrees", "Publish the right ones", none, "The relay has "+partial)
	b.lacks("I told them myself")
	b.click("Open the plan")
	b.click("Print")
	b.seeIn(".sheet", "cannot be confirmed")
	b.lacks(partial, none)
	b.click("Care plan")
	b.click("Resolve")
	b.fill("Instruction", full)
	b.see(none, partial, "Compare both wordings")
	b.inspect("edit-diverged")
	b.click("I have compared both")
	b.click("Sign and publish")
	b.see("is published.")
	b.lose("Device disagrees")
	host.Sync()
	if reply := host.Ask(weight); !reply.Confirmed || reply.Structured["instruction"] != full {
		t.Errorf("after resolving, the plugin says %q", reply.Text)
	}
}
