package store_test

import (
	"fmt"
	"testing"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

func TestEveryOperationWorksOnACluster(t *testing.T) {
	t.Parallel()
	url, _ := redistest.StartCluster(t)
	w, ctx := storetest.Redis(t, url), t.Context()
	device := w.Device(false)
	feeds := []*store.Feed{w.Store.Feed(device.Member, patient)}
	for i := range 12 {
		id := fmt.Sprint("p", i)
		w.AddPatient(id)
		must(t, w.Store.Grant(ctx, w.Admin.ID, w.Author.Member, id))
		feeds = append(feeds, w.Store.Feed(w.Author.Member, id))
	}
	w.Publish("weight", "No weight.")
	head := w.Publish("weight", "Full weight.")
	report(w, device, receipt(head, 1, wire.Diverged))
	must(t, w.Store.PutCall(ctx, w.Author.ID, head.Revision, ledger.Call{Handled: wire.Handled{By: "Your physio"}}, ledger.Settlement{}))
	verifies(w, 2)
	patients := collect(t, func(page string) ([]wire.Patient, string, error) { return w.Store.Patients(ctx, w.Author.Member, page) })
	members := collect(t, func(page string) ([]store.Member, string, error) { return w.Store.Members(ctx, w.Author.Member, page) })
	events := collect(t, func(page string) ([]wire.AuditEvent, string, error) { return w.Store.Trail(ctx, patient, page) })
	got := fmt.Sprint(listed(follow(w, device, "")), len(present(w, device)), len(diverged(w, "weight")), len(patients), len(members), len(events))
	if want := fmt.Sprint("weight1 weight2", 1, 1, 13, 1, 6); got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	for _, sighting := range w.Store.Sweep(ctx, feeds) {
		must(t, sighting.Err)
	}
	must(t, w.Store.ErasePatient(ctx, w.Admin.ID, patient))
	_, err := w.Store.Revoke(ctx, w.Admin.ID, w.Author.Member)
	must(t, err)
	for _, sighting := range w.Store.Sweep(ctx, feeds) {
		wantErr(t, sighting.Err, store.ErrRevoked)
	}
}
