package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

// applyRows previews rows, and publishes them unless they have a fault.
func (r *relay) applyRows(table wire.SetDraft) wire.SetPreview {
	r.T.Helper()
	p, err := r.as(r.Author).PreviewSet(r.T.Context(), storetest.Patient, table)
	must(r.T, err)
	var set wire.ChangeSet
	for _, c := range p.Changes {
		set.Revisions = append(set.Revisions, r.Author.Sign(c.Claims).JWS)
	}
	if len(p.Faults) == 0 {
		must(r.T, errOf(r.as(r.Author).PublishSet(r.T.Context(), storetest.Patient, set)))
	}
	return p
}

func TestThePreviewOfASwapSpeaksTheReplacementFromTheSameSet(t *testing.T) {
	r := start(t)
	r.Publish("warfarin", "Take one warfarin tablet.")
	p := r.applyRows(wire.SetDraft{Rows: []wire.Row{{Topic: "warfarin", Action: "withdraw", ReplacedBy: "Apixaban"}, {Topic: "Apixaban", Text: "Take two apixaban tablets."}}})
	if len(p.Faults) > 0 || !strings.Contains(p.Changes[0].Answer, "Take two apixaban tablets.") {
		t.Errorf("%+v", p)
	}
}

func TestAFaultyTableStillShowsItsOtherChanges(t *testing.T) {
	r := start(t)
	p := r.applyRows(wire.SetDraft{Rows: []wire.Row{{Line: 4, Topic: "a", Text: "Rest."}, {Line: 5, Topic: "b", Text: "Ring [WARD]."}, {Line: 6, Topic: "c"}}})
	if len(p.Faults) != 2 || len(p.Changes) != 2 || p.Changes[0].Blocked || !p.Changes[1].Blocked || p.Changes[1].Findings[0].Line != 5 {
		t.Errorf("%+v", p)
	}
}

func TestATablePastThePatientsRoomIsAFaultBeforeSigning(t *testing.T) {
	r := start(t)
	for batch := range 5 {
		var rows []wire.Row
		for i := range wire.MaxSetRevisions - batch/4*49 {
			rows = append(rows, wire.Row{Topic: fmt.Sprint(batch*100 + i), Text: "Rest."})
		}
		if p := r.applyRows(wire.SetDraft{Rows: rows}); len(p.Faults) != batch/4 {
			t.Fatalf("batch %d: %+v", batch, p.Faults)
		}
	}
}
