// Package device keeps a home's replica in step with its relay, sends the
// receipts, and says how far the replica can be trusted. Run owns the link;
// everything else reads and writes through View.
//
// An end date or a stage counts only once the relay's clock has certainly passed it. If only the
// device's own clock says so, the words come with a warning. If the relay's clock jumps past an end
// date and back, the instruction has ended, until a clinician re-confirms it.
package device

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/plugin/internal/home"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/plugin/internal/statelog"
	"github.com/unsay/unsay/shared/record"
)

// Config says which home to use, and for whom.
type Config struct {
	Home home.Home
	// Listener is whose ledger this process writes; empty if it serves nobody.
	Listener string
	// Invite, if set, is redeemed in the background unless the home has used it before.
	Invite string
	Log    *slog.Logger
	// HTTP, if set, is how the relay is dialled.
	HTTP *http.Client
}

// Device is one process's hold on a home.
type Device struct {
	Config
	state    *statelog.Log
	plan     *replica.Plan
	ledger   *heard.Ledger
	receipts *heard.Receipts
	fresh    *freshness
	started  instant
	instance string        // of the running home; set by Run, and empty if it could not be had
	report   chan struct{} // tells the link that receipts may have changed

	// For the next stage. Guarded by state.
	alarm   *time.Timer
	alarmAt time.Time

	mu        sync.Mutex
	enrolment *enrolment // nil until first read
	watchers  map[chan struct{}]struct{}
}

// New touches neither disk nor network, so that a handshake never waits on it.
func New(config Config) *Device {
	d := &Device{Config: config, fresh: newFreshness(), started: now(), report: make(chan struct{}, 1), watchers: map[chan struct{}]struct{}{}}
	d.state = statelog.New(d.Home, d.Log, func() {
		for _, name := range append(d.Home.Listeners(), d.Listener) {
			if record.ValidID(name) {
				d.ledger.Enter(name)
			}
		}
		d.ledger.MarkGap()
		d.plan.Restart(true)
	})
	d.plan = replica.New(d.state)
	d.ledger = heard.NewLedger(d.state)
	d.receipts = heard.NewReceipts(d.ledger)
	return d
}

// View is the device's state, valid until the function it was passed to returns.
type View struct {
	home.Enrolment
	Plan   *replica.Plan
	Ledger *heard.Ledger
	Heard  heard.Listener
	Zone   *time.Location
	// Confirmed means that the link is healthy and the replica is at the relay's
	// head. Otherwise Cause may say why not.
	Confirmed   bool
	Cause       error
	ConfirmedAt time.Time // zero if never
	// Now is the best estimate of the relay's clock. While unconfirmed it leans on
	// the device's own, so it words ages and never decides what is owed.
	Now time.Time
}

// Why a device has no plan to show.
var (
	ErrRevoked    = errors.New("this device has been revoked")
	ErrUnenrolled = errors.New("this device has not joined a relay")
	errOtherPlan  = errors.New("this home holds another patient's plan; join with an invite for that patient, or pass another --home")
)

// View runs fn with the state locked. It must do no other I/O.
func (d *Device) View(fn func(View)) error {
	e := d.currentEnrolment()
	if e.err != nil {
		return e.err
	}
	var refusal error
	err := d.state.Do(func() {
		saved := d.plan.Sync()
		if saved.Patient != "" && saved.Patient != e.Patient {
			refusal = errOtherPlan
			return
		}
		v := View{Enrolment: e.Enrolment, Plan: d.plan, Ledger: d.ledger, Heard: d.ledger.Listener(d.Listener), Zone: e.zone}
		var last reading
		v.Confirmed, last, v.Cause = d.fresh.status()
		v.Confirmed = v.Confirmed && saved.Cursor != ""
		skew := last.skew()
		if last.relay.IsZero() {
			last, skew = reading{relay: saved.ConfirmedAt, at: d.started}, saved.Skew
		} else if last.outrun(saved.ConfirmedAt) {
			last, skew = reading{relay: saved.ConfirmedAt, at: now()}, saved.Skew
		}
		v.ConfirmedAt, v.Now = last.relay, last.certain()
		if !v.Confirmed && saved.Uptime.Boot != "" { // a host may launch the plugin afresh for each conversation
			if since := saved.ConfirmedAt.Add(saved.Uptime.Elapsed()); since.After(v.Now) {
				v.Now = since
			}
		}
		d.advance(v.Now)
		if estimate := now().wall.Add(skew); !v.Confirmed && estimate.After(v.Now) {
			v.Now = estimate
		}
		if d.Listener != "" {
			d.ledger.Enter(d.Listener)
		}
		fn(v)
	})
	return errors.Join(err, refusal)
}

// lookEvery bounds the wait for a stage, since a timer stops while the device sleeps.
const lookEvery = time.Minute

// advance moves the plan on to a time that has certainly come. With no link nothing
// else would look again, so it has the watchers woken for the next stage.
func (d *Device) advance(certain time.Time) {
	staged, next := d.plan.Advance(certain)
	if !staged {
		return
	}
	wait := lookEvery
	if !next.IsZero() {
		wait = min(wait, next.Sub(certain))
	}
	if due := time.Now().Add(wait); due.Before(d.alarmAt) || time.Until(d.alarmAt) <= 0 {
		if due.Before(d.alarmAt) {
			d.alarm.Stop()
		}
		d.alarmAt, d.alarm = due, time.AfterFunc(wait, func() {
			d.wakeWatchers()
			d.LedgerChanged()
		})
	}
}

// Confirm checks the replica against the relay's head, for under a second.
// The next View shows the result.
func (d *Device) Confirm(ctx context.Context) { d.fresh.await(ctx) }

// Healthy reports whether pushes are arriving, so that Confirm can be skipped.
func (d *Device) Healthy() bool {
	confirmed, _, _ := d.fresh.status()
	return confirmed
}

// LedgerChanged has the receipts sent soon.
func (d *Device) LedgerChanged() { signal(d.report) }

// Watch returns a channel that is signalled after the plan may have changed.
func (d *Device) Watch() (changed <-chan struct{}, stop func()) {
	c := make(chan struct{}, 1)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watchers[c] = struct{}{}
	return c, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.watchers, c)
	}
}

func (d *Device) wakeWatchers() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for c := range d.watchers {
		signal(c)
	}
}

// Fetch gets from the relay a revision too old to be in the replica.
func (d *Device) Fetch(ctx context.Context, uri record.URI) (record.Revision, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found, err := d.client(d.currentEnrolment()).Revision(ctx, uri.Patient, uri.Topic, uri.Version)
	if err != nil {
		return record.Revision{}, err
	}
	r, err := record.Open(found.Envelope)
	if err == nil && (r.Patient != uri.Patient || r.Topic != uri.Topic || r.Audience != uri.Audience || r.Version != uri.Version) {
		err = errors.New("the relay sent another revision")
	}
	return r, err
}
