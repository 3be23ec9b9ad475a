package api

import (
	"regexp"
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
