package main

import (
	"strings"
	"testing"
)

func TestImportNeedsNoRelayAndPrintsOnlyASoundTable(t *testing.T) {
	const order = `{"resourceType":"MedicationRequest","status":"active","intent":"order","medicationCodeableConcept":{"text":"Examplol"},
		"reasonCode":[{"text":"Gout"}],"dosageInstruction":[{"text":"Take one,\u001b[2J daily"}]}`
	got := ctl(t, home(t.TempDir()), order, "import", "-")
	if got.code != 0 || got.out != "topic,text,action\nExamplol,\"Examplol: Take one,[U+001B][2J daily.\",\n" || !strings.Contains(got.log, "reasonCode (Gout)") {
		t.Errorf("%+v", got)
	}
	got = ctl(t, home(t.TempDir()), "topic,text,unttil\nLeg,Rest.,day 3\nArm,#REF!,\n", "import", "-")
	if got.code != exitFailed || got.out != "" || !strings.Contains(got.log, "Row 1, column until: ") || !strings.Contains(got.log, "Row 3, column text: ") {
		t.Errorf("%+v", got)
	}
}
