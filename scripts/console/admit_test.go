package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	several            = "Protocol, file or several changes"
	warfarin, apixaban = "Take one warfarin tablet each evening.", "Take one apixaban tablet twice a day."
)

const transfer = `const dataTransfer = new DataTransfer(); dataTransfer.items.add(new File([args[1]], args[0])); const picker = doc.querySelector("input[type=file]");`

func (b *tab) drop(name, content string) {
	b.t.Helper()
	b.until("a place to drop a file", transfer+`return !picker.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }))`, name, content)
}

func (b *tab) pick(name, content string) {
	b.t.Helper()
	b.until("a file field", transfer+`picker.files = dataTransfer.files; return picker.dispatchEvent(new Event("change"))`, name, content)
}

func (c *clinic) topics() map[string]wire.Revision {
	c.t.Helper()
	topics := map[string]wire.Revision{}
	for _, r := range rigtest.Must(c.Admin.Plan(c.t.Context(), patientID))(c.t).Topics {
		topics[r.Topic] = r
	}
	return topics
}

func TestAPatientIsAdmittedOnTwelveInstructionsWithOneSignature(t *testing.T) {
	c := newClinic(t)
	host, _ := c.speaker("Kitchen speaker")
	b := c.physio()
	b.click("Start from a protocol or a file")
	b.choose("Which protocol", "Example: hip")
	b.inspect("admit-choose")
	b.click("Use this protocol")
	b.see("invented, and is not clinical advice", "12 new")
	b.fill("Start date", "03/04/2099")
	b.see("ambiguous")
	b.fill("Start date", "27 June 2099")
	b.seeIn(card("codeine"), "From 1 July 2099", "Said as it starts", "twice a day", "From 7 July 2099")
	b.seeIn(".sign", whoSheIs, "All are stored together")
	b.inspect("admit-review")
	b.click("Sign and publish 12 instructions")
	b.see("12 instructions are published together.")

	topics := c.topics()
	for _, r := range topics {
		if r.Set == "" || r.Set != topics["codeine"].Set {
			t.Errorf("%s is in the set %q", r.Topic, r.Set)
		}
	}
	if stages := topics["codeine"].Stages; len(topics) != 12 || len(stages) != 3 || !stages[0].From.Equal(midsummer) {
		t.Errorf("there are %d topics, and the taper is %v", len(topics), stages)
	}
	if said := host.Sync(); len(said) > 0 {
		t.Errorf("an admission was read out: %v", said)
	}
	if said := host.Ask("codeine").Speech; !strings.Contains(said, "three times a day") || strings.Contains(said, "twice") {
		t.Errorf("the plugin said %q", said)
	}

	b.click(several)
	b.choose("Which protocol", "Example: hip")
	b.click("Use this protocol")
	b.see("12 left as now", "nothing to sign")
}

func TestAFileIsReviewedAndMendedInPlaceAndSurvivesALostAnswer(t *testing.T) {
	c := newClinic(t)
	b := c.physio()
	b.click("Start from a protocol or a file")
	b.pick("notes.csv", "Drug,Dose\nCodeine,30 mg\n")
	b.see("Nothing was taken from notes.csv")
	b.drop("ward.csv", "Patient;Topic;Text;Until;From\n"+
		"ada;When to call;Ring the ward on [WARD NUMBER].;;\n"+
		"ada;Driving;Do not drive <b>yet</b>.;03/04/2099;\n"+
		"ada;Sleep;Take 5.0 mg of zopiclone at night.;;\n"+
		"ada;Walking;Stay in bed.;;1 Jan 2020\nada;Walking;Walk indoors.;;2 Jan 2020 09:30\nada;Walking;Walk outdoors.;;1 Jul 2099\n"+
		"bob;Diet;Eat no nuts.;;\n")
	b.see("Rows for other patients", "3 instructions to see to", "Fill in every blank first")
	b.seeIn(card("sleep"), "Blocked", "5 mg")
	b.seeIn(card("walking"), "Stay in bed.", "left out")
	b.see("Row 3: until", "ambiguous")
	b.lacks("Eat no nuts")
	b.inspect("admit-faults")
	b.press("Sign and publish")
	b.until("the first fault to be in focus", `return doc.activeElement.textContent === "When to call"`)

	b.fill("Row 2: words", "Ring the ward on 020 7946 0456.")
	b.click("Leave out Driving")
	b.click("Care plan")
	b.click("Open them")
	b.click("I have read the warnings, and want")
	b.see("All are stored together")
	b.fill("Row 4: words", "Take 1/2 a zopiclone tablet at night.")
	b.see("Mend 1 fault")
	b.click("I have read the warnings, and want")

	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/changesets") {
			relay.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	})
	b.click("Sign and publish 3 instructions")
	b.see("It is not known whether this was published")
	c.meddle(nil)
	b.click("Send it again")
	b.see("3 instructions are published together.")
	b.seeIn(card("sleep"), "Wording check overridden")
	b.lacks("Driving", "not published")
	c.wantHistory("when_to_call", "Ring the ward on 020 7946 0456.")
	c.wantHistory("walking", "Walk indoors.")
	if c.topics()["walking"].Overridden {
		t.Error("the override reached words that needed none")
	}
}

func TestAFHIRFileAboutSomeoneElseMustBeWeighedBeforeSigning(t *testing.T) {
	c := newClinic(t)
	b := c.physio()
	b.click("Start from a protocol or a file")
	b.drop("order.json", `{"resourceType": "MedicationRequest", "status": "active", "intent": "order",
		"subject": {"reference": "Patient/bob", "display": "Bob Other (fictional)"}, "medicationCodeableConcept": {"text": "Apixaban"},
		"dosageInstruction": [{"text": "Take one tablet twice a day."}]}`)
	b.see("Check this before you sign", "Bob Other")
	b.fill("Row 2: words", apixaban)
	b.see("Read the warnings about the file")
	b.press("Sign and publish")
	if topics := c.topics(); len(topics) > 0 {
		t.Fatalf("it published %v", topics)
	}
	b.click("I have read the warnings about the file")
	b.click("Sign and publish 1 instruction")
	b.see("is published.", apixaban)
}

