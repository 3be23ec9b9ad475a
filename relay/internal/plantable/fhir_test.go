package plantable

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

var (
	today = time.Date(2027, 3, 3, 12, 0, 0, 0, time.UTC)
	ada   = wire.Patient{ID: "ada", Name: "Ada Fictional", Born: "1948-03-04", Timezone: "Europe/London"}
)

// resource is active and about ada, unless its members say otherwise.
func resource(kind, members string) string {
	return `{"resourceType":"` + kind + `","id":"r","status":"active","intent":"order","subject":{"reference":"Patient/7","display":"Ada Fictional"},` + members + `}`
}

func request(members string, dosages ...string) string {
	return resource("MedicationRequest", `"medicationCodeableConcept":{"coding":[{"display":"Examplol (product)"}]},`+members+`"dosageInstruction":[`+strings.Join(dosages, ",")+`]`)
}

func dosage(sequence int, text, start, end string) string {
	return fmt.Sprintf(`{"sequence":%d,"text":%q,"timing":{"repeat":{"boundsPeriod":{"start":%q,"end":%q}}}}`, sequence, text, start, end)
}

func bundle(resources ...string) string {
	return `{"resourceType":"Bundle","entry":[{"resource":` + strings.Join(resources, `},{"resource":`) + `}]}`
}

func readFor(file string) wire.Table { return Read([]byte(file), Options{Patient: ada, Now: today}) }

func blocked(text string) bool {
	return slices.ContainsFunc(speech.Check(text), func(f wire.Finding) bool { return f.Rule == speech.RuleBlank })
}

