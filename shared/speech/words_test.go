package speech

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

var sameWordsCases = []struct {
	a, b string
	same bool
}{
	{"Rest the leg.", "rest the LEG", true},
	{"Rest  the\n\tleg", "Rest the\u00a0leg", true},
	{" Rest.\n", "Rest", true},
	{"Don’t say “yes”", `Don't say "yes"`, true},
	{"1–2 tablets", "1-2 tablets", true},
	{"1—2", "1\u22122", true},
	{"Caf\u00e9", "CAFE\u0301", true},
	{"ΟΔΟΣ", "οδος", true},
	{"Take 1.", "Take 1", true},
	{"", "", true},
	{"Para\u00adcetamol 500\u200b mg.\u200b", "\ufeffParacetamol 500 mg", true},
	{"Rest \u200b now", "Rest now", true},
	{"1-2", "12", false},
	{"1 2", "12", false},
	{"1-2", "1 2", false},
	{"1 - 2", "1-2", false},
	{"1--2", "1-2", false},
	{"2.5 mg", "25 mg", false},
	{"2.5 mg", "2,5 mg", false},
	{".5 mg", "5 mg", false},
	{"1. Rest", "1 Rest", false},
	{"Rest...", "Rest", false},
	{"Rest?", "Rest.", false},
	{"No, walk", "No walk", false},
	{"10²", "102", false},
	{"½", "1⁄2", false},
	{"５", "5", false},
	{"café", "cafe", false},
	{"1\u200b2", "12", false},
	{"Rest", "Rest now", false},
	{"Rest", "", false},
}

func TestSameWordsIgnoresOnlyWhatCannotBeHeard(t *testing.T) {
	for _, tc := range sameWordsCases {
		if SameWords(tc.a, tc.b) != tc.same || SameWords(tc.b, tc.a) != tc.same {
			t.Errorf("SameWords(%q, %q) should be %v both ways", tc.a, tc.b, tc.same)
		}
	}
}

func TestTheSameWordsInAnotherStateDiffer(t *testing.T) {
	if active("Rest").Same(ended("Rest")) || active("Rest").Same(withdrawn("Rest")) || !ended("Rest").Same(ended("rest.")) {
		t.Error("Same must compare the state, and then the words")
	}
}

func TestEveryLetterIsTheSameInEitherCase(t *testing.T) {
	for r := range unicode.MaxRune {
		if other := unicode.SimpleFold(r); other != r && !SameWords(string(r), string(other)) {
			t.Errorf("%U and %U differ", r, other)
		}
	}
}

func TestSameIsAnEquivalence(t *testing.T) {
	// Each text spells the same pieces in its own way, so that most triples are related.
	pieces := [][]string{{"a", "A"}, {"é", "E\u0301"}, {"ss", "ß"}, {"-", "–", ""}, {" ", "\n ", "\u00a0"}, {".", "..", ""}, {"'", "’"}, {"1"}}
	rapid.Check(t, func(t *rapid.T) {
		var w [3]Words
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5).Draw(t, "pieces") {
			for i := range w {
				w[i].Text += rapid.SampledFrom(piece).Draw(t, "spelling")
			}
		}
		a, b, c := w[0], w[1], w[2]
		if !a.Same(a) || a.Same(b) != b.Same(a) || a.Same(b) && b.Same(c) && !a.Same(c) {
			t.Fatalf("not an equivalence on %q", w)
		}
	})
}

func FuzzSameWords(f *testing.F) {
	for _, tc := range sameWordsCases {
		f.Add(tc.a, tc.b)
	}
	digits := func(s string) []string {
		return strings.FieldsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		same := SameWords(a, b)
		if same != SameWords(b, a) {
			t.Error("not symmetric")
		}
		if same && strings.Join(digits(a), " ") != strings.Join(digits(b), " ") {
			t.Error("the same words hold different numbers")
		}
		if SameWords(a, a+"1") {
			t.Error("a digit was ignored")
		}
		// Normalisation breaks up runs of over 30 marks, which no language has.
		if d := norm.NFD.String(a); utf8.ValidString(a) && !strings.Contains(d, norm.GraphemeJoiner) && !SameWords(a, d) {
			t.Error("composition matters")
		}
	})
}

func BenchmarkSameWords(b *testing.B) {
	for name, other := range map[string]string{
		"identical": strings.Clone(partialText), "different": fullText, "recased": strings.ToUpper(partialText), "unicode": "Partial weight–bearing on the operated leg",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				SameWords(partialText, other)
			}
		})
	}
}
