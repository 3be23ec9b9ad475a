package speech

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode"
)

// heard returns espeak-ng's phonemes for each text, with "|" at the end of each clause.
func heard(t *testing.T, texts ...string) []string {
	t.Helper()
	engine, err := exec.LookPath("espeak-ng")
	if err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("CI must install espeak-ng")
		}
		t.Skip("espeak-ng is not installed")
	}
	cmd := exec.CommandContext(t.Context(), engine, "-q", "-x", "-v", "en", "-s", "450") // it reads a line at a time
	cmd.Stdin = strings.NewReader(strings.Join(texts, "\nzoo\n") + "\n")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	// Stress and short pauses depend on the place in the sentence.
	plain := strings.NewReplacer("'", "", ",", "", "_", "", ":", "", "!", "", " ", "", "|", "", "\r", "", "\n", "|").Replace(string(out))
	all := strings.Split(plain, "|zu|")
	if len(all) != len(texts) {
		t.Fatalf("%d texts gave %d readings", len(texts), len(all))
	}
	for i := range all {
		all[i] = strings.Trim(all[i], "|")
	}
	return all
}

func TestHeardAsWrittenByARealEngine(t *testing.T) {
	for text, want := range map[string]string{
		"Take 5 mg":                       "Take five milligrams",
		"1 – 2 tablets every 4 – 6 hours": "one to two tablets every four to six hours",
		"Call 999":                        "Call nine nine nine",
		"50 \uf06dg":                      "fifty micrograms",
		"2·5 mg":                          "two point five milligrams",
		"Take २ tabs on Wed":              "Take two tablets on Wednesday",
		"- ibuprofen: no\n- paracetamol":  "Ibuprofen: no. Paracetamol",
		"Do not:\n- drive\n- lift <5 kg":  "Do not drive. Do not lift less than five kilograms",
	} {
		got := heard(t, Spoken(text), want, strings.ReplaceAll(text, "\n", " "))
		if got[0] != got[1] || got[2] == got[1] {
			t.Errorf("%q is heard as %s, and without its spoken form as %s; want %s", text, got[0], got[2], got[1])
		}
	}
}

// Letters of any script pass, though an English voice can read few. The walk takes
// those of the main Latin blocks and all else, between words and between digits.
func TestHeardAsWrittenForEveryCharacterThatPasses(t *testing.T) {
	// Written apart from the check's own lists. Between digits, only a space may be silent.
	const pausesAndBullets = `.,;:!?'"()[]{}*_|-` + "`´ʼ‘’‚“”„«»‹›…‐‑‒–—―−¡¿·。、，；：！？（）「」『』،؛؟।॥•◦▪▫■●○‣⁃∙®™"
	var texts []string
	var runes []rune
	for r := range rune(unicode.MaxRune + 1) {
		if unicode.IsLetter(r) && r > 0x17F || unicode.IsSpace(r) || unicode.Is(unicode.Cs, r) {
			continue
		}
		if !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf) && r%97 != 0 && r > 0xFFFF { // unassigned or private: a sample
			continue
		}
		unseen := unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if text := "take " + string(r) + " now"; !blocks(Check(text)) && !unseen && !strings.ContainsRune(pausesAndBullets, r) {
			texts, runes = append(texts, Spoken(text)), append(runes, r)
		}
		if text := "take 2" + string(r) + "5 mg now"; !blocks(Check(text)) && !unicode.IsLetter(r) && !strings.ContainsRune("()[]{}（）「」『』", r) {
			texts, runes = append(texts, Spoken(text)), append(runes, r)
		}
	}
	got := heard(t, append(texts, "take now", "take 2 5 milligrams now")...)
	for i, r := range runes {
		if sound := strings.ReplaceAll(got[i], "|", ""); sound == got[len(runes)] || sound == got[len(runes)+1] {
			t.Errorf("%U passes, and is silent in %q", r, texts[i])
		}
	}
	t.Logf("%d readings", len(runes))
}