func TestFHIRIsQuotedAndWhatCannotBeIsABlankThatBlocks(t *testing.T) {
	t.Parallel()
	const one = `{"text":"Take one"}`
	for name, tt := range map[string]struct {
		file string
		rows []string // from|until|text
	}{
		"words with their limits": {request(`"note":[{"text":"With food"}],`, `{"text":"Take two","patientInstruction":"Swallow whole.","asNeededCodeableConcept":{"text":"pain"},
			"site":{"text":"Left eye"},"maxDosePerPeriod":{"numerator":{"value":0.50,"unit":"g"},"denominator":{"value":24,"code":"h"}}}`),
			[]string{"||Examplol: Take two. Swallow whole. Site: Left eye. As needed for: pain. Maximum: 0.50 g in 24 hours. Note: With food.|"}},
		"dosages at once": {request("", `{"text":"One each morning"}`, `{"text":"Two at night"}`), []string{"||Examplol: One each morning. Two at night.|"}},
		"numbered times of day": {request("", `{"sequence":1,"text":"One each morning","timing":{"repeat":{"when":["MORN"]}}}`, `{"sequence":2,"text":"Two at night","timing":{"repeat":{"when":["HS"]}}}`),
			[]string{"||Examplol: One each morning. Two at night.|"}},
		"steps with no dates": {request("", `{"sequence":2,"text":"One daily"}`, `{"sequence":1,"text":"Two at once"}`), []string{"||Examplol: Two at once. [CHECK: …later step…] One daily.|"}},
		"a taper": {request("", dosage(3, "One for a week", "2027-03-25", "2027-03-31"), dosage(1, "Four", "2027-02-01", "2027-02-28"), dosage(2, "Two from March 1, 2027", "2027-03-01", "2027-03-24")),
			[]string{"2027-03-01||Examplol: Two from March 1, 2027.|", "2027-03-25|2027-03-31|Examplol: One for a week.|"}},
		"only starts": {request("", dosage(1, "Two for 7 days", "2027-03-01", ""), dosage(2, "One", "2027-03-08", "")), []string{"2027-03-01||Examplol: Two for 7 days.|", "2027-03-08||Examplol: One.|"}},
		"instants that meet": {request("", dosage(1, "Two", "", "2027-03-07T23:59:59Z"), dosage(2, "One", "2027-03-08T00:00:00Z", "")),
			[]string{"||Examplol: Two.|", "2027-03-08T00:00:00Z||Examplol: One.|"}},
		"one ends and one goes on": {request("", dosage(1, "Two each morning", "2027-03-01", "2027-03-07"), dosage(1, "One at night", "2027-03-01", "")),
			[]string{"2027-03-01||Examplol: Two each morning. One at night.|", "2027-03-08||Examplol: One at night.|"}},
		"a gap": {request("", dosage(1, "Two", "2027-03-01", "2027-03-07"), dosage(2, "One", "2027-03-10", "")),
			[]string{"2027-03-01||Examplol: Two.|", "2027-03-08||Examplol: [CHECK: …nothing from 8 Mar 2027", "2027-03-10||Examplol: One.|"}},
		"an overlap": {request("", dosage(1, "Two", "2027-03-01", "2027-03-08"), dosage(2, "One", "2027-03-08", "")),
			[]string{"2027-03-01||Examplol: Two.|", "2027-03-08||Examplol: Two. [CHECK: …overlap…] One.|", "2027-03-09||Examplol: One.|"}},
		"another length":   {request("", dosage(1, "Two for seven days", "2027-03-01", "2027-03-05")), []string{"2027-03-01|2027-03-05|Examplol: Two for seven days. [CHECK: …run for 5"}},
		"another day":      {request("", dosage(1, "Two from 2nd March", "2027-03-01", "")), []string{"2027-03-01||Examplol: Two from 2nd March. [CHECK: …2nd March"}},
		"not yet":          {request("", dosage(1, "Two", "2027-04-01", "")), []string{"||Examplol: [CHECK: …until 1 Apr 2027", "2027-04-01||Examplol: Two.|"}},
		"over":             {request("", dosage(1, "Two", "2027-01-01", "2027-01-05")), []string{"2027-01-01|2027-01-05|Examplol: Two. [CHECK: …ended on 5 Jan"}},
		"only a month":     {request("", dosage(1, "Two", "2027-03", "")), []string{"||Examplol: Two. [CHECK: …2027-03"}},
		"an unsaid length": {request("", `{"text":"Two daily","timing":{"repeat":{"boundsDuration":{"value":5,"code":"d"}}}}`), []string{"||Examplol: Two daily. [CHECK: …5 days"}},
		"a said length":    {request("", `{"text":"Two for 1 week","timing":{"repeat":{"boundsDuration":{"value":7,"unit":"days"}}}}`), []string{"||Examplol: Two for 1 week.|"}},
		"only codes":       {request("", `{"doseAndRate":[{"doseQuantity":{"value":2,"unit":"tablet"}}]}`), []string{"||Examplol: [CHECK: the source has no words for the patient; write what to do, how much and when]|"}},
		"no amount":        {request("", `{"patientInstruction":"With food","doseAndRate":[{}]}`), []string{"||Examplol: With food. [CHECK: …no amount"}},
		"no name":          {resource("MedicationRequest", `"medicationReference":{"reference":"Medication/9"},"dosageInstruction":[`+one+`]`), []string{"||[CHECK: …no name…]: Take one.|"}},
		"forbidden":        {request(`"doNotPerform":true,`, one), []string{"||Examplol: [CHECK: the source says that this must NOT be taken or done; write what the patient should hear]|"}},
		"proposed":         {request(`"intent":"proposal",`, one), []string{"||Examplol: Take one. [CHECK: …proposal"}},
		"modified deep":    {request("", `{"text":"Take one","timing":{"modifierExtension":[{"url":"x"}]}}`), []string{"||Examplol: Take one. [CHECK: …modifierExtension"}},
		"a medicine in the bundle": {bundle(resource("MedicationRequest", `"medicationReference":{"reference":"Medication/m"},"dosageInstruction":`+one),
			`{"resourceType":"Medication","id":"m","code":{"text":"Sampline"},"modifierExtension":[{}]}`), []string{"||Sampline: Take one. [CHECK: …modifierExtension"}},
		"two medicines with one id": {bundle(
			resource("MedicationRequest", `"contained":[{"resourceType":"Medication","id":"m","code":{"text":"Aaa"}}],"medicationReference":{"reference":"#m"},"dosageInstruction":`+one),
			resource("MedicationRequest", `"medicationReference":{"reference":"#m"},"dosageInstruction":`+one)), []string{"||Aaa: Take one.|", "||[CHECK: …no name"}},
		"a service": {resource("ServiceRequest", `"code":{"text":"Walking"},"patientInstruction":"Walk daily","asNeededBoolean":true,"occurrencePeriod":{"end":"2027-04-01"}`),
			[]string{"|2027-04-01|Walking: Walk daily. As needed.|"}},
		"a diet": {resource("NutritionOrder", `"excludeFoodModifier":[{"text":"Nuts"}],"supplement":[{"productName":"Shake","instruction":"One daily"}],
			"oralDiet":{"type":[{"text":"Soft diet"}],"fluidConsistencyType":[{"text":"Thick"}],"nutrient":[{"modifier":{"text":"Salt"},"amount":{"value":2,"unit":"g"}}]}`),
			[]string{"||Diet: Soft diet. Drinks: Thick. [CHECK: …Salt, 2 g…] Exclude: Nuts.|", "||Shake: One daily. Exclude: Nuts.|"}},
		"a care plan": {resource("CarePlan", `"period":{"end":"2027-04-01"},"contained":[`+request("", one)+`],"activity":[{"reference":{"reference":"#r"}},
			{"detail":{"status":"completed","description":"Run"}},{"detail":{"status":"in-progress","code":{"text":"Stairs"},"description":"Use the rail","scheduledString":"Every time"}}]`),
			[]string{"|2027-04-01|Stairs: Use the rail. Every time.|", "||Examplol: Take one.|"}},
		"nothing active": {bundle(request(`"status":"stopped",`, one), request(`"status":null,`, one), resource("CarePlan", `"status":"draft","contained":[`+request("", one)+`]`)), nil},
	} {
		t.Run(name, func(t *testing.T) {
			got := readFor(tt.file)
			var rows []string
			for _, row := range got.Rows {
				if rows = append(rows, row.From+"|"+row.Until+"|"+row.Text+"|"); blocked(row.Text) != strings.Contains(row.Text, "[CHECK") {
					t.Errorf("the wording check takes %q otherwise", row.Text)
				}
			}
			wantLines(t, slices.Concat(rows, faults(got), got.Warnings), tt.rows...)
		})
	}
}

