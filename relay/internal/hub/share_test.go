package hub

import (
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/relay/internal/share"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

func (d *device) report(id uint64, receipts ...wire.Receipt) {
	must(d.t, d.WriteJSON(wire.Frame{Type: wire.FrameReceipts, ID: id, Receipts: receipts}))
}

func isAck(f wire.Frame) bool { return f.Type == wire.FrameAck }

func TestAStreamThatMissedAPingGivesWayAtTheLimit(t *testing.T) {
	w := storetest.Embedded(t)
	n, who := start(t, w, never), w.Device(false)
	first := n.connect(who)
	for range MaxStreams - 1 {
		n.connect(who)
	}
	n.mu.RLock()
	for _, streams := range n.streams {
		streams[0].heard.Store(int64(-100 * time.Hour))
	}
	n.mu.RUnlock()
	last := n.connect(who)
	first.closesWith(websocket.CloseTryAgainLater)
	w.Publish("weight", "None.")
	last.has("None.")
}

func TestReceiptsPastTheShareWaitAndHoldUpNoCorrection(t *testing.T) {
	w := storetest.Embedded(t)
	head := w.Publish("weight", "None.")
	n, who := start(t, w, never), w.Device(false)
	n.receipts = share.NewPool(share.Terms{Rate: 1 << 20, Burst: 1 << 20, Lanes: 1})
	d := n.connect(who)
	turn, err := n.receipts.Begin(t.Context(), who.ID)
	must(t, err)
	d.report(1, storetest.Receipt(head, 1, wire.Played))
	must(t, d.WriteJSON(wire.Frame{Type: wire.FrameSync, ID: 2, Changes: wire.Changes{Cursor: d.cursor}}))
	if f := d.until(func(f wire.Frame) bool { return f.ID != 0 }); isAck(f) {
		t.Fatal("the receipt did not wait")
	}
	w.Publish("weight", "Some.")
	d.has("None. Some.")
	turn.End()
	d.until(isAck)
}

func TestDeliveredMeansToldWhenAReportCrossesTheLossOfItsTopic(t *testing.T) {
	w := storetest.Embedded(t)
	n, who := start(t, w, never), w.Device(false)
	backup, d := w.Dump(), n.connect(who)
	lost := w.Publish("weight", "None.")
	d.has("None.")
	w.Restore(backup)
	n.sweepNow()
	d.has("")
	d.report(1, storetest.Receipt(lost, 1, wire.Played))
	d.until(isAck)
	reports, err := w.Store.Reports(t.Context(), storetest.Patient)
	if must(t, err); len(reports.Ledger("weight").Open) != 1 {
		t.Errorf("the record is %+v", reports.Ledger("weight"))
	}
}
