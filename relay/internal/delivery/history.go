package delivery

import (
	"cmp"
	"slices"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Past is what is kept of one revision.
type Past struct {
	Revision, Origin record.Revision
	Devices          []Device      // each with its receipts for Revision
	Calls            []ledger.Call // about Origin's words
}

// History says who was told a revision. present is t's Delivery.
func (t Topic) History(p Past, present wire.Delivery) wire.Delivery {
	d := present
	if p.Revision.Version != present.Version {
		d = t.describe(p.Revision, p.Origin)
		d.Status = wire.StatusSuperseded
	}
	d.Receipts, d.Calls = slices.Clone(d.Receipts), nil
	rows := p.rows()
	for _, row := range rows {
		if d.Status == wire.StatusSuperseded {
			d.Stage = max(d.Stage, row.Stage)
		}
	}
	for _, row := range rows {
		shown := slices.ContainsFunc(d.Receipts, func(o wire.DeviceState) bool {
			same := o.State == row.State || o.State == wire.Playing && row.State == wire.Interrupted
			return o.Device == row.Device && o.Listener == row.Listener && o.Ended == row.Ended && o.Stage == row.Stage && same
		})
		if !shown && (d.Status == wire.StatusSuperseded || row.Revoked || reached(row)) {
			d.Receipts = append(d.Receipts, row)
		}
		toPatient := t.household().ToPatient(ledger.Source{Device: row.Device, Listener: row.Listener})
		if d.Status == wire.StatusSuperseded && toPatient && row.Stage == d.Stage && telling.Strength(row.Evidence) > telling.Strength(d.Evidence) {
			d.Evidence = row.Evidence
		}
	}
	for i, call := range p.Calls {
		if cmp.Or(call.Version, p.Origin.Version) != p.Revision.Version {
			continue
		}
		listed := wire.Call{Handled: call.Handled, Lapsed: wire.LapseWordsChanged}
		if p.Origin.Hash == t.Origin.Hash && i < len(present.Calls) {
			listed = present.Calls[i]
		}
		if d.Calls = append(d.Calls, listed); d.Status == wire.StatusSuperseded {
			d.Handled = &p.Calls[i].Handled
		}
	}
	return d
}

// reached reports whether a row is of words that got to the listener, even in part.
func reached(row wire.DeviceState) bool {
	return row.State == wire.Played || row.State == wire.Given || row.State == wire.Interrupted
}

// rows has one for each listener and stage, and another if they were also told of the end.
func (p Past) rows() (rows []wire.DeviceState) {
	for _, d := range p.Devices {
		for _, r := range d.Receipts {
			row := d.receiptRow(r.Receipt)
			if row.Evidence = r.Shows(); r.State == wire.Playing {
				row.State = wire.Interrupted
			}
			i := slices.IndexFunc(rows, func(o wire.DeviceState) bool {
				return o.Device == d.ID && o.Listener == r.Listener && o.Stage == r.Stage
			})
			switch {
			case i < 0 || reached(rows[i]) && reached(row):
				rows = append(rows, row)
			case !reached(rows[i]):
				rows[i] = row
			}
		}
	}
	return rows
}
