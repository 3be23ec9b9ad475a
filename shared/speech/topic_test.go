package speech

import "testing"

func TestTopicsMatchByOneRule(t *testing.T) {
	for _, tc := range []struct {
		a, b          string
		same, similar bool
	}{
		{"weight-bearing", "weight_bearing", true, true},
		{"Weightbearing", "weight bearing", true, true},
		{"Crohn’s", "crohns", true, true},
		{"Pain & swelling", "pain_and_swelling", true, true},
		{"Ménière's", "menieres", true, true},
		{"wound", "wound_care", false, true},
		{"care of wound", "Wound care", false, true},
		{"exercise", "exercises", false, true},
		{"walk", "walking", false, true},
		{"warfarin", "warfrain", false, true},
		{"ibuprofen", "ibuprofin", false, true},
		{"left_leg", "right_leg", false, false},
		{"wound_care", "skin_care", false, false},
		{"week_1", "week_2", false, false},
		{"Warfarin 2.5", "warfarin_25", false, true},
		{"topic10", "topic11", false, false},
		{"vitamin_c", "vitamin_d", false, false},
		{"K-", "K+", false, false},
		{"Rh− blood", "Rh+ blood", false, false},
		{"K+", "k-", false, false},
		{"Rh- blood", "rh-_blood", true, true},
		{"K+", "k", false, true},
		{"INR <2", "INR >2", false, false},
		{"Brace -10", "Brace 10", false, true},
		{"Dose 1/2", "Dose 1.2", false, true},
		{"Pain + swelling", "pain_and_swelling", true, true},
		{"Pre- and post-op", "pre_and_post_op", true, true},
		{"?", "!", false, false},
	} {
		if SameTopic(tc.a, tc.b) != tc.same || SimilarTopic(tc.a, tc.b) != tc.similar || SimilarTopic(tc.b, tc.a) != tc.similar {
			t.Errorf("%q and %q: want same %v, similar %v", tc.a, tc.b, tc.same, tc.similar)
		}
	}
}

func TestASignInANameIsHeard(t *testing.T) {
	for name, want := range map[string]string{Name("k-", ""): "k minus", Name("k", "K–"): "K minus", Name("wound-", ""): "wound"} {
		if got := Spoken(name); got != want {
			t.Errorf("%q is said as %q, want %q", name, got, want)
		}
	}
}
