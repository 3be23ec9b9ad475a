package hub

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// disputedHome has a connected device whose housemate has diverged, so that every check reads its ledgers.
type disputedHome struct {
	*storetest.World
	node   *node
	device *device
	call   func()
}

func newDisputedHome(t *testing.T) disputedHome {
	w := storetest.Embedded(t)
	head, kitchen, bedroom := w.Publish("weight", "None."), w.Device(false), w.Device(false)
	backup, lost := w.Dump(), w.Publish("stairs", "No stairs.")
	w.Restore(backup)
	must(t, w.Store.PutReceipts(t.Context(), w.Store.Feed(kitchen.Member, storetest.Patient), []wire.Receipt{storetest.Receipt(lost, 1, wire.Diverged)}))
	n := start(t, w, never)
	wire.Profile{Features: wire.FeaturesOf(wire.FeatureTellings)}.AddTo(n.header)
	d := n.dial(bedroom, "")
	d.until(func(f wire.Frame) bool { return slices.Contains(f.Disputed, "stairs") })
	return disputedHome{w, n, d, func() {
		told := wire.Told{Version: head.Version, Hash: head.Hash, State: record.Active, At: time.Now()}
		if err := w.Store.PutCall(t.Context(), w.Author.ID, head.Revision, ledger.Call{Version: head.Version}, ledger.Settlement{Told: told}); err != nil {
			t.Error(err)
		}
	}}
}

// beforeReading runs do once, ahead of the next read of a key with this ending.
func (h disputedHome) beforeReading(ending string, do func() error) (done chan struct{}) {
	var begun atomic.Bool
	done = make(chan struct{})
	h.Backend.BeforeRead.Store(new(func(key string) error {
		if !strings.HasSuffix(key, ending) || begun.Swap(true) {
			return nil
		}
		defer close(done)
		return do()
	}))
	return done
}

// check sends news that holds no revision, so the stream must look for itself.
func (h disputedHome) check() {
	h.node.deliver(store.News{Subject: h.Store.Feed(h.Author.Member, storetest.Patient).Subject()})
}

// learnsOfTheCall requires it by the answer to the device's next sync.
func (h disputedHome) learnsOfTheCall() {
	h.T.Helper()
	learnt := false
	must(h.T, h.device.WriteJSON(wire.Frame{Type: wire.FrameSync, ID: 7, Changes: wire.Changes{Cursor: h.device.cursor}}))
	h.device.until(func(f wire.Frame) bool {
		learnt = learnt || slices.ContainsFunc(f.Ledgers, func(l wire.Ledger) bool { return len(l.Open) == 1 && l.Open[0].Call })
		return f.ID == 7
	})
	if !learnt {
		h.T.Error("the device was never sent the call")
	}
}

func TestNeverMissedWhenATellingIsStoredDuringACheck(t *testing.T) {
	h := newDisputedHome(t)
	called := h.beforeReading(":tellings", func() error { h.call(); return nil })
	h.check()
	<-called
	h.learnsOfTheCall()
}

func TestNeverMissedWhenACheckFailsHalfWay(t *testing.T) {
	h := newDisputedHome(t)
	failed := h.beforeReading(":diverged", func() error { return errors.New("the store is cut off") })
	h.call()
	h.check()
	<-failed
	h.learnsOfTheCall()
}
