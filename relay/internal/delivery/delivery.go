package delivery

import (
	"slices"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// Delivery says how far the present words have got at now. They are overdue once
// they have gone undelivered for limit.
func (t Topic) Delivery(now time.Time, limit time.Duration) wire.Delivery {
	d := t.describe(t.Current, t.Origin)
	d.ChangedAt, d.Diverged = t.ChangedAt(now), t.Diverged
	if t.Current.Version == 0 && len(t.Diverged) > 0 {
		d.Author, d.ChangedAt = t.Diverged[0].Held.Author, t.Diverged[0].Held.WrittenAt
	}

	var unreceived, unreceivedTooLong, owed, told bool
	for _, device := range t.Devices {
		rows := t.rows(device, now)
		for _, row := range rows {
			if row.State == wire.Pending {
				unreceived = true
				unreceivedTooLong = unreceivedTooLong || now.Sub(device.JoinedAt) >= limit
			}
			owed = owed || row.Owed
			told = told || wire.Receipt{State: row.State, Owed: row.Owed}.Delivered()
		}
		d.Receipts = append(d.Receipts, rows...)
	}
	switch {
	case len(t.Diverged) > 0:
		d.Status = wire.StatusDiverged
	case len(t.Devices) == 0:
		d.Status = wire.StatusNoDevice
	case unreceived:
		d.Status = wire.StatusNotReceived
	case owed:
		d.Status = wire.StatusOwed
	case !told:
		d.Status = wire.StatusNotTold
	default:
		d.Status = wire.StatusDelivered
	}

	if t.handledStill(now) {
		d.Handled = t.Handled
	}
	late := now.Sub(d.ChangedAt) >= limit && (unreceivedTooLong || owed || !told) || owed && t.outOfDateFor(now, limit)
	// A telephone call does not stop a diverged device from saying the lost words.
	d.Overdue = d.Status == wire.StatusDiverged || late && d.Handled == nil
	return d
}

// ChangedAt is when the present words or state began.
func (t Topic) ChangedAt(now time.Time) time.Time {
	if t.Current.StateAt(now) == record.Ended && t.Current.EndsAt.After(t.Origin.WrittenAt) {
		return t.Current.EndsAt
	}
	return t.Origin.WrittenAt
}

// outOfDateFor reports whether earlier changes have left a listener with the wrong
// words for limit. Otherwise mending a typo would take a patient off the overdue list.
func (t Topic) outOfDateFor(now time.Time, limit time.Duration) bool {
	words := wordsAt(t.Current.Claims, now)
	for _, d := range t.Devices {
		for _, r := range d.Receipts {
			for i, told := range t.told(r) {
				if since := t.outOfDateSince(told.Words, r.Told[i].Version); !told.Same(words) && !since.IsZero() && now.Sub(since) >= limit {
					return true
				}
			}
		}
	}
	return false
}

// outOfDateSince is when the earlier revisions last left the words told at a version, or zero.
func (t Topic) outOfDateSince(told speech.Words, version record.Version) (since time.Time) {
	for _, r := range t.Earlier {
		switch {
		case r.Version < version:
		case told.State == record.Active && told.Same(wordsAt(r.Claims, r.WrittenAt)):
			since = r.EndsAt
		case r.Version == version || told.Same(wordsAt(r.Claims, r.WrittenAt)):
			since = time.Time{}
		case since.IsZero() || r.WrittenAt.Before(since):
			since = r.WrittenAt
		}
	}
	return since
}

// deviceClockSlack allows for a device's estimate of the relay's clock.
const deviceClockSlack = 5 * time.Second

// handledStill reports whether the call is the last word that the patient had. It is
// not if a device has since given other words, or missed an extension and ended them.
func (t Topic) handledStill(now time.Time) bool {
	if t.Handled == nil || t.Handled.At.Before(t.ChangedAt(now)) {
		return false
	}
	words := wordsAt(t.Current.Claims, now)
	contradicts := func(told speech.Told) bool { return !told.Same(words) && told.At.Sub(t.Handled.At) > deviceClockSlack }
	for _, d := range t.Devices {
		for _, r := range d.Receipts {
			held, _ := t.find(r.Hash)
			endedSince := words.State == record.Active && held.StateAt(now) == record.Ended && held.EndsAt.After(t.Handled.At)
			if endedSince || slices.ContainsFunc(t.told(r), contradicts) {
				return false
			}
		}
	}
	return true
}

// present reports whether r speaks of the present words and state. A receipt from
// before A to B to A does not: the device may have spoken B since.
func (t Topic) present(r wire.Receipt, now time.Time) bool {
	held, ok := t.find(r.Hash)
	state := t.Current.StateAt(now)
	return ok && held.Version >= t.Origin.Version && held.StateAt(now) == state && r.Ended == (state == record.Ended) &&
		r.State != wire.Superseded && r.State != wire.Diverged
}

// rows returns one row for each listener who matters, and at least one.
func (t Topic) rows(d Device, now time.Time) (rows []wire.DeviceState) {
	diverged := slices.ContainsFunc(t.Diverged, func(v wire.Divergence) bool { return v.Device == d.ID })
	words := wordsAt(t.Current.Claims, now)
	pending := wire.DeviceState{Device: d.ID, Label: d.Label, State: wire.Pending}
	behind := d.TooOld
	for _, r := range d.Receipts {
		switch {
		case t.present(r, now), diverged && r.State == wire.Diverged:
			rows = append(rows, row(d, r))
		case len(r.Told) > 0:
			// Another listener's receipt says nothing of what this one holds.
			behind = true
			pending.Owed = pending.Owed || slices.ContainsFunc(t.told(r), func(told speech.Told) bool { return !told.Same(words) })
		}
	}
	if behind || len(rows) == 0 {
		rows = append(rows, pending)
	}
	return rows
}

func row(d Device, r wire.Receipt) wire.DeviceState {
	return wire.DeviceState{Device: d.ID, Label: d.Label, Listener: r.Listener, State: r.State, Owed: r.Owed, At: r.At}
}

func (t Topic) describe(r, origin record.Revision) wire.Delivery {
	return wire.Delivery{
		Patient: t.Patient.ID, PatientName: t.Patient.Name, Timezone: t.Patient.Timezone, Topic: t.ID, Title: r.Title,
		Version: r.Version, Hash: r.Hash, Author: origin.Author, ChangedAt: origin.WrittenAt, Receipts: []wire.DeviceState{},
	}
}

// Past says who was told an earlier revision r, whose words origin introduced.
// The devices hold their receipts for r, and handled is the call on r, if any.
func (t Topic) Past(r, origin record.Revision, devices []Device, handled *wire.Handled) wire.Delivery {
	d := t.describe(r, origin)
	d.Status, d.Handled, d.Receipts = wire.StatusSuperseded, handled, Record(devices)
	return d
}

// Record lists receipts that no longer bear on what is owed: those for an earlier
// revision, or from a revoked device.
func Record(devices []Device) []wire.DeviceState {
	rows := []wire.DeviceState{}
	for _, d := range devices {
		for _, r := range d.Receipts {
			r.Owed = false
			rows = append(rows, row(d, r))
		}
	}
	return rows
}
