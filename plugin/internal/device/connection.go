package device

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

const (
	// syncLimit is how long a sync may go without any frame before a redial.
	syncLimit = 3 * time.Second
	// saveEvery spares a device's flash: after a crash, an age is overstated by this at most.
	saveEvery = time.Minute
)

var errSilent = errors.New("the relay has stopped answering")

// connection is one websocket to the relay. One goroutine owns its fields.
type connection struct {
	*Device
	stream *client.Stream
	scope  replica.Scope

	// Tickets: the dial's, the latest sync's, and the latest answered.
	opening, sent, answered uint64
	batch                   *replica.Batch
	heardAt                 instant // the last frame that showed the relay can read its store
	watchdog                *time.Timer
	outbox                  outbox
	// unlearnt holds the relay's ledgers until the replica has caught up with them.
	unlearnt []wire.Ledger
}

func (c *connection) run(parent context.Context) error {
	// The connection outlasts its parent by a moment, for the last receipts.
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	defer context.AfterFunc(parent, func() { time.AfterFunc(lastReceipts, func() { cancel(parent.Err()) }) })()
	leave := parent.Done()
	frames := make(chan wire.Frame)
	var reader sync.WaitGroup
	reader.Go(func() {
		for ctx.Err() == nil {
			frame, err := c.stream.Read()
			if err != nil {
				cancel(err)
				return
			}
			select {
			case frames <- frame:
			case <-ctx.Done():
			}
		}
	})
	context.AfterFunc(ctx, func() { _ = c.stream.Close() })
	defer c.saveConfirmation()
	defer reader.Wait()

	c.heardAt, c.watchdog = now(), time.NewTimer(silenceLimit)
	for ctx.Err() == nil {
		var err error
		select {
		case frame := <-frames:
			err = c.receive(frame)
		case <-c.fresh.wake:
		case <-c.report:
			c.outbox.schedule()
		case <-c.outbox.due:
			err = c.sendReceipts()
		case <-c.watchdog.C:
			err = errSilent
		case <-leave:
			leave = nil
		case <-ctx.Done():
		}
		if err == nil && parent.Err() != nil {
			if err = c.sendReceipts(); err == nil && len(c.outbox.inFlight) == 0 {
				err = parent.Err()
			}
		}
		if err == nil && c.heardAt.age() > silenceLimit {
			err = errors.New("the device slept, or its clock was set")
		}
		if err == nil && c.sent == c.answered && c.fresh.waiting(c.sent) {
			err = c.sync()
		}
		if err != nil {
			cancel(err)
		}
	}
	return context.Cause(ctx)
}

// sync asks for whatever follows the replica's cursor. One is outstanding at a time.
func (c *connection) sync() error {
	c.sent = c.fresh.take()
	frame := wire.Frame{Type: wire.FrameSync, ID: c.sent}
	if err := c.View(func(v View) { frame.Cursor = v.Plan.Sync().Cursor }); err != nil {
		return err
	}
	c.watchdog.Reset(syncLimit)
	return c.stream.Write(frame)
}

func (c *connection) receive(frame wire.Frame) error {
	// A frame that waited in the socket while the device slept is not news.
	if c.heardAt.age() > silenceLimit {
		return nil
	}
	switch frame.Type {
	case wire.FrameAck:
		return c.acknowledge(frame.ID)
	case wire.FrameChanges, wire.FrameHeartbeat:
	default:
		return nil
	}
	heard := reading{relay: frame.Time, at: now()}
	c.heardAt = heard.at
	if frame.Type == wire.FrameChanges || c.answered == c.sent {
		c.watchdog.Reset(silenceLimit) // heartbeats do not excuse an unanswered sync
	}

	level, err := c.apply(frame, heard)
	if err != nil || frame.More {
		return err
	}
	c.outbox.schedule()
	ticket := frame.ID
	if c.answered == 0 && frame.Type == wire.FrameChanges {
		ticket = c.opening
	}
	answers := ticket == c.sent && c.answered != c.sent
	if answers {
		c.answered = ticket
	}
	idle := c.answered == c.sent
	switch {
	case !level && idle:
		c.fresh.doubt(0, nil, false)
		err = c.sync()
	case level && idle && (answers || frame.Type == wire.FrameHeartbeat) && !frame.Time.IsZero():
		// A push does not confirm: it was the head once, but a later one may have been lost.
		c.fresh.confirm(c.answered, heard)
	}
	c.wakeWatchers()
	return err
}

// apply takes a frame into the replica, and reports whether the replica is then at its cursor.
func (c *connection) apply(frame wire.Frame, heard reading) (level bool, err error) {
	page := replica.Verify(frame.Changes, c.scope)
	err = c.View(func(v View) {
		if frame.Type == wire.FrameChanges {
			if c.batch = v.Plan.Add(c.batch, page); c.batch != nil && !frame.More {
				c.commit(v, heard.relay)
				c.batch = nil
			}
			if !frame.More && v.Plan.Sync().Cursor == frame.Cursor {
				v.Plan.Dispute(frame.Disputed)
			}
		}
		if c.batch == nil && slices.ContainsFunc(v.Plan.Topics(), func(t replica.Topic) bool { return !t.Follows() && !t.Checked }) {
			v.Plan.Restart(false)
		}
		c.learn(v, frame)
		saved := v.Plan.Sync()
		level = saved.Cursor == frame.Cursor
		if level && !frame.Time.IsZero() && (len(frame.Revisions) > 0 || heard.relay.Sub(saved.ConfirmedAt).Abs() > saveEvery) {
			v.Plan.Confirm(heard.relay, heard.skew())
		}
	})
	if frame.Reset {
		c.outbox.resend()
	}
	if frame.Instance != "" && frame.Instance != c.instance && frame.Instance != c.outbox.rival {
		c.outbox.rival = frame.Instance
		c.outbox.resend()
	}
	return level, err
}

// learn merges the relay's ledgers, in the same step as the revisions that they came with.
func (c *connection) learn(v View, frame wire.Frame) {
	for _, l := range frame.Ledgers {
		c.unlearnt = append(slices.DeleteFunc(c.unlearnt, func(old wire.Ledger) bool { return old.Topic == l.Topic && old.Listener == l.Listener }), l)
	}
	if !frame.More && !v.Plan.Sync().Suspect {
		c.unlearnt = slices.DeleteFunc(c.unlearnt, func(l wire.Ledger) bool { return v.Ledger.Learn(l, v.Plan.Topic(l.Topic)) })
	}
}

func (c *connection) commit(v View, at time.Time) {
	// The receipts of the revisions being replaced are settled while they still stand.
	var touched []replica.Topic
	for _, id := range c.batch.Topics() {
		touched = append(touched, v.Plan.Topic(id))
	}
	c.receipts.Refresh(touched, at)
	c.receipts.QueueSuperseded(v.Plan.Commit(c.batch), at)
	v.Plan.Advance(at)
}

func (c *connection) saveConfirmation() {
	if _, last, _ := c.fresh.status(); c.answered > 0 && !last.relay.IsZero() {
		_ = c.View(func(v View) { // the saved time only words an age
			if saved := v.Plan.Sync().ConfirmedAt; last.relay.After(saved) && !last.outrun(saved) {
				v.Plan.Confirm(last.relay, last.skew())
			}
		})
	}
}
