package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/relay/internal/hub"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/relay/internal/share"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestADeviceHasOnlyItsShareOfStreams(t *testing.T) {
	r := start(t)
	dial := func(who storetest.Person) (*client.Stream, error) {
		stream, err := r.as(who).Stream(t.Context(), "")
		if err == nil {
			t.Cleanup(func() { _ = stream.Close() })
			_, err = stream.Read()
		}
		return stream, err
	}
	greedy := r.Device(false)
	first, err := dial(greedy)
	must(t, err)
	for range hub.MaxStreams - 1 {
		must(t, errOf(dial(greedy)))
	}
	if p := refusedWith(t, errOf(dial(greedy)), codeTooManyStreams, ""); !strings.Contains(p.Detail, fmt.Sprint(hub.MaxStreams)) {
		t.Errorf("the refusal does not name the limit: %s", p.Detail)
	}
	must(t, errOf(dial(r.Device(false))))
	r.Publish("weight", "No weight.")
	for frame := (wire.Frame{}); len(frame.Revisions) == 0; {
		frame, err = first.Read()
		must(t, err)
	}
}

func TestAMembersReadsHoldUpNeitherTheirWritesNorAnyoneElse(t *testing.T) {
	r := start(t)
	r.Publish("weight", "No weight.")
	// Every turn that the author may have is taken.
	r.api.shares.reads = share.NewPool(share.Terms{Rate: 1 << 20, Burst: 1 << 20, Lanes: share.MaxTurns})
	for range share.MaxTurns {
		must(t, errOf(r.api.shares.reads.Begin(t.Context(), r.Author.ID)))
	}
	got := r.request(r.Author, "GET /v1/patients/margaret/plan", "")
	if refusedWith(t, got.problem(), wire.CodeRateLimited, ""); got.header.Get("Retry-After") == "" {
		t.Error("the refusal does not say when to try again")
	}
	must(t, errOf(r.post(r.Author, r.Next("weight", "Full weight."))))
	must(t, errOf(r.as(r.Admin).Plan(t.Context(), storetest.Patient)))
}

func TestReceiptsOfManyOldVersionsAreBoundedAndStillCallForAPerson(t *testing.T) {
	r := start(t, func(c *Config) { c.Care.OverdueAfter = 0 })
	device := r.Device(false)
	var receipts []wire.Receipt
	for i := range 256 {
		head := r.Publish("weight", fmt.Sprintf("Walk for %d minutes.", i+2))
		if i%4 == 0 {
			receipts = append(receipts, wire.Receipt{})
		}
		next, last := storetest.Receipt(head, int64(i+1), wire.Interrupted), &receipts[len(receipts)-1]
		next.Listener, next.Owed = fmt.Sprint("l", len(receipts)), true
		next.Told = append(slices.Clip(last.Told), wire.Told{Version: head.Version, Hash: head.Hash, State: record.Active, At: next.At})
		if len(receipts)%2 == 0 {
			run := telling.NewRun()
			next.Ledger = &wire.Ledger{Seen: []wire.Mark{{Run: run, N: len(next.Told)}}}
			for n, told := range next.Told {
				next.Ledger.Open = append(next.Ledger.Open, wire.Telling{Run: run, N: n + 1, Told: told})
			}
		}
		*last = next
	}
	r.Publish("weight", "Rest.")
	must(t, r.Store.PutReceipts(t.Context(), r.Store.Feed(device.Member, storetest.Patient), receipts))

	reports, err := r.Store.Reports(t.Context(), storetest.Patient)
	must(t, err)
	if kept := reports.Ledger("weight"); len(kept.Open) != ledger.MaxVersions || !kept.Incomplete {
		t.Errorf("%d tellings are kept, and incomplete is %v", len(kept.Open), kept.Incomplete)
	}
	items := r.waitingItems()
	if len(items) != 1 || len(items[0].Held) != ledger.MaxVersions || !strings.Contains(items[0].Detail, "incomplete") {
		t.Errorf("the worklist has %+v", items)
	}
}
