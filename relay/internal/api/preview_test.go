package api

import (
	"regexp"
	"strings"
	"testing"

	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

func TestThePreviewSaysThatAReviewIsDueBeforeTheWords(t *testing.T) {
	r := start(t)
	for date, want := range map[string]string{
		"1 Jan 2020": `^The instruction about walking was due for review on 1 January 2020, .+ ago, so it may be out of date\. Please check with your care team\. Rest\.$`,
		"1 Jan 2199": `^Rest\.$`,
	} {
		got, err := r.as(r.Author).Preview(t.Context(), storetest.Patient, wire.Draft{Topic: "walking", Text: "Rest.", StaleAfter: date})
		if err != nil || !regexp.MustCompile(want).MatchString(got.Answer) {
			t.Errorf("review by %s: %q, %v", date, got.Answer, err)
		}
	}
}

func TestAStagedDraftIsRefusedAsItsWriteWouldBe(t *testing.T) {
	r := start(t)
	preview := func(d wire.Draft) (wire.Preview, error) {
		d.Topic = "steroid"
		return r.as(r.Author).Preview(t.Context(), storetest.Patient, d)
	}
	p, err := preview(wire.Draft{Text: "Take two.", Stages: []wire.DraftStage{{From: "1 Jul 2099", Text: "Take one."}}})
	if err != nil || len(p.Stages) != 1 || !regexp.MustCompile(`Take two.+planned.+Take one`).MatchString(p.Stages[0].Speech) {
		t.Fatalf("%+v, %v", p, err)
	}
	must(t, errOf(r.post(r.Author, p.Claims)))
	if got := refusedWith(t, errOf(preview(wire.Draft{Text: "Take three."})), wire.CodeDropsStages, "stages"); len(got.Current.Stages) != 1 {
		t.Errorf("%+v", got)
	}
	refusedWith(t, errOf(preview(wire.Draft{Confirm: true, ExpectStage: new(1)})), wire.CodeConflict, "expectStage")

	r.Device(false)
	if got := refusedWith(t, errOf(preview(wire.Draft{Confirm: true})), codeDeviceTooOld, "stages"); !strings.Contains(got.Detail, "Kitchen speaker") {
		t.Error(got.Detail)
	}
	if p, err := preview(wire.Draft{Action: "withdraw"}); err != nil || !p.DropStages {
		t.Errorf("a stop: %+v, %v", p, err)
	}
}