func TestWhatFHIRLeavesOutIsListedWithItsReason(t *testing.T) {
	got := readFor(bundle(request(`"status":"on-hold",`), `{"resourceType":"Observation"}`,
		request(`"reasonCode":[{"text":"Gout"}],`, dosage(1, "Four", "2027-02-01", "2027-02-28"), `{"text":"One","route":{"text":"Oral"}}`), request(`"doNotPerform":"true",`, `{"text":"Two"}`)))
	wantLines(t, got.LeftOut, "MedicationRequest/r, “Examplol”: its status is on-hold", "…dosage 2: …route (Oral)", "…before 1 Feb 2027 is over", "…before 1 Mar 2027 is over…Four",
		"…reasonCode (Gout)", "…doNotPerform…Two", "Observation (1)")
}

func TestTwoOrdersForOneMedicineAreNotStagesOfEachOther(t *testing.T) {
	got := readFor(bundle(request("", `{"text":"One"}`), request("", `{"text":"Two"}`)))
	wantRows(t, got, wire.Row{Line: 2, Topic: "Examplol", Text: "Examplol: One."}, wire.Row{Line: 3, Topic: "Examplol (2)", Text: "Examplol: Two."})
	wantLines(t, got.Warnings, "…further instruction about “Examplol”")
}

func TestAnotherPatientIsPointedOut(t *testing.T) {
	about := func(subject string) string { return request(`"subject":`+subject+`,`, `{"text":"One"}`) }
	for file, want := range map[string][]string{
		about(`{"display":"FICTIONAL, Mrs Ada Mary"}`):                 nil,
		about(`{"reference":"Patient/ada"}`):                           nil,
		about(`{"reference":"Patient/ada","display":"Bob Fictional"}`): {"…another patient: Bob Fictional"},
		about(`{"reference":"Patient/8"}`):                             {"…may be another patient"},
		bundle(about(`{"reference":"Patient/8"}`), `{"resourceType":"Patient","id":"8","birthDate":"1975-01-01","name":[{"given":["Ada"],"family":"Fictional"}]}`): {"…another patient: Ada Fictional (Patient/8, born 1975"},
	} {
		wantLines(t, readFor(file).Warnings, want...)
	}
	for _, other := range []string{`{"reference":"Patient/8","display":"Bob Fictional"}`, `{"reference":"Patient/7","display":"Bob Fictional"}`} {
		if mixed := readFor(bundle(request("", `{"text":"One"}`), about(other))); blocked(mixed.Rows[0].Text) || !blocked(mixed.Rows[1].Text) {
			t.Errorf("%+v", mixed.Rows)
		}
	}
	wantLines(t, readText(about(`{"display":"Bob Fictional"}`)).Warnings, "The file is about Bob Fictional. Check")
}
