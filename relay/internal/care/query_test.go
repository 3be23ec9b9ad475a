package care

import "testing"

func TestASearchForgivesSpellingOutButNotAnotherDose(t *testing.T) {
	for _, tt := range []struct {
		query, text string
		want        bool
	}{
		{"PARACÉTAMOL", "Take paracetamol.", true},
		{"paracetamol", "Parace\u0301ta\u00admol", true},
		{"rivaroxaban 10mg", "Take one 10\u00a0mg\nRivaroxaban tablet.", true},
		{"cocodamol", "Take co-codamol.", true},
		{"co codamol", "Take cocodamol.", true},
		{"statin", "Atorvastatin at night.", true},
		{"crohns", "For your Crohn’s.", true},
		{"1000 mg", "Take 1,000mg.", true},
		{"fuss", "Fuß", true},
		{"华法林", "每天服用华法林一片", true},
		{"b12", "Vitamin B-12.", true},
		{"111", "Ring 111.", true},
		{"5 mg", "Take 25 mg, or 2.5 mg, or 50 mg.", false},
		{"2.5", "Take 2, 5 times.", false},
		{"vitamin d", "Vitamin B daily.", false},
		{"aspirin", "She has pirin.", false},
		{"warfarin night", "Warfarin each morning.", false},
	} {
		if got := termsOf(tt.query).in(termsOf(tt.text)); got != tt.want {
			t.Errorf("%q in %q: %v", tt.query, tt.text, got)
		}
	}
}
