package speech

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // Windows has no zone files

	"github.com/unsay/unsay/shared/record"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	// Defaults only: -rapid.seed and -rapid.checks on the command line still win.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want := strings.Split(readFile(t, path), "\n")
	lines := strings.Split(got, "\n")
	for i := range min(len(lines), len(want)) {
		if lines[i] != want[i] {
			t.Fatalf("%s:%d (refresh with -update)\n got %s\nwant %s", path, i+1, lines[i], want[i])
		}
	}
	if len(lines) != len(want) {
		t.Fatalf("%s has %d lines, got %d (refresh with -update)", path, len(want), len(lines))
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n") // as Git may check it out on Windows
}

const (
	partialText = "Partial weight-bearing on the operated leg."
	fullText    = "Full weight-bearing as tolerated."
)

var noon = time.Date(2026, 9, 26, 12, 0, 0, 0, time.UTC)

func active(text string) Words    { return Words{text, record.Active} }
func ended(text string) Words     { return Words{text, record.Ended} }
func withdrawn(text string) Words { return Words{text, record.Withdrawn} }

// correction has told given a few seconds ago, as the last thing said.
func correction(current Words, told ...Words) Correction {
	c := Correction{
		Topic: "weight_bearing", Last: true, Current: current, Author: "Your physio",
		ChangedAt: noon, EndsAt: noon.Add(-12*time.Hour - time.Second), Now: noon,
	}
	for i, w := range told {
		c.Told = append(c.Told, Told{Words: w, At: noon.Add(time.Duration(i-len(told)) * time.Second)})
	}
	return c
}

func TestWhatIsSaid(t *testing.T) {
	var out strings.Builder
	say := func(name string, c Correction, edits ...func(*Correction)) {
		for _, edit := range edits {
			edit(&c)
		}
		out.WriteString("# " + name + "\n" + c.Retraction() + "\n\n")
	}
	toldAgo := func(ago ...time.Duration) func(*Correction) {
		return func(c *Correction) {
			for i, d := range ago {
				c.Told[i].At = noon.Add(-d)
			}
		}
	}
	changedAgo := func(d time.Duration) func(*Correction) {
		return func(c *Correction) { c.ChangedAt = noon.Add(-d) }
	}
	by := func(author string) func(*Correction) { return func(c *Correction) { c.Author = author } }
	about := func(topic string) func(*Correction) { return func(c *Correction) { c.Topic = topic } }
	notLast := func(c *Correction) { c.Last = false }
	diverged := func(c *Correction) { c.Diverged = true }
	withheld := func(c *Correction) { c.Withheld = true }
	a, b, none := active(partialText), active(fullText), active("Non-weight-bearing on the right leg.")
	note, long := withdrawn("Stay in bed until we call."), strings.Repeat("Slide your heel up the bed. ", 11)

	say("changed mid-answer", correction(b, a))
	say("after a prohibition", correction(a, none))
	say("another topic was spoken since", correction(b, a), notLast)
	say("told yesterday", correction(b, a), toldAgo(day), changedAgo(3*time.Hour), by("Sam Okafor"))
	say("told weeks ago", correction(b, a), toldAgo(30*day), changedAgo(2*day), by("your physio"))
	say("times from a clock that was ahead", correction(b, a), toldAgo(-time.Hour), changedAgo(-time.Hour), by(""))
	say("no final stops", correction(active("Take 5 mg at night"), active("Take 2.5 mg at night")), about("warfarin"))
	say("a definition", correction(active("Avoid hip flexion past 90 degrees"), active("Can you sit on a low chair? Yes!")))
	say("two wordings, the second just now", correction(none, a, b), toldAgo(day))
	say("two wordings on different days", correction(none, a, b), toldAgo(3*day, day))
	say("two wordings on one day", correction(none, a, b), toldAgo(day+time.Hour, day))
	say("one wording twice", correction(b, a, a), toldAgo(3*day, day))
	say("a retraction that was interrupted", correction(b, a, b), toldAgo(5*time.Minute))
	say("changed back during the retraction", correction(a, a, b))
	say("long old words", correction(active("Rest today."), active(long)), about("daily-exercises"))
	say("withdrawn", correction(withdrawn(""), a))
	say("withdrawn with a note", correction(note, none), toldAgo(day), changedAgo(10*time.Minute))
	say("a note added", correction(note, withdrawn("")))
	say("a note changed", correction(withdrawn("Ring the ward"), note))
	say("a note removed", correction(withdrawn(""), note))
	say("a long note changed", correction(note, withdrawn(long)))
	say("a note changed during the retraction", correction(withdrawn("Ring the ward."), a, note))
	say("reinstated", correction(a, withdrawn("")), toldAgo(day))
	say("reinstated after a note", correction(b, note))
	say("ended", correction(ended(partialText), a), toldAgo(2*day), changedAgo(9*day))
	say("changed and already ended", correction(ended(fullText), a), toldAgo(9*day), changedAgo(4*day))
	say("two wordings, then ended", correction(ended(fullText), a, b), toldAgo(9*day, 4*day))
	say("extended", correction(a, ended(partialText)), changedAgo(9*day))
	say("extended by a newer revision", correction(a, ended(partialText)))
	say("ended, then replaced", correction(b, ended(partialText)))
	say("ended, then withdrawn", correction(withdrawn(""), ended(partialText)))
	say("ended, then replaced and ended again", correction(ended(fullText), ended(partialText)), toldAgo(9*day), changedAgo(4*day))
	say("withdrawn, then reinstated and ended", correction(ended(partialText), note), toldAgo(9*day), changedAgo(4*day))
	say("diverged", correction(a, a), diverged)
	say("diverged, and changed before that", correction(b, a), diverged)
	say("diverged, and withdrawn before that", correction(withdrawn(""), a), diverged)
	say("withheld", correction(b, a), withheld)
	say("withheld note", correction(note, a), withheld)
	say("withheld reinstatement", correction(a, note), withheld)

	for _, w := range []Words{b, active("FWB left leg"), active("Take 2.5 mg"), active("Lie supine for isometric quadriceps work"), ended(partialText), withdrawn(""), note} {
		out.WriteString("# asked, when " + string(w.State) + "\n" + Answer("weight_bearing", w, noon.Add(-day), noon, nil) + "\n\n")
	}
	golden(t, "spoken.golden", out.String())
}
