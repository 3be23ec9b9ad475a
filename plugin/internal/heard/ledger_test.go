package heard

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/plugin/internal/home"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/plugin/internal/statelog"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var noon = time.Date(2026, 9, 25, 12, 0, 0, 0, time.UTC)

// scene plays a script against one topic. A capital letter publishes those
// words; s serves; f, i and n report the latest serving finished, interrupted or
// not started; w assumes it finished; and c cancels the first that was assumed.
type scene struct {
	Listener
	receipts *Receipts
	topic    replica.Topic
}

func play(t testing.TB, script string) *scene {
	log := statelog.New(home.Home(t.TempDir()), slog.New(slog.DiscardHandler), nil)
	ledger := NewLedger(log)
	s := &scene{Listener: ledger.Listener("default"), receipts: NewReceipts(ledger), topic: replica.Topic{ID: "walk"}}
	var id, assumed string
	var displaced Displaced
	err := log.Do(func() {
		ledger.Enter(s.Name)
		for i, step := range script {
			switch step {
			case 's':
				id, _ = s.Serve([]replica.Topic{s.topic}, false, noon)
			case 'f', 'i', 'n':
				s.Report(id, map[rune]Outcome{'f': Finished, 'i': Interrupted, 'n': NotStarted}[step], true)
			case 'w':
				if removed, _ := s.Report(id, Finished, false); len(removed.topics) > 0 && len(removed.topics[0].servings) > 0 && assumed == "" {
					assumed, displaced = id, removed
				}
			case 'c':
				_ = s.Reopen(assumed, displaced)
			default:
				head := &s.topic.Head
				head.Audience, head.Text, head.Version, head.Hash = record.User, string(step), head.Version+1, record.HashOf(script[:i+1])
			}
			s.receipts.Refresh([]replica.Topic{s.topic}, noon)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *scene) all() []wire.Receipt {
	return s.receipts.All(func(string) replica.Topic { return s.topic })
}

func (s *scene) wrong() (texts string) {
	for _, serving := range s.servings("walk") {
		if serving.outdated(s.topic) && !strings.Contains(texts, serving.Text) {
			texts += serving.Text
		}
	}
	return texts
}

func TestWhatIsOwedAndWhatTheClinicianSees(t *testing.T) {
	for _, c := range []struct {
		script, wrong string
		state         wire.ReceiptState
	}{
		{"AB", "", wire.NotTold},
		{"Asw", "", wire.Given},
		{"Asf", "", wire.Played},
		{"Asfsi", "", wire.Played},
		{"Asi", "", wire.Interrupted},
		{"AsiA", "", wire.Interrupted},
		{"AsnB", "", wire.NotTold},
		{"AsB", "A", wire.Received},
		{"AsinB", "A", wire.Received},
		{"AsfnB", "A", wire.Received},
		{"AsfA", "", wire.NotNeeded},
		{"AsfBA", "", wire.NotNeeded},
		{"AsfBC", "A", wire.Received},
		{"AsfBs", "A", wire.Interrupted},
		{"AsfBsn", "A", wire.Received},
		{"AsfBsi", "A", wire.Interrupted},
		{"AsfBsiC", "AB", wire.Received},
		{"AsfBsiA", "B", wire.Received},
		{"AsfBsisf", "", wire.Played},
		{"AswBswc", "A", wire.Interrupted},
		{"AswBswswc", "A", wire.Given},
		{"A" + strings.Repeat("s", 50) + "nB", "A", wire.Received},
	} {
		s := play(t, c.script)
		receipt := s.all()[0]
		if owed := c.wrong != ""; s.wrong() != c.wrong || s.Owed(s.topic) != owed || receipt.State != c.state || receipt.Owed != owed {
			t.Errorf("%s: wrong %q, receipt %s (owed %t); want %q, %s", c.script, s.wrong(), receipt.State, receipt.Owed, c.wrong, c.state)
		}
		if n := len(s.servings("walk")); n > maxAlike {
			t.Errorf("%s: %d servings", c.script, n)
		}
	}
}

func TestPastReceiptsWaitForTheirAcknowledgement(t *testing.T) {
	s := play(t, "AsfBC")
	all := s.all()
	states := map[record.Version]wire.ReceiptState{}
	for _, r := range all {
		states[r.Version] = r.State
		if r.Version < 3 && r.Seq >= all[0].Seq {
			t.Errorf("version %d outranks the present receipt", r.Version)
		}
	}
	if states[1] != wire.Played || states[2] != wire.Superseded || states[3] != wire.Received {
		t.Errorf("got %v", states)
	}
	if s.receipts.Acknowledge(all); len(s.all()) != 1 {
		t.Errorf("left %+v", s.all())
	}
}

// Words that were served stay owed unless that reply never started or a later one finished.
func FuzzLedgerForgetsNothingPossiblyHeard(f *testing.F) {
	f.Add([]byte{3, 4, 1, 3, 5, 2, 3, 6})
	f.Fuzz(func(t *testing.T, steps []byte) {
		script, current, heard, pending := "A", "A", "", ""
		for _, b := range steps[:min(len(steps), 24)] {
			step := string("ABCsfin"[b%7])
			script += step
			switch {
			case step == "s":
				heard, pending = heard+pending, current
			case step == "f" && pending != "":
				heard, pending = pending, ""
			case step == "i" && pending != "":
				script += "s" // leave it interrupted for good
				heard, pending = heard+pending, current
			case step == "n":
				pending = ""
			case step < "a":
				current = step
			}
		}
		got := play(t, script).wrong()
		for _, words := range []string{"A", "B", "C"} {
			if want := words != current && strings.Contains(heard+pending, words); want && !strings.Contains(got, words) {
				t.Fatalf("%s: %s was forgotten", script, words)
			}
		}
	})
}
