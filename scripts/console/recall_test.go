package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	pain, onDrug     = "pain_relief", "Take one ibuprofen tablet with food."
	notDone, allDone = `section[data-key="open"]`, `section[data-key="done"]`
)

// onTheDrug puts the clinic's patient and n-1 more on ibuprofen, and returns their ids, an author and a colleague's browser.
func (c *clinic) onTheDrug(n int) ([]string, *rig.Author, *tab) {
	c.t.Helper()
	ids := []string{patientID}
	for i := 1; i < n; i++ {
		ids = append(ids, fmt.Sprintf("p%d", i))
		rigtest.Must(c.Admin.AddPatient(c.t.Context(), wire.Patient{ID: ids[i], Name: fmt.Sprintf("Patient %d (fictional)", i), Timezone: "Europe/London", Phone: "020 7946 0456"}))(c.t)
	}
	nurse := rigtest.Must(c.NewAuthor("Your nurse", ids...))(c.t)
	for _, id := range ids {
		rigtest.Must(nurse.Publish(id, pain, onDrug))(c.t)
	}
	return ids, nurse, c.enrol(c.link(c.AuthorInvite("Your pharmacist", ids...)))
}

func (b *tab) findDrug() {
	b.t.Helper()
	b.click("Find and recall")
	b.fill("Words to find", "Ibuprofen")
	b.click("Search")
}

func (c *clinic) wantVersions(ids []string, want record.Version, state record.State) {
	c.t.Helper()
	for _, id := range ids {
		if head := rigtest.Must(c.Admin.History(c.t.Context(), id, pain))(c.t)[0]; head.Version != want || head.State != state {
			c.t.Errorf("%s has version %d, %s; want %d, %s", id, head.Version, head.State, want, state)
		}
	}
}

func TestFortyPatientsAreRecalledWithOneSearchAndOneSignature(t *testing.T) {
	c := newClinic(t)
	ids, nurse, b := c.onTheDrug(40)
	c.publish(weight, partial)
	host, _ := c.speaker("Kitchen speaker")
	host.Ask(pain)
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if strings.Contains(strings.ToLower(r.URL.String()), "ibuprofen") {
			t.Errorf("the words are in the address %s", r.URL)
		}
		relay.ServeHTTP(w, r)
	})
	b.findDrug()
	b.see("Searched 40 patients. 40 have these words", "Discharged patients are not searched")
	b.lacks(partial)
	b.click("Tick all")
	b.fill("What to do in the meantime", "Take only paracetamol.")
	b.press("Sign and withdraw for 40 patients")
	b.see("Review the change first.")
	b.click("Review for 40 patients")
	b.seeIn(`li[data-patient="ada"] .retraction`, onDrug, "Take only paracetamol.")
	b.click("Sign and withdraw for 40 patients")
	b.seeIn(".tally", "Told 0 of 40", "39 to telephone", "1 not told yet", "Patient 39 (fictional)", "020 7946 0456")
	c.wantVersions(ids, 2, record.Withdrawn)

	if said := host.Sync(); len(said) != 1 || !strings.Contains(said[0].Retraction, "Take only paracetamol.") {
		t.Errorf("the plugin said %v", said)
	}
	for _, id := range ids[1:30] {
		rigtest.Must(nurse.Handled(t.Context(), id, pain, wire.HandledRequest{}))(t)
	}
	b.click("I told them myself Patient 30 ")
	b.click("Mark as handled")
	b.seeIn(".tally", "Told 31 of 40", "30 told by the care team", "1 given to an assistant that does not report", "9 to telephone")
	b.lacks("Delivered", "not done")
	if at := strings.ToLower(eval[string](b, `return location.href + doc.title + JSON.stringify([history.state, localStorage, sessionStorage])`)); strings.Contains(at, "ibuprofen") {
		t.Errorf("the browser keeps the words: %s", at)
	}
}

