package device

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

const (
	// The longest back-off is short because a correction waits it out.
	minBackoff = 100 * time.Millisecond
	maxBackoff = 5 * time.Second
	dialLimit  = 10 * time.Second
	logEvery   = 10 * time.Minute
	// staleDial is how long a dial may hang before a waiting answer replaces it.
	staleDial = 2 * time.Second
)

// Run keeps the link up until ctx ends.
func (d *Device) Run(ctx context.Context) {
	// A newer release may be able to read what the last one could not.
	_ = d.View(func(v View) {
		if slices.ContainsFunc(v.Plan.Topics(), func(t replica.Topic) bool { return t.Unreadable }) {
			v.Plan.Restart(false)
		}
	})
	instance, leave := d.Home.Instance()
	defer leave()
	d.instance = instance
	var join joiner
	var logged time.Time
	backoff := minBackoff
	for ctx.Err() == nil {
		ticket := d.fresh.take()
		worked, err := d.attempt(ctx, &join, ticket)
		d.fresh.doubt(ticket, err, errors.Is(err, errSilent))
		if worked {
			backoff, logged = minBackoff, time.Time{}
		}
		if ctx.Err() == nil && time.Since(logged) > logEvery {
			logged = time.Now()
			d.Log.Warn("no link to the relay", "cause", err)
		}
		d.pause(ctx, ticket, backoff/2+rand.N(backoff/2))
		backoff = min(2*backoff, maxBackoff)
	}
}

// pause ends early for someone who is waiting for an answer.
func (d *Device) pause(ctx context.Context, ticket uint64, delay time.Duration) {
	timer := time.NewTimer(delay)
	defer timer.Stop()
	for !d.fresh.waiting(ticket) {
		select {
		case <-d.fresh.wake:
		case <-timer.C:
			return
		case <-ctx.Done():
			return
		}
	}
}

// attempt makes one connection and uses it until it fails, with an error always.
func (d *Device) attempt(ctx context.Context, join *joiner, ticket uint64) (worked bool, err error) {
	dialCtx, dialled := d.dialContext(ctx)
	join.try(dialCtx, d)
	e := d.readEnrolment(join.err)
	if e.Revoked {
		_ = d.state.Erase() // in case a sibling process wrote after the last erasure
	}
	var cursor wire.Cursor
	var stream *client.Stream
	if err = d.View(func(v View) { cursor = v.Plan.Sync().Cursor }); err == nil {
		stream, err = d.client(e).Stream(dialCtx, cursor)
	}
	if hung := dialled(); hung && err != nil {
		return false, errSilent
	}
	if err == nil {
		c := &connection{Device: d, stream: stream, scope: replica.Scope{Patient: e.Patient, Internal: e.Internal}, opening: ticket, sent: ticket}
		err = c.run(ctx)
		worked = c.answered > 0
	}
	if client.HasCode(err, wire.CodeRevoked) {
		d.revoke(e.Member)
	}
	return worked, err
}

// dialContext bounds a dial. done ends it, and reports whether it had hung.
func (d *Device) dialContext(parent context.Context) (ctx context.Context, done func() (hung bool)) {
	ctx, cancel := context.WithTimeout(parent, dialLimit)
	began, finished := now(), make(chan struct{})
	go func() {
		defer close(finished)
		for {
			select {
			case <-d.fresh.wake:
				if began.age() > staleDial {
					cancel()
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, func() bool {
		hung := ctx.Err() != nil
		cancel()
		<-finished
		return hung
	}
}
