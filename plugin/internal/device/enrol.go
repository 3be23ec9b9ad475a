package device

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unsay/unsay/plugin/internal/home"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

// enrolment is the home's enrolment as last read. err is set unless it is active.
type enrolment struct {
	home.Enrolment
	zone *time.Location
	err  error
}

func (d *Device) client(e *enrolment) *client.Client {
	c := e.Client()
	c.HTTP = d.HTTP
	return c
}

func (d *Device) currentEnrolment() *enrolment {
	d.mu.Lock()
	e := d.enrolment
	d.mu.Unlock()
	if e == nil {
		return d.readEnrolment(nil)
	}
	return e
}

// readEnrolment picks up a join or a revocation made by any process. joinErr is
// why this one could not join, if it tried.
func (d *Device) readEnrolment(joinErr error) *enrolment {
	e := &enrolment{zone: time.UTC}
	e.Enrolment, e.err = d.Home.Enrolment()
	switch {
	case e.err != nil:
	case e.Revoked:
		e.err = ErrRevoked
	case !e.Active() && joinErr != nil:
		e.err = fmt.Errorf("%w: %w", ErrUnenrolled, joinErr)
	case !e.Active():
		e.err = ErrUnenrolled
	default:
		if zone, err := time.LoadLocation(e.Timezone); err == nil {
			e.zone = zone
		}
	}
	d.setEnrolment(e)
	return e
}

func (d *Device) setEnrolment(e *enrolment) {
	d.mu.Lock()
	before := d.enrolment
	d.enrolment = e
	d.mu.Unlock()
	if before != nil && before.Member != e.Member {
		d.wakeWatchers()
	}
}

// joiner redeems Config.Invite.
type joiner struct {
	done bool
	err  error
}

func (j *joiner) try(ctx context.Context, d *Device) {
	if j.done || d.Invite == "" {
		return
	}
	invite, err := wire.ParseInvite(d.Invite)
	final := err != nil
	if err == nil {
		e, _ := d.Home.Enrolment() // Join reports a damaged one
		if !e.Redeemed(invite) {
			_, err = d.Home.Join(ctx, invite, false)
		}
		// An enrolled home has a relay to be getting on with.
		final = e.Active()
	}
	if p, refused := errors.AsType[*wire.Problem](err); refused {
		final = final || (p.Status < 500 && p.Code != wire.CodeRateLimited)
	}
	j.done, j.err = err == nil || final, err
	if final && err != nil {
		d.Log.Error("cannot join with UNSAY_INVITE", "error", err)
	}
}

// revoke deletes what the device knows of its patient. The state goes first,
// which makes room on a full disk, and a crash between the two steps is put
// right by the relay's next refusal.
func (d *Device) revoke(member string) {
	if e, err := d.Home.Enrolment(); err == nil && e.Active() && e.Member != member {
		return // another process has since joined anew, and the ledger is still needed
	}
	d.setEnrolment(&enrolment{Enrolment: home.Enrolment{Revoked: true}, err: ErrRevoked})
	if err := errors.Join(d.state.Erase(), d.Home.Revoke(member)); err != nil {
		d.Log.Error("revoked, and cannot delete this device's files", "error", err)
	}
}
