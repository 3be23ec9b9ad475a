package console

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	noWeight = "No weight on the operated leg."
	recall   = "Stop taking the ibuprofen."
)

// waiting adds a patient with no device, and returns the author who has just made them overdue.
func (c *clinic) waiting(id, name string, tell record.Tell) *rig.Author {
	c.t.Helper()
	rigtest.Must(c.Admin.AddPatient(c.t.Context(), wire.Patient{ID: id, Name: name + " (fictional)", Timezone: "Europe/London", Born: "1951-07-19", Phone: "020 7946 0456"}))(c.t)
	nurse := rigtest.Must(c.NewAuthor("Your nurse", id))(c.t)
	rigtest.Must(nurse.Publish(id, "pain_relief", recall, rig.Tell(tell)))(c.t)
	return nurse
}

func (c *clinic) untilWaiting(patients int) {
	c.t.Helper()
	rigtest.Until(c.t, "the worklist", func() bool {
		list := rigtest.Must(c.Admin.WorklistPage(c.t.Context(), ""))(c.t)
		return list.Total == patients && !list.Incomplete
	})
}

// answer puts words in the relay's mouth for one route.
func (c *clinic) answer(path string, body any) {
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if r.URL.Path == path {
			_ = json.NewEncoder(w).Encode(body)
		} else {
			relay.ServeHTTP(w, r)
		}
	})
}

// skip moves the page's clock on, so that a test need not wait for its next refresh.
func (b *tab) skip(seconds int) {
	b.t.Helper()
	eval[bool](b, later+`return dispatchEvent(new Event("online"))`, seconds)
}

func (b *tab) wantTitle(title string) {
	b.t.Helper()
	b.until("the title "+title, `return doc.title === args[0] + " · Unsay"`, title)
}

// rest puts the pointer on a control, and returns a check that the control is still under it.
func (b *tab) rest(name string) (unmoved func()) {
	b.t.Helper()
	at := eval[[2]float64](b, control+`window.rested = control; control.scrollIntoView({ block: "nearest" });
		const box = control.getBoundingClientRect(); return [box.x + box.width / 2, box.y + box.height / 2]`, name)
	b.do(chromedp.MouseEvent("mouseMoved", at[0], at[1]))
	return func() {
		b.t.Helper()
		if y := eval[float64](b, `const box = rested.getBoundingClientRect(); return box.y + box.height / 2`); y < at[1]-2 || y > at[1]+2 {
			b.t.Errorf("%q moved from %.0f to %.0f", name, at[1], y)
		}
	}
}

func TestTheConsoleOpensOnTheWorklistAndACallClearsARow(t *testing.T) {
	c := newClinic(t, "--overdue-after", "1s")
	rigtest.Must(c.Admin.EditPatient(t.Context(), patientID, wire.PatientEdit{Phone: new("+44 20 7946 0123")}))(t)
	c.publish(weight, full)
	kitchen, _ := c.device("Kitchen speaker", wire.ForPatient, reports)
	hearOut(kitchen)
	physio := c.physio()
	physio.seeIn(headline, "Delivered")
	kitchen.Kill()
	c.publish(weight, partial, rig.EndsAt(time.Date(2099, 1, 15, 23, 59, 59, 0, time.UTC)))
	c.waiting("zoe", "Zoe Specimen", record.TellNow)
	c.untilWaiting(2)

	admin := c.admin()
	admin.seeIn(".worklist h2", "Zoe Specimen (fictional) "+rig.PatientName)
	admin.see("2 patients are waiting", "Pain relief Urgent Waiting under a minute", "Tell them "+recall,
		"Not corrected yet", "Old words "+full+" Kitchen speaker", "Tell them "+partial, "End date 15 January 2099", "Nobody is alerted")
	admin.wantLink(".worklist", "tel:+442079460123")
	admin.wantTitle("(2) Worklist")
	admin.inspect("worklist")
	physio.skip(15)
	physio.wantTitle("(1) Care plan")

	// By keyboard alone.
	physio.click("Worklist")
	physio.see("1 patient is waiting")
	physio.lacks("Zoe", "Nobody is alerted")
	physio.do(chromedp.KeyEvent(kb.Tab+kb.Tab+kb.Tab+kb.Enter), chromedp.KeyEvent("Spoke to her."))
	physio.seeIn(".call", whoSheIs)
	physio.inspect("worklist-note")
	physio.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	physio.seeIn(":focus", "Your call is recorded")
	physio.see("Nobody is waiting")
	physio.wantTitle("(0) Worklist")
	if got := rigtest.Must(c.Admin.Receipts(t.Context(), patientID))(t)[0].Handled; got == nil || got.By != "Your physio" || got.Note != "Spoke to her." {
		t.Errorf("the relay recorded %+v", got)
	}
	physio.click("Update the list")
	physio.lose(rig.PatientName)

	// With no help from the test, and in a hidden tab.
	admin.do(chromedp.MouseEvent("mouseMoved", 1, 1))
	admin.hide()
	admin.wantTitle("(1) Worklist")
	admin.lacks(rig.PatientName)
}

