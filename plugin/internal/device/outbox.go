package device

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	// Receipts wait a moment, so that they never stand between a revision and its retraction.
	receiptDelay    = 25 * time.Millisecond
	receiptInterval = 200 * time.Millisecond
	ackLimit        = 15 * time.Second
	// lastReceipts is how long a plugin that is closing waits for their ack. Any
	// that miss it go out at the next start.
	lastReceipts = 150 * time.Millisecond
	// A failover can lose receipts without closing the link, so all are sent again now and then.
	resendEvery = 5 * time.Minute
)

// outbox tracks which receipts the relay has stored during one connection.
type outbox struct {
	due      <-chan time.Time
	stored   map[record.Hash]bool // by the hash of their JSON, since a ledger can change under one Seq
	since    time.Time            // when stored was last emptied
	id       uint64
	inFlight []wire.Receipt
	sentAt   time.Time
	rival    string // the last other instance of this home that the relay named
}

func (o *outbox) schedule() {
	if o.due == nil {
		o.due = time.After(max(receiptDelay, receiptInterval-time.Since(o.sentAt)))
	}
}

func (o *outbox) resend() { o.stored, o.since = map[record.Hash]bool{}, time.Now() }

func (c *connection) sendReceipts() error {
	o := &c.outbox
	o.due = nil
	if len(o.inFlight) > 0 && time.Since(o.sentAt) > ackLimit {
		return errors.New("the relay is not storing receipts")
	}
	// Until the first sync is in, the replica may be days behind the relay.
	if len(o.inFlight) > 0 || c.answered == 0 {
		return nil
	}
	if time.Since(o.since) > resendEvery {
		o.resend()
	}
	err := c.View(func(v View) {
		if v.Plan.Sync().Suspect {
			return
		}
		c.receipts.Refresh(v.Plan.Topics(), v.Now)
		if o.inFlight = o.unstored(c.receipts.All(v.Plan.Topic)); len(o.inFlight) > 0 {
			_ = c.state.Sync() // on a full disk they are still true, and the clinician needs them more
		}
	})
	if err != nil || len(o.inFlight) == 0 {
		return err
	}
	o.id, o.sentAt = o.id+1, time.Now()
	return c.stream.Write(wire.Frame{Type: wire.FrameReceipts, ID: o.id, Receipts: o.inFlight, Instance: c.instance, Rival: o.rival})
}

// unstored returns as many of the receipts that the relay lacks as fit in a frame.
func (o *outbox) unstored(all []wire.Receipt) (batch []wire.Receipt) {
	room := wire.MaxRequestBytes - 1024
	for _, receipt := range all {
		data := encode(receipt)
		if o.stored[record.HashOf(data)] {
			continue
		}
		if room -= len(data) + 1; room < 0 && len(batch) > 0 {
			break
		}
		batch = append(batch, receipt)
	}
	return batch
}

func encode(receipt wire.Receipt) string {
	data, _ := json.Marshal(receipt)
	return string(data)
}

func (c *connection) acknowledge(id uint64) error {
	o := &c.outbox
	if id != o.id {
		return nil
	}
	stored := o.inFlight
	o.inFlight = nil
	for _, receipt := range stored {
		o.stored[record.HashOf(encode(receipt))] = true
	}
	o.schedule()
	return c.View(func(View) { c.receipts.Acknowledge(stored) })
}
