package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// wantPatients waits until the list is of these ids, in this order.
func (b *tab) wantPatients(ids string) {
	b.t.Helper()
	b.until("a list of "+ids, `return [...doc.querySelectorAll("main [data-patient]")].map((e) => e.dataset.patient).join(" ") === args[0]`, ids)
}

func TestSearchFindsAPatientAsPeopleTypeAndIsKeptOnBack(t *testing.T) {
	c := newClinic(t)
	for _, p := range [][3]string{
		{"MRN 0042", "John Smith", "1950-03-14"}, {"zoe", "Zoë O’Brien-Hay", "1961-12-01"}, {"mary4", "Mary Søren", "1948-06-04"}, {"9434765919", "李 小龍", ""},
	} {
		rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: p[0], Name: p[1] + " (fictional)", Born: p[2], Timezone: "UTC"}))(t)
	}
	b := c.admin()
	b.click("Patients")
	for _, search := range [][2]string{
		{"Smith, John", "mrn_0042"}, {"Zoe", "zoe"}, {"4 Mar 1948", "ada"}, {"O'Brien", "zoe"}, {"MRN 0042", "mrn_0042"}, {"obrien hay", "zoe"},
		{"04/03/1948", "ada"}, {"soren", "mary4"}, {"March 4th, 1948", "ada"}, {"943 476 5919", "9434765919"}, {"1948-03-04", "ada"}, {"小龍", "9434765919"},
		{"1948", "ada mary4"}, {"No device", ""}, {"smith 14 march", "mrn_0042"}, {"recorded", ""}, {"4 Mar 19", "ada"},
	} {
		b.fill("Find by name", search[0])
		b.wantPatients(search[1])
	}

	b.fill("Find by name", "smith")
	b.wantPatients("mrn_0042")
	b.click("John Smith")
	b.seeIn("h1", "Care plan")
	eval[bool](b, `history.back(); return true`)
	b.seeIn("h1", "Patients")
	b.wantPatients("mrn_0042")
	if got := b.value("Find by name"); got != "smith" {
		t.Errorf("after Back the search is %q", got)
	}
	kept := fmt.Sprint(eval[string](b, `return JSON.stringify([history.state, sessionStorage, localStorage])`))
	for _, entry := range rigtest.Must(act(b, chromedp.NavigationEntries()))(t).Entries {
		kept += entry.URL + entry.Title
	}
	if strings.Contains(strings.ToLower(kept), "smith") {
		t.Errorf("the browser keeps the name: %s", kept)
	}
}

func TestLongListsAreInNameOrderAcrossPagesAndCanBeSearched(t *testing.T) {
	c := newClinic(t, "--write-rate", "10000")
	ids := []string{patientID}
	for i := range pastOnePage {
		id := fmt.Sprint("p", pastOnePage-i)
		ids = append(ids, id)
		rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: id, Name: fmt.Sprint("Fictional ", i+1), Timezone: "UTC"}))(t)
		rigtest.Must(c.NewDevice("Kitchen speaker", id, false))(t)
	}
	c.publish(weight, partial, rig.StaleAfter(c.membersNamed("Your surgeon")[0].JoinedAt))
	b := c.admin()
	b.click("Patients")
	b.wantPatients(strings.Join(ids[:25], " "))
	b.see("102 patients. Page 1 of 5.", "1 review due", "1 device")
	b.click("Next page")
	b.click("Fictional 30")
	b.seeIn("h1", "Care plan")
	eval[bool](b, `history.back(); return true`)
	b.wantPatients(strings.Join(ids[25:50], " "))
	b.choose("Show", "Reviews due")
	b.wantPatients(patientID)

	b.click("People and devices")
	b.see("Page 1 of 5", "Your surgeon")
	b.until("a page of bounded height", `return doc.documentElement.scrollHeight < 4000`)
	b.fill("Find by name", "kitchen fictional 77 p25")
	b.wantPatients("p25")
	b.click("Revoke Kitchen speaker")
	b.seeIn("dialog", "Fictional 77")
	b.click("Revoke access")
	b.see("Revoked on")
}

func TestEveryLinkOfTheMenuCanBeReachedOnAPhone(t *testing.T) {
	c := newClinic(t)
	b := c.admin()
	b.do(chromedp.EmulateViewport(320, 700))
	for _, page := range []string{"Find and recall", "Protocols", "People and devices", "Audit trail", "Check records", "This browser"} {
		b.until("a menu of one line", `return doc.querySelector(".masthead").offsetHeight < 60`)
		b.click("More")
		b.click(page)
		b.until(page, `return doc.title.includes(args[0])`, page)
	}
	b.until("the menu to close", `return doc.querySelector(".masthead").offsetHeight < 60`)
	b.click("More")
	b.inspect("menu")
}