func TestARecallThatIsCutShortSaysWhoIsDoneAndCanBeFinished(t *testing.T) {
	c := newClinic(t)
	ids, _, b := c.onTheDrug(6)
	// The first two get through. The next is stored with its answer lost, and then the relay turns the rest away.
	var posts atomic.Int32
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/changesets") {
			relay.ServeHTTP(w, r)
			return
		}
		switch posts.Add(1) {
		case 1, 2:
			relay.ServeHTTP(w, r)
		case 3:
			relay.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		default:
			w.WriteHeader(http.StatusTooManyRequests)
			_, _ = w.Write([]byte(`{"code":"rate_limited","status":429,"detail":"There have been too many requests."}`))
		}
	})
	b.findDrug()
	b.click("Tick all")
	b.click("Review for 6 patients")
	b.click("Sign and withdraw")
	b.see("cut short: 4 patients not known to be done", "too many requests", "Told 0 of 2", "4 patients not done", "Sent, with no answer yet", "Signed, and not sent yet")
	b.inspect("recall-cut-short")
	c.meddle(nil)

	// A colleague's browser knows no more than one whose tab was closed.
	other := c.enrol(c.link(c.AuthorInvite("Your doctor", ids...)))
	other.findDrug()
	other.see("3 have these words in force or to come; 3 done", "Told 0 of 3")
	other.seeIn(allDone, "Withdrawn", "Before: "+onDrug, "Your pharmacist")
	other.seeIn(notDone, "Patient 5 (fictional)")

	b.click("Send the rest")
	b.seeIn(".tally", "Told 0 of 6")
	b.inspect("recall-watch")
	other.click("Tick all")
	other.click("Review for 3 patients")
	other.see("3 patients could not be included", "This has changed since the search")
	c.wantVersions(ids, 2, record.Withdrawn)
}

func TestARecallShowsEachPatientsFindingsAndDroppedStagesBeforeItSigns(t *testing.T) {
	const safer = "Take half an ibuprofen tablet with food."
	c := newClinic(t)
	ids, nurse, b := c.onTheDrug(4)
	rigtest.Must(nurse.Publish("p1", pain, "Take only paracetamol.", staged(record.Stage{From: midsummer, Text: onDrug})))(t)
	b.click("Find and recall")
	b.inspect("find-empty")
	b.findDrug()
	b.seeIn(`li[data-patient="p1"]`, "Only a later stage has these words", "From 1 July 2099")
	b.click("Tick all")
	b.click("Patient 3 ")
	b.click("Change its words")
	b.fill("New words", "Take 1/2 an ibuprofen tablet with food.")
	b.click("Review for 3 patients")
	b.see("Blocked", "Fix the blocked wording")
	b.fill("New words", safer)
	b.see("Review the change first.")
	b.lacks("Blocked")
	b.click("Review for 3 patients")
	b.see("Later stages would be dropped for 1 patient")
	b.seeIn(`li[data-patient="p1"] .result`, "1 July 2099")
	b.inspect("recall-review")
	b.press("Sign and change")
	b.click("Drop the later stages")
	b.see("Not ticked, and left as they are: 1 patient")

	rigtest.Must(nurse.Publish("p2", pain, "Take no ibuprofen before the operation."))(t)
	b.click("Sign and change for 3 patients")
	b.seeIn(`li[data-patient="p2"]`, "Left as it is", "changed since the search", "Take no ibuprofen before the operation.")
	b.seeIn(".tally", "Told 0 of 2", "2 patients not done")
	c.wantVersions(ids[3:], 1, record.Active)

	// The new words match too, so a second run offers them, and then finds that there is nothing to write.
	b.click("Search")
	b.seeIn(`li[data-patient="ada"]`, "Changed lately, and still has these words")
	b.click(rig.PatientName)
	b.click("Review for 1 patient")
	b.seeIn(allDone, rig.PatientName, safer)
	c.wantVersions(ids[:1], 2, record.Active)

	rigtest.Check(t, c.Admin.ErasePatient(t.Context(), "p2"))
	b.skip(20)
	b.lose("Patient 2 ")
}

func TestASearchThatFailsNeverSaysNobody(t *testing.T) {
	c := newClinic(t)
	b := c.physio()
	c.answer("/v1/find", wire.Found{Matches: []wire.Match{}, Unreadable: []wire.Patient{{ID: patientID}}, Searched: 1, Total: 1})
	b.findDrug()
	b.see("None that could be read has", "could not be read", "Patient "+patientID)
	c.meddle(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	b.click("Search")
	b.see("The search did not finish")
	b.lacks("None has")
}

func TestARecallNeverTakesABrandNameForDoneNorLeavesTheOldNameOnNewWords(t *testing.T) {
	c := newClinic(t)
	_, nurse, b := c.onTheDrug(1)
	rigtest.Must(nurse.Publish(patientID, pain, "Take one Brufen tablet with food.", func(c *record.Claims) { c.Also = []string{"ibuprofen", "painkiller"} }))(t)
	b.findDrug()
	b.seeIn(notDone, "Brufen", "Only its name has these words")
	b.click("Tick all")
	b.click("Change its words")
	b.fill("New words", "Stop the Brufen. Take two paracetamol tablets.")
	b.click("Review for 1 patient")
	b.click("Sign and change for 1 patient")
	b.seeIn(allDone, "paracetamol")
	if also := rigtest.Must(c.Admin.History(t.Context(), patientID, pain))(t)[0].Also; fmt.Sprint(also) != "[painkiller]" {
		t.Errorf("it is still called %v", also)
	}
}