func TestOneDrugReplacesAnotherInOneSpeechAndAColleaguesChangeIsReadFirst(t *testing.T) {
	const halved = "Take half a warfarin tablet each evening."
	c := newClinic(t)
	c.publish("warfarin", warfarin)
	host, _ := c.speaker("Kitchen speaker")
	host.Ask("warfarin")
	b := c.physio()
	b.click(several)
	b.click("Withdraw it")
	b.fill("Replaced by", "Apixaban")
	b.see("1 instruction to see to")
	b.click("Add a new instruction")
	b.fill("Topic", "Apixaban")
	b.fill("Row 2: words", apixaban)
	b.seeIn(".heard", warfarin, "Instead", apixaban)
	b.inspect("admit-swap")
	b.click("Leave out Warfarin")
	b.see("would stay in force beside Apixaban")
	b.click("Leave out Warfarin")

	c.publish("warfarin", halved)
	b.skip(3)
	b.seeIn(card("warfarin"), "This has changed since you started", halved, "Your surgeon")
	b.see("Read the other change first.")
	b.click("I have read this")
	b.click("Sign and publish 2 instructions")
	b.seeIn(card("warfarin"), "replaced by Apixaban", "Changed together with Apixaban")
	b.seeIn(card("apixaban"), "Replaces Warfarin")
	b.inspect("plan-replaced")
	var said []string
	for _, correction := range host.Sync() {
		said = append(said, correction.Retraction)
	}
	if speech := strings.Join(said, " "); !strings.Contains(speech, warfarin) || !strings.Contains(speech, apixaban) {
		t.Errorf("the plugin said %q", speech)
	}

	b.click("Print")
	b.seeIn(".sheet", "WITHDRAWN. Instead, follow “Apixaban” above.")
	c.publish("apixaban", "Take one apixaban tablet each morning and evening.")
	b.visit("patients/" + patientID + "/topics/warfarin")
	b.seeIn(`li[data-key="3"]`, "replaced by Apixaban", "Changed together with Apixaban")
}

func TestRowsAreNotSignedIfTheRelayReadsThemOtherwise(t *testing.T) {
	c := newClinic(t)
	c.publish(steroid, fourTablets, staged(record.Stage{From: midsummer, Text: twoTablets}), rig.EndsAt(midsummer.Add(240*time.Hour)))
	b := c.physio()
	b.click(several)
	b.click("Change it")
	b.see("nothing to sign")
	b.fill("Row 1: words", "Take three tablets each morning.")
	b.see("All are stored together")
	for from, to := range map[string]string{
		"three tablets": "thirty tablets", "2099-06-30T23": "2099-06-29T23", "2099-07-10T23": "2099-07-11T23",
		`"tell":"next"`: `"tell":"asked"`, `"lines":[1,2]`: `"lines":[1]`, `"patient":"ada"`: `"patient":"bob"`,
	} {
		c.meddle(rewriting("/changesets/preview", func(body string) string { return strings.ReplaceAll(body, from, to) }))
		b.skip(3)
		b.see("will not be signed")
		b.press("Sign and publish")
		c.meddle(nil)
		b.skip(3)
		b.see("All are stored together")
	}
	b.fill("Row 1: words", "Take one tablet each morning.")
	c.publish(steroid, "Take five tablets each morning.", staged(record.Stage{From: midsummer, Text: twoTablets}), rig.EndsAt(midsummer.Add(240*time.Hour)))
	b.skip(3)
	b.click("Start again from this version")
	b.see("nothing to sign")
	b.click("Leave out row 4")
	b.seeIn(card(steroid)+" .notice", "1 July 2099", twoTablets)
	b.click("Drop the later stages")
	b.click("Sign and publish")
	b.see("Version 3 is published.", "Take five tablets", "End date")
	b.lacks(twoTablets)
}

func TestAProtocolIsAddedFromAFileViewedAndRemoved(t *testing.T) {
	const knee = "Topic,Text,From\nIce,Ice the knee twice a day.,\nIce,Use no more ice.,day 14\nCalls,Ring [WARD NUMBER].,\n"
	c := newClinic(t)
	b := c.physio()
	b.click("Protocols")
	b.see("invented; not clinical advice")
	b.pick("Knee surgery.csv", strings.Replace(knee, "day 14", "1 Jul 2099", 1))
	b.see("Read 3 rows")
	b.click("Add the protocol")
	b.see("Not added", "Row 3: from")
	b.inspect("protocols")
	b.drop("knee.csv", knee)
	b.see("Read 3 rows from knee.csv")
	b.click("Add the protocol")
	b.seeIn("h1", "Knee surgery")
	b.seeIn(".timeline", "At first Ice the knee twice a day.", "From day 14 Use no more ice.")
	b.inspect("protocol")

	b.click("All protocols")
	b.pick("Knee surgery.csv", strings.Replace(knee, "twice", "once", 1))
	b.see("Read 3 rows")
	b.click("Add the protocol")
	b.click("Replace the protocol")
	b.click("Add the protocol")
	b.see("once a day")
	b.click("Remove")
	b.click("Remove it")
	b.seeIn("h1", "Protocols")
	b.lacks("Knee surgery")
	b.click("Example: hip")
	b.see("invented, and is not clinical advice", "From day 42")
	b.lacks("Remove")
}
