package api

import (
	"bytes"
	"strings"
	"testing"

	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

func TestAFileIsReadForStaffUpToItsLimit(t *testing.T) {
	r := start(t)
	ctx, author := t.Context(), r.as(r.Author)
	file := []byte("topic;text\nLeg;Rest.\n")
	file = append(file, bytes.Repeat([]byte(" "), wire.MaxTableBytes-len(file))...)
	table, err := author.Table(ctx, file, "")
	if must(t, err); len(table.Rows) != 1 || table.Rows[0] != (wire.Row{Line: 2, Topic: "Leg", Text: "Rest."}) {
		t.Errorf("%+v", table)
	}
	refusedWith(t, errOf(author.Table(ctx, append(file, ' '), "")), codeTooLarge, "")
	refusedWith(t, errOf(r.as(r.Device(false)).Table(ctx, file[:21], "")), codeForbidden, "")
	r.AddPatient("arthur")
	refusedWith(t, errOf(author.Table(ctx, file[:21], "arthur")), wire.CodeNotFound, "")
	for body, want := range map[string]string{
		"": "The file is empty", "<Bundle/>": "ask for JSON",
		`{"resourceType":"ServiceRequest","status":"active","intent":"order","subject":{"display":"Bob Fictional"}}`: "another patient: Bob Fictional, and not Margaret Fictional",
	} {
		for _, mediaType := range []string{"application/json", "application/fhir+json", "text/csv", ""} {
			if got := r.request(r.Admin, "POST /v1/tables?patient="+storetest.Patient, body, "Content-Type", mediaType); got.status != 200 || !strings.Contains(got.body, want) {
				t.Errorf("%s as %s: %+v", body, mediaType, got)
			}
		}
	}
}
