package store_test

import (
	"strings"
	"testing"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// tellings returns the key of the patient's records, and the field of the only one.
func tellings(w *world) (key, field string) {
	for key, command := range w.Dump() {
		if strings.HasSuffix(key, ":tellings") {
			return key, command[1]
		}
	}
	w.T.Fatal("no record is stored")
	return "", ""
}

func recordOf(w *world, topic string) ledger.Record {
	reports, err := w.Store.Reports(w.T.Context(), patient)
	must(w.T, err)
	return reports.Ledger(topic)
}

func TestDeliveredMeansToldThoughTheRecordIsDamaged(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device, head := w.Device(false), w.Publish("weight", "No weight.")
		played := receipt(head, 1, wire.Played)
		report(w, device, played)
		key, field := tellings(w)
		w.Do("HSET", key, field, "damaged")
		report(w, device, played)
		if r := recordOf(w, "weight"); !r.Incomplete || len(r.Open) != 1 {
			t.Fatalf("mended as %+v", r)
		}
		must(t, w.Store.PutCall(t.Context(), w.Author.ID, head.Revision, ledger.Call{}, ledger.Settlement{Complete: true}))
		if recordOf(w, "weight").Incomplete {
			t.Error("a call did not answer for it")
		}
	})
}

// The first release stored receipts and calls, and no record.
func TestDeliveredMeansToldInAStoreFromTheFirstRelease(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		gone, device := w.Device(false), w.Device(false)
		first := w.Publish("weight", "No weight.")
		report(w, gone, receipt(first, 1, wire.Played))
		_, err := w.Store.Revoke(t.Context(), w.Admin.ID, gone.Member)
		must(t, err)
		second := w.Publish("weight", "Some weight.")
		must(t, w.Store.PutCall(t.Context(), w.Author.ID, second.Revision, ledger.Call{Handled: wire.Handled{By: "Your physio"}}, ledger.Settlement{}))
		key, _ := tellings(w)
		w.Do("DEL", key)

		if open := recordOf(w, "weight").Open; len(open) != 1 || open[0].Hash != first.Hash {
			t.Errorf("before any report, it holds %+v", open)
		}
		report(w, device, receipt(w.Publish("weight", "No weight."), 1, wire.NotTold))
		held := map[record.Hash]bool{}
		for _, told := range recordOf(w, "weight").Open {
			held[told.Hash] = told.Call
		}
		if call, ok := held[first.Hash]; len(held) != 2 || !ok || call || !held[second.Hash] {
			t.Errorf("it holds %v", held)
		}
	})
}
