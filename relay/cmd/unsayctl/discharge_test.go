package main

import (
	"slices"
	"testing"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestDischargeNamesOnlyWhatIsStillToCome(t *testing.T) {
	stages := []record.Stage{{From: writtenAt}, {From: writtenAt.AddDate(0, 0, 7)}}
	got := stillToCome(wire.Plan{Patient: wire.Patient{Timezone: "Europe/London"}, Topics: []wire.Revision{
		{Topic: "steroid", Title: "Prednisolone", Audience: record.User, State: record.Active, Stages: stages, Stage: 1},
		{Topic: "antibiotic", Audience: record.User, State: record.Ended, EndsAt: writtenAt},
		{Topic: "note", Audience: record.Assistant, State: record.Active, EndsAt: writtenAt},
	}})
	if !slices.Equal(got, []string{"Prednisolone changes on 8 Sep 2026 13:00 BST"}) {
		t.Errorf("got %q", got)
	}
}
