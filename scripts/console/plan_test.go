package console

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	steroid                         = "steroid"
	fourTablets, twoTablets, noMore = "Take four tablets each morning.", "Take two tablets each morning.", "Take no more of these tablets."
)

// midsummer starts 1 July 2099 in London, which is still 30 June in the browser's zone.
var midsummer = time.Date(2099, 6, 30, 23, 0, 0, 0, time.UTC)

func staged(stages ...record.Stage) rig.Option {
	return func(c *record.Claims) { c.Stages, c.Needs = stages, []string{record.ClaimStages} }
}

func TestStagesAreATimelineInThePatientsZoneAndNoDeliveryVouchesForAnother(t *testing.T) {
	c := newClinic(t)
	host, _ := c.speaker("Kitchen speaker")
	b := c.physio()
	command(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/New_York"})
	c.publish(steroid, fourTablets, staged(record.Stage{From: time.Now().Add(2 * time.Second), Text: twoTablets}, record.Stage{From: midsummer, Text: noMore}))
	b.seeIn(card(steroid)+` [data-key="words"]`, twoTablets)
	b.seeIn(".timeline .past .void", fourTablets)
	b.seeIn(".timeline .later", "From 1 July 2099 (stage 2) Not yet "+noMore)

	var passedOn atomic.Value
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/handled") {
			body, _ := io.ReadAll(r.Body)
			passedOn.Store(string(body))
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		relay.ServeHTTP(w, r)
	})
	b.recordCall("Rang her.")
	if sent, _ := passedOn.Load().(string); !strings.Contains(sent, twoTablets) {
		t.Errorf("the call was recorded as %s, without the words passed on", sent)
	}
	host.Sync()
	host.Ask(steroid)
	b.seeIn(card(steroid), "Given to the assistant")
	b.inspect("plan-stages")

	b.click("History")
	b.seeIn(`li[data-key="1"]`, "Current", twoTablets, "From 1 July 2099", noMore)
	b.click("Print")
	b.seeIn(".sheet", twoTablets, "Do not start a step before its date", "From 1 July 2099 "+noMore)
	b.lacks(fourTablets, "Not yet")
	b.inspect("print-stages")

	// The receipts were read just before the stage started, and the plan just after.
	c.meddle(rewriting("/receipts", func(body string) string { return strings.ReplaceAll(body, `"stage":1`, `"stage":0`) }))
	b.click("Care plan")
	b.seeIn(card(steroid), twoTablets, "Delivery not known yet")
	b.lacks("Given to the assistant", "I told them myself")
}

func TestHistorySaysWhoDidWhatAndCallsNoExtendedVersionEnded(t *testing.T) {
	const half = "Take 1/2 a tablet at night."
	c := newClinic(t)
	rigtest.Must(c.Admin.ChangeMember(t.Context(), wire.MemberChange{Member: c.surgeon.ID, Action: "rename", Name: "Priya Shah"}))(t)
	ends := time.Now().Add(4 * time.Second)
	c.publish(steroid, half, rig.AcceptWording, rig.EndsAt(ends))
	c.publish(steroid, half, rig.AcceptWording, rig.EndsAt(midsummer))
	b := c.physio()
	b.seeIn(card(steroid), "Wording check overridden", "Priya Shah (Your surgeon), re-confirmed")
	c.publish(steroid, twoTablets)
	rigtest.Until(t, "the first end date", func() bool { return time.Now().After(ends) })
	b.click("History")
	b.seeIn(`li[data-key="1"]`, half, "Wording check overridden", "Priya Shah (Your surgeon)")
	b.seeIn(`li[data-key="2"] header`, "Same words, other end date or stages")
	b.lacks("has ended", "Ended")
	if got := b.text(`li[data-key="3"] header`) + " " + b.text(`li[data-key="1"] header`); strings.Contains(got, "ame words") || strings.Count(got, "overridden") != 1 {
		t.Errorf("versions 3 and 1 are marked %q", got)
	}
	b.inspect("history-marks")
	b.click("Print")
	b.seeIn(".sheet", "Your surgeon")
	b.lacks("Priya Shah")
}

func TestEveryPrintedPageNamesThePatientAndTopicsSortAsPeopleCount(t *testing.T) {
	c := newClinic(t)
	rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: "smith-2", Name: "John Smith (fictional)", Timezone: "Europe/London", Phone: "020 7946 0456"}))(t)
	nurse := rigtest.Must(c.NewAuthor("Your nurse", "smith-2"))(t)
	var order []string
	for n := 1; n <= 20; n++ {
		rigtest.Must(nurse.Publish("smith-2", fmt.Sprintf("exercise_%d", n), "Do ten heel slides."))(t)
		order = append(order, fmt.Sprintf("Exercise %d", n))
	}
	b := c.admin()
	for address, titles := range map[string]string{"patients/smith-2": "article h2", "patients/smith-2/print": ".entry h3"} {
		b.visit(address)
		b.seeIn(titles, strings.Join(order, " "))
		command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
		b.seeIn(".banner", "John Smith", "ID smith-2")
		// A PDF's words are glyph numbers, but the link beside the name is plain text on each page that has it.
		pdf := rigtest.Must(chromedp.Call(b.ctx, page.PrintToPDF, page.PrintToPDFParams{}))(t).Data
		pages, named := len(regexp.MustCompile(`/Type /Page\b`).FindAll(pdf, -1)), bytes.Count(pdf, []byte("/URI (tel:"))
		if pages < 2 || named != pages {
			t.Errorf("%s: %d of %d pages name the patient", address, named, pages)
		}
		command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{})
	}
}

func TestWordsThatCanWaitAreNotOverdueAndADischargedPlanOffersNoEdits(t *testing.T) {
	c := newClinic(t, "--overdue-after", "1s")
	c.publish("driving", "Do not drive.")
	c.publish(weight, partial, rig.Tell(record.TellNext))
	b := c.physio()
	b.seeIn(card(weight), "Overdue")
	if got := b.text(card("driving")); strings.Contains(got, "Overdue") || !strings.Contains(got, "No device") {
		t.Errorf("words that are on no worklist show %q", got)
	}
	b.click("I told them myself about Weight bearing")
	b.click("Mark as handled")
	b.seeIn(card(weight), "Handled")

	rigtest.Must(c.Admin.Discharge(t.Context(), patientID))(t)
	b.see("Discharged on", partial)
	b.lacks("New instruction", "several changes", "Change", "Withdraw", "Re-confirm", "I told them myself")
	b.inspect("plan-discharged")
	b.click("Print")
	b.seeIn(".sheet", "no longer kept up to date")
	b.visit("patients/" + patientID + "/admit")
	b.see("several instructions", "Discharged on")
	b.lacks("Use this protocol")
}

func TestACallerIsGivenTheWordsThatReplaceAWithdrawnInstruction(t *testing.T) {
	c := newClinic(t, "--overdue-after", "1s")
	c.publish("warfarin", warfarin)
	c.publish("apixaban", apixaban)
	c.publish("warfarin", "", func(c *record.Claims) { c.Action, c.ReplacedBy = record.Withdraw, "apixaban" })
	b := c.physio()
	b.click("I told them myself about Warfarin")
	b.seeIn("dialog", "replaced by Apixaban", apixaban)
	b.click("Cancel")
	c.untilWaiting(1)
	b.click("Worklist")
	b.see("Instead, follow Apixaban: " + apixaban)
	b.lacks("not replaced")
}
