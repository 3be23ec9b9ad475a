package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/wire"
)

// resendEvery is how often a plugin sends all of its receipts again.
const resendEvery = 5 * time.Minute

// reporter is an idle device that does as a plugin does: it takes ledgers, sends its
// receipts once it has caught up, and is not done until the relay has stored them.
type reporter struct {
	*patient
	run    string
	sent   wire.Frame
	sentOn *websocket.Conn
}

func (r *reporter) connect() (*websocket.Conn, error) {
	return r.connectAs(wire.Profile{Features: wire.FeaturesOf(wire.FeatureTellings), Home: r.run})
}

func (r *reporter) receive(conn *websocket.Conn, data []byte) (int, bool, error) {
	var frame struct{ Type wire.FrameType }
	if err := json.Unmarshal(data, &frame); err != nil || frame.Type == wire.FrameAck {
		return 0, true, err
	}
	messages, caughtUp, err := r.patient.receive(conn, data)
	if err != nil || !caughtUp || r.sentOn == conn {
		return messages, false, err
	}
	n := int(r.last.Version)
	receipt := played(r.last, int64(n))
	receipt.Ledger = &wire.Ledger{
		Open: []wire.Telling{{Run: r.run, N: n, Told: receipt.Told[0], Evidence: wire.EvidencePlayed, Current: true}},
		Seen: []wire.Mark{{Run: r.run, N: n, Turn: n}},
	}
	r.sentOn, r.sent = conn, wire.Frame{Type: wire.FrameReceipts, ID: 1, Receipts: []wire.Receipt{receipt}, Instance: r.run}
	return messages, false, conn.WriteJSON(r.sent)
}

// reportingCrowd is one round of crowd with such devices. The peer has no receipts to compare.
func (b *bench) reportingCrowd(patients []channel) error {
	b.say("connecting them to unsay with receipts, and restarting it")
	reporters := make([]channel, len(patients))
	for i, p := range patients {
		reporters[i] = &reporter{patient: p.(*patient), run: telling.NewRun()}
	}
	with := fmt.Sprintf("%d devices that send receipts", len(patients))
	kib, seconds, err := b.connectAndRestart(b.unsay, reporters, func(readers []*reader) error {
		return whileResending(readers, func() error { return b.addIdleCPU("reporting", ", with "+with) })
	})
	if err != nil {
		return err
	}
	b.add(row{Key: "reporting_memory", Measure: "Memory for each of " + with, Unit: "KiB", Unsay: kib}, target{})
	b.add(row{Key: "reporting_restart", Measure: with + ", all stored after a restart", Unit: "s", Unsay: seconds}, target{})
	return each(min(len(patients), 100), 4, func(i int) error {
		p := patients[i].(*patient)
		all, err := p.author.Receipts(context.Background(), p.id)
		if err == nil && (len(all) != 1 || all[0].Status != wire.StatusDelivered) {
			err = errors.New("a device's receipt did not count")
		}
		return err
	})
}

// whileResending runs fn while the devices send their receipts again, evenly spread.
func whileResending(readers []*reader, fn func() error) error {
	ctx, stop := context.WithCancel(context.Background())
	var sending errgroup.Group
	sending.Go(func() (err error) {
		for i, ticks := 0, time.Tick(resendEvery/time.Duration(len(readers))); err == nil; i++ {
			select {
			case <-ticks:
				r := readers[i%len(readers)]
				err = r.conn.WriteJSON(r.channel.(*reporter).sent)
			case <-ctx.Done():
				return nil
			}
		}
		return err
	})
	err := fn()
	stop()
	return errors.Join(err, sending.Wait())
}