func TestARefreshNeverSwapsWordsMovesARowOrLosesANote(t *testing.T) {
	c := newClinic(t, "--overdue-after", "1s")
	nurse := c.waiting("abe", "Abe Placeholder", record.TellNext)
	c.publish(weight, partial, rig.Tell(record.TellNext))
	c.untilWaiting(2)
	b := c.admin()
	b.seeIn(".worklist h2", "Abe Placeholder (fictional) "+rig.PatientName)
	const hers = "I told them myself about Weight bearing"
	unmoved := b.rest(hers)

	// The row above is settled, a more urgent one arrives, and her own words change.
	rigtest.Must(nurse.Handled(t.Context(), "abe", "pain_relief", wire.HandledRequest{}))(t)
	c.waiting("zoe", "Zoe Specimen", record.TellNow)
	c.publish(weight, full, rig.Tell(record.TellNext))
	time.Sleep(time.Second) // --overdue-after
	b.skip(5)
	b.see("No longer waiting", "More urgent further down", "Replaced: do not pass on "+partial, "The words now "+full)
	b.seeIn(".worklist h2", "Abe Placeholder (fictional) "+rig.PatientName+" Zoe")
	unmoved()
	b.press(hers)
	b.lacks("Mark as handled")
	b.inspect("worklist-held")
	b.click("I have read this")
	b.click(hers)
	b.fill("Note", "Spoke to h")

	// The note outlives a refresh and a look at another page.
	b.click("Update the list")
	b.seeIn(".worklist h2", "Zoe Specimen (fictional) "+rig.PatientName)
	b.click(rig.PatientName)
	b.seeIn("h1", "Care plan")
	b.click("Worklist")
	b.seeIn("h1", "Worklist")
	b.until("the note", control+`control.control.focus(); control.control.setSelectionRange(10, 10); return true`, "Note")
	b.skip(600)
	b.lose(outOfDate)
	b.do(chromedp.KeyEvent("er."))

	// Words that change before the page has heard of it are refused by the relay.
	c.answer("/v1/worklist", rigtest.Must(c.Admin.WorklistPage(t.Context(), ""))(t))
	c.publish(weight, noWeight, rig.Tell(record.TellNext))
	b.click("Mark as handled")
	b.see("Not recorded The words have changed")
	if got := rigtest.Must(c.Admin.Receipts(t.Context(), patientID))(t)[0].Handled; got != nil {
		t.Errorf("a call was recorded against words that nobody saw: %+v", got)
	}
	c.meddle(nil)
	c.untilWaiting(2)
	b.skip(5)
	b.see("The words now " + noWeight)
	b.click("I have read this")
	b.click("Mark as handled")
	b.see("Your call is recorded")
	if got := rigtest.Must(c.Admin.Receipts(t.Context(), patientID))(t)[0].Handled; got == nil || got.Note != "Spoke to her." {
		t.Errorf("the relay recorded %+v", got)
	}
}

func TestACallbackIsClearedOnlyAsItWasSeen(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	device := rigtest.Must(c.NewDevice("Kitchen speaker", patientID, false))(t)
	rigtest.Must(device.RequestCallback(t.Context(), patientID, weight))(t)
	b := c.enrol(c.link(c.AuthorInvite("Your physio", patientID)))
	b.see("Asked for a call", "Asked through Kitchen speaker, about Weight bearing", partial, "No telephone number recorded")
	b.click("I told them myself")
	b.fill("Note", "Reassured <b>her</b>.")
	rigtest.Must(device.RequestCallback(t.Context(), patientID, ""))(t)
	b.press("Mark as handled")
	b.see("They have asked again")
	b.click("I have read this")
	b.click("Mark as handled")
	b.see("Your call is recorded", "Nobody is waiting")
	b.click(rig.PatientName)
	b.click("Callbacks")
	b.see("Your physio called back: “Reassured <b>her</b>.”")
	b.inspect("callbacks")
}

