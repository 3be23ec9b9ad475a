package draft

import (
	"testing"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestOnlyANameThatItsIDCannotSayBecomesATitle(t *testing.T) {
	for _, name := range []string{"DVT prevention", "Pain & swelling", "Crohn's", "COPD", "Vitamin D", "B12 injections", "Urine pH", "痛み"} {
		if got := after(t, empty, wire.Draft{Topic: " " + name, Text: "Rest."}).Current.Title; got != name {
			t.Errorf("%q has the title %q", name, got)
		}
	}
	for _, name := range []string{"pain_relief", "Pain relief", "Pain Relief", "PAIN RELIEF", "Weight-bearing", "X-ray", "DVT_risk", "A walk"} {
		if got := after(t, empty, wire.Draft{Topic: name, Text: "Rest."}).Current.Title; got != "" {
			t.Errorf("%q has the title %q", name, got)
		}
	}
}

func TestATitleIsCarriedUntilAnotherIsGiven(t *testing.T) {
	b := after(t, empty, wire.Draft{Text: "Take one.", Title: "Pain & swelling"},
		wire.Draft{Confirm: true}, wire.Draft{Action: record.Withdraw}, wire.Draft{Topic: "PAIN relief", Text: "Take two."})
	for given, want := range map[string]string{"": "Pain & swelling", " Sore\nknee ": "Sore knee", "None": ""} {
		if got := after(t, b, wire.Draft{Text: "Rest.", Title: given}).Current.Title; got != want {
			t.Errorf("given %q: %q", given, got)
		}
	}
	if field := refusedField(wire.Draft{Text: "Rest.", Title: "…"}, b); field != "title" {
		t.Errorf("a title with no words was refused for %q", field)
	}
}

func TestANewTopicCannotTakeAnothersName(t *testing.T) {
	b := empty
	b.Others, b.Titles = []string{"dvt", "wound_care"}, map[string]string{"dvt": "Blood clots"}
	for topic, title := range map[string]string{"blood_clots": "", "clots": "Blood-clots", "dressing": "Wound care"} {
		if b.Topic = topic; refusedField(wire.Draft{Text: "Rest.", Title: title}, b) != "topic" {
			t.Errorf("%s, titled %q, was accepted", topic, title)
		}
	}
}
