package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var (
	kitchen = Device{ID: "kitchen", For: wire.ForPatient}
	bedroom = Device{ID: "bedroom", For: wire.ForPatient}
	carer   = Device{ID: "carer", For: wire.ForCarer}
	house   = Household{kitchen, bedroom, carer}
)

func told(run string, n int, hash record.Hash) wire.Telling {
	return wire.Telling{Run: run, N: n, Told: wire.Told{Hash: hash, State: record.Active}, Evidence: wire.EvidencePlayed}
}

// report holds open, and has known settled too.
func report(from Device, open []wire.Telling, settled ...wire.Telling) Report {
	var seen telling.Seen
	for _, t := range slices.Concat(open, settled) {
		seen = seen.Touch(t.Run, t.N)
	}
	receipt := wire.Receipt{Listener: telling.DefaultListener, Ledger: &wire.Ledger{Open: open, Seen: seen}}
	return Report{Receipt: receipt, From: from, Stored: func(wire.Told) bool { return true }}
}

func held(r Record) string {
	var all []string
	for _, t := range r.Open {
		all = append(all, string(t.Hash)+"@"+t.Device)
	}
	slices.Sort(all)
	return fmt.Sprint(all)
}

func TestDeliveredMeansToldInWhateverOrderReportsArrive(t *testing.T) {
	a, again, b := told("k", 1, "A"), told("k", 2, "A"), told("b", 1, "B")
	reports := []Report{
		report(kitchen, []wire.Telling{a}),
		report(bedroom, []wire.Telling{b}, a), // took the first back, and never knew of the repeat
		report(kitchen, []wire.Telling{again}, a),
		report(kitchen, nil), // wiped
		report(carer, nil),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var r Record
		for _, i := range slices.Concat(random.Perm(len(reports)), random.Perm(len(reports))[:2]) {
			r.Take(house, reports[i])
		}
		if got := held(r); got != "[A@kitchen B@bedroom]" || r.index("k", 2) < 0 {
			t.Fatalf("holds %s", got)
		}
	}
}

func TestNeedToKnowACarersDeviceNeitherSeesNorSettlesThePatients(t *testing.T) {
	var r Record
	a := told("k", 1, "A")
	r.Take(house, report(kitchen, []wire.Telling{a}))
	r.AddCall(Settlement{Told: wire.Told{Hash: "B"}})
	forged := told("x", 1, "C")
	forged.Device = kitchen.ID
	r.Take(house, report(carer, []wire.Telling{forged}, a, r.Open[1].Telling))
	if got := held(r); got != "[A@kitchen B@]" {
		t.Errorf("holds %s", got)
	}
	if sent := r.For(house, carer, func(wire.Told) (record.Claims, bool) { return record.Claims{}, true }); len(sent) != 0 {
		t.Errorf("the carer is sent %+v", sent)
	}
}

func TestNeverBackwardsThroughWordsThatTheRelayHasLost(t *testing.T) {
	var r Record
	r.Take(house, report(kitchen, []wire.Telling{told("k", 1, "A"), told("k", 2, "lost"), told("j", 1, "A")}))
	sent := r.For(house, bedroom, func(t wire.Told) (record.Claims, bool) { return record.Claims{Text: "Rest."}, t.Hash == "A" })
	if l := sent[0]; len(l.Open) != 1 || l.Open[0].Run != "j" || len(l.Seen) != 1 || l.Words["A"] != "Rest." {
		t.Errorf("the bedroom is sent %+v", l)
	}
}

func TestDeliveredMeansToldPastTheLimitOfTheRecord(t *testing.T) {
	var r Record
	for i := range MaxOpen + 50 {
		r.Take(house, report(kitchen, []wire.Telling{told(fmt.Sprint(i), 1, "A")}))
	}
	if len(r.Open) != MaxOpen || !r.Incomplete {
		t.Errorf("%d tellings, incomplete: %t", len(r.Open), r.Incomplete)
	}
}

func TestSettledRunsDoNotPileUp(t *testing.T) {
	var r Record
	last := told("first", 1, "A")
	for i := range 1000 {
		next := told(fmt.Sprint(i), 1, "A")
		r.Take(house, report(kitchen, []wire.Telling{next}, last))
		last = next
	}
	if len(r.Open) != 1 || len(r.Seen) > maxMarks+1 || len(r.Sources) != len(r.Seen) {
		t.Errorf("%d tellings, %d marks, %d sources", len(r.Open), len(r.Seen), len(r.Sources))
	}
}
