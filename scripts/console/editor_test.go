package console

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// holdUp keeps matching requests from the relay until the result is called.
func (c *clinic) holdUp(method, suffix string) (release func()) {
	released := make(chan struct{})
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if r.Method == method && strings.HasSuffix(r.URL.Path, suffix) {
			select {
			case <-released:
			case <-c.t.Context().Done():
			}
		}
		relay.ServeHTTP(w, r)
	})
	return sync.OnceFunc(func() { close(released) })
}

// seeOnScreen waits until words are in the window with nothing over them, without scrolling.
func (b *tab) seeOnScreen(words string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q to be on the screen", words), `return [...doc.querySelectorAll("p, button, label")].some((e) => {
		const box = e.getBoundingClientRect(), x = box.x + box.width / 2;
		return e.textContent.includes(args[0]) && [box.top + 2, box.bottom - 2].every((y) => e.contains(doc.elementFromPoint(x, y)));
	})`, words)
}

func TestAPressWhileThePreviewIsPendingIsAnsweredAndSignsNothing(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	b := c.editing(weight, "edit")
	release := c.holdUp(http.MethodPost, "/preview")
	b.fill("Instruction", full)
	b.press("Sign and publish")
	release()
	b.seeIn(".preview", full)
	b.seeIn(".sign", readyToSign)
	c.wantHistory(weight, partial)
	b.seeOnScreen("Not published: it was still being checked.")
	b.inspect("edit-pressed")
	b.click("Sign and publish")
	b.see("Version 2 is published.")
}

func TestDiscardCanBeUndone(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	b := c.editing(weight, "edit")
	b.fill("Instruction", full)
	b.click("Discard draft")
	b.seeIn(":focus", "Draft discarded")
	b.inspect("edit-discarded")
	b.click("Undo")
	b.seeIn(".preview", full)
	b.click("Discard draft")
	b.click("Back to the care plan")
	b.seeIn(card(weight), partial)
	b.lacks("You have a draft")
}

func TestADialogCannotBeCancelledWhileItActs(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	erase := func() {
		b.visit("patients/" + patientID + "/people")
		b.click("Erase this patient")
		b.fill("Type their ID", patientID)
		b.click("Erase for good")
	}

	// Leaving the page closes it, but a failure is still told.
	left := make(chan struct{})
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if r.Method != http.MethodDelete {
			relay.ServeHTTP(w, r)
			return
		}
		select {
		case <-left:
		case <-t.Context().Done():
		}
		http.Error(w, `{"status":400,"code":"invalid","detail":"Refused."}`, http.StatusBadRequest)
	})
	erase()
	b.visit("account")
	close(left)
	b.seeIn("dialog", "“Erase for good” did not finish", "Refused.")
	b.click("Close")

	release := c.holdUp(http.MethodDelete, "")
	erase()
	b.press("Cancel")
	b.do(chromedp.KeyEvent(kb.Escape), chromedp.KeyEvent(kb.Escape))
	b.seeIn("dialog[open]", "It can no longer be cancelled.")
	release()
	b.lose(rig.PatientName)
}

func TestOverriddenWordsAreNotCalledBlockedWhenReconfirmed(t *testing.T) {
	c := newClinic(t)
	c.publish(ramipril, "Take 5.0 mg each morning.", rig.AcceptWording)
	b := c.editing(ramipril, "confirm")
	b.seeIn(".sign", readyToSign)
	b.lacks("Blocked")
	b.see("Overridden", "5.0 mg")
	b.click("Sign and re-confirm")
	b.see("Version 2 is published.")
}

func TestAnInternalNoteIsNeverDescribedAsSpoken(t *testing.T) {
	c := newClinic(t)
	c.publish("hearing", "Deaf in the left ear.", rig.Internal)
	b := c.physio()
	silent := func() {
		t.Helper()
		b.seeIn(".preview", "never spoken")
		b.lacks("It is spoken", "assistant says", "takes the instruction back", "patient hears", "they are told", "patient may ask", "patient would ask")
	}
	for _, mode := range []string{"withdraw", "confirm", "edit"} {
		b.edit("hearing", mode)
		silent()
	}
	b.inspect("edit-internal")
	b.visit("patients/" + patientID + "/new")
	b.see("It is spoken word for word")
	b.click("Internal note")
	silent()
}

func TestOnAPhoneErrorsAndConflictsComeIntoView(t *testing.T) {
	c := newClinic(t)
	c.publish(ramipril, fiveMg)
	b := c.editing(ramipril, "edit")
	b.do(chromedp.EmulateViewport(360, 560))
	b.fill("Review by", "03/04/2099")
	b.seeOnScreen("is ambiguous")
	b.seeOnScreen("Review by (optional)")
	b.fill("Review by", "3 Apr 2099")

	b.fill("Instruction", "Take 5.0 mg each morning.")
	b.seeIn(".sign", "Fix the blocked wording")
	b.press("Sign and publish")
	b.seeOnScreen("Blocked")

	b.fill("Instruction", "Take 10 mg each morning.")
	c.publish(ramipril, halfDose)
	b.seeOnScreen("Your surgeon changed this")
	b.until("the caret to stay where it was", `return doc.activeElement.name === "text"`)
}

func TestFocusIsKeptAfterTickingAndSaving(t *testing.T) {
	c := newClinic(t)
	c.publish(ramipril, fiveMg)
	b := c.editing(ramipril, "edit")
	b.fill("Instruction", "Take 5.0 mg each morning.")
	for _, then := range []string{readyToSign, "Fix the blocked wording"} {
		b.click("I have read the warnings")
		b.seeIn(".sign", then)
		b.until("the box to keep the focus", `return doc.activeElement.name === "acceptWording"`)
	}

	// Saving takes away the button that opened the dialog.
	b.visit("patients/" + patientID)
	b.click("I told them myself")
	b.click("Mark as handled")
	b.seeIn(card(ramipril), "Handled")
	b.until("the focus to stay in the card", `return !doc.querySelector("dialog") && !!doc.activeElement.closest(args[0])`, card(ramipril))
}

func TestAnEndTimeIsShownAndKeptAsATime(t *testing.T) {
	twoPM := time.Date(2099, time.March, 3, 14, 0, 0, 0, time.UTC)
	c := newClinic(t)
	c.publish(ramipril, fiveMg, rig.EndsAt(twoPM))
	b := c.editing(ramipril, "edit")
	if shown := b.value("End date"); shown != "3 March 2099 at 14:00" {
		t.Fatalf("the end date is shown as %q", shown)
	}
	b.fill("End date", "4 March 2099 at 14:00")
	b.seeIn(".changes", "was 3 March 2099 at 14:00 GMT now 4 March 2099 at 14:00 GMT")
	b.click("Sign and publish")
	b.see("Version 2 is published.")
	c.wantLatest(ramipril, fiveMg, twoPM.AddDate(0, 0, 1))
}

func TestTheEditorFollowsItsPatientsDetailsAndGoesWithThem(t *testing.T) {
	c := newClinic(t)
	c.publish(ramipril, fiveMg)
	b := c.editing(ramipril, "edit")
	b.fill("Instruction", halfDose)
	name := "Ada Corrected"
	rigtest.Must(c.Admin.EditPatient(t.Context(), patientID, wire.PatientEdit{Name: &name}))(t)
	b.seeIn(".signing", name+", born 4 March 1948, ID "+patientID)
	b.seeIn(".preview", halfDose)

	rigtest.Check(t, c.Admin.ErasePatient(t.Context(), patientID))
	b.cleared(patientID, name)
	b.lacks(halfDose, fiveMg)
}