func TestItIsTheCarerWhoIsTelephonedAboutWhatTheCarerHolds(t *testing.T) {
	c := newClinic(t, "--overdue-after", "1s")
	c.publish(weight, partial)
	kitchen, _ := c.device("Kitchen speaker", wire.ForPatient, reports)
	phone, _ := c.device("Son’s phone", wire.ForCarer, reports)
	hearOut(phone)
	b := c.physio()
	b.see("Son’s phone Carer’s device Played to the end")
	c.publish(weight, full)
	b.seeIn(headline, "Overdue: telephone the patient and the carer")
	hearOut(kitchen)
	b.seeIn(headline, "Overdue: telephone the carer")
	b.click("I told them myself")
	b.seeIn("dialog", "Telephone the carer", "counts as telling the patient too")
	b.click("Cancel")
	b.click("Worklist")
	b.seeIn(".worklist", "Telephone the carer: the old words came from Son’s phone", "Old words, given to the carer "+partial)
}

func TestTheWorklistAndItsCountNeverClaimMoreThanIsKnown(t *testing.T) {
	c := newClinic(t)
	c.untilWaiting(0)
	b := c.admin()
	b.see("Nobody is waiting")
	b.wantTitle("(0) Worklist")
	b.hide()
	c.silence()
	if shown := b.comeBack(600); strings.Contains(shown, "Nobody is waiting") || !strings.Contains(shown, "Worklist (?)") {
		t.Errorf("ten minutes on, the tab first shows:\n%s", shown)
	}
	b.wantTitle("(?) Worklist")

	c.answer("/v1/worklist", wire.Worklist{Items: []wire.WorklistRow{}, Incomplete: true})
	b.skip(5)
	b.see("This list is not complete", "Not known yet who is waiting")
	b.lacks("Nobody is waiting")
	b.wantTitle("(?) Worklist")

	damage := []wire.WorklistItem{{Reason: wire.ReasonUnreadable}}
	c.answer("/v1/worklist", wire.Worklist{Incomplete: true, Total: 2, Items: []wire.WorklistRow{{Key: "a", Patient: patientID, Items: damage}, {Key: "b", Items: damage}}})
	b.skip(5)
	b.see("At least 2 patients are waiting", "Patient ada", "Enter their details", "whose name and ID cannot be read", "tell whoever runs the relay")
	b.lacks("I told them myself", "Waiting 7")
	b.inspect("worklist-unreadable")
	b.click("This browser")
	b.wantTitle("(2+) This browser")
	b.hide()
	c.silence()
	b.skip(120)
	b.wantTitle("(?) This browser")
	c.meddle(nil)
	b.skip(20)
	b.wantTitle("(0) This browser")
}

func TestListsMarkWhatIsDamagedAndClaimNothingOfIt(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	c.answer("/v1/patients", wire.Page[wire.PatientSummary]{Items: []wire.PatientSummary{{Patient: wire.Patient{ID: patientID}, Overdue: 1, Unreadable: true}, {Overdue: 1, Unreadable: true}}})
	b.click("Patients")
	b.see("Damaged records", "Patient ada Their details cannot be read. Cannot be read: see the worklist", "whose name and ID cannot be read")
	b.lacks("No device", "No review due", "not recorded")
	c.answer("/v1/members", wire.Page[wire.Member]{Items: []wire.Member{{ID: "m", Role: wire.Author, Label: "Unreadable record", Patients: []string{}, Unreadable: true}}})
	b.click("People and devices")
	b.see("Damaged record: revoke, and invite again", "Revoke Unreadable record")
	b.lacks("Joined on")
}

func TestStaffSeeAFailingAlertTarget(t *testing.T) {
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/down" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(hook.Close)
	c := newClinicOn(t, rig.RelayConfig{
		Flags: []string{"--alert", "0s=" + hook.URL + "/down", "--alert", "0s=" + hook.URL + "/up"},
		Env:   []string{"UNSAY_ALERT_SECRET=whsec_" + strings.Repeat("A", 32)},
	})
	rigtest.Must(rigtest.Must(c.NewDevice("Kitchen speaker", patientID, false))(t).RequestCallback(t.Context(), patientID, ""))(t)
	rigtest.Until(t, "the alert to fail", func() bool { return rigtest.Must(c.Admin.Alerts(t.Context()))(t).Targets[0].Failing })
	b := c.enrol(c.link(c.AuthorInvite("Your physio", patientID)))
	b.see("Some alerts are failing webhook 1, since", "503")
	b.lacks("webhook 2", hook.URL)
	c.answer("/v1/alerts", wire.Alerting{Configured: true, Targets: []wire.AlertTarget{{Label: "webhook 1"}}})
	b.skip(15)
	b.lose("failing")
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if r.URL.Path == "/v1/alerts" {
			relay = http.NotFoundHandler()
		}
		relay.ServeHTTP(w, r)
	})
	b.skip(15)
	b.see("Could not check alerts", "1 patient is waiting")
}
