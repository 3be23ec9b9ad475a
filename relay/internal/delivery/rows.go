package delivery

import (
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// reportPatience is how long a host may take to report, besides a second for each word.
const reportPatience = 2 * time.Minute

// hasWords reports whether r speaks of the present words and state. A receipt from
// before A to B to A does not: the device may have spoken B since.
func (m moment) hasWords(r Receipt) bool {
	held, ok := m.find(r.Hash)
	state := m.Current.StateAt(m.now)
	inForce := r.Stage == held.StageAt(m.now) && (len(held.Stages)+len(m.Current.Stages) == 0 || speech.SameWords(held.At(m.now).Text, m.Current.At(m.now).Text))
	return ok && inForce && held.Version >= m.Origin.Version && held.StateAt(m.now) == state && r.Ended == (state == record.Ended) &&
		r.State != wire.Superseded && r.State != wire.Diverged
}

// present is hasWords, and the present dates too.
func (m moment) present(r Receipt) bool {
	held, _ := m.find(r.Hash)
	return m.hasWords(r) && (m.Current.StateAt(m.now) != record.Active || sameDates(held.Claims, m.Current.Claims, m.now))
}

func sameDates(a, b record.Claims, at time.Time) bool {
	return a.EndsAt.Equal(b.EndsAt) && a.At(at).StaleAfter.Equal(b.At(at).StaleAfter) && sameStages(a, b, at)
}

// shown reports whether a receipt gets a row of its own: it is current, or tells of a divergence.
func (m moment) shown(d Device, r Receipt, current func(Receipt) bool) bool {
	return current(r) || r.State == wire.Diverged && slices.ContainsFunc(m.Diverged, func(v wire.Divergence) bool { return v.Device == d.ID })
}

// behind reports whether d has yet to report, at all or for a listener who was told something.
func (m moment) behind(d Device, current func(Receipt) bool) bool {
	return d.TooOld || !slices.ContainsFunc(d.Receipts, func(r Receipt) bool { return m.shown(d, r, current) }) ||
		slices.ContainsFunc(d.Receipts, func(r Receipt) bool { return len(r.Told) > 0 && !m.shown(d, r, current) })
}

// rows returns one row for each of a live device's listeners who matters, and at least one.
func (m moment) rows(d Device) (rows []wire.DeviceState) {
	for _, r := range d.Receipts {
		if m.shown(d, r, m.present) {
			rows = append(rows, m.row(d, r))
		}
	}
	// Another listener's receipt says nothing of what this one holds.
	pending := d.row(wire.Pending)
	pending.Owed = slices.ContainsFunc(m.wrong, func(t ledger.Telling) bool {
		return m.house.SameHome(t.Device, d.Device) && !slices.ContainsFunc(rows, func(r wire.DeviceState) bool { return r.Listener == t.Listener })
	})
	if pending.Owed || m.behind(d, m.present) {
		rows = append(rows, pending)
	}
	return rows
}

// row is a receipt, put right by what the relay knows and the device did not.
func (m moment) row(d Device, r Receipt) wire.DeviceState {
	row := d.receiptRow(r.Receipt)
	row.Owed = r.Owed && !r.Recorded || slices.ContainsFunc(m.wrong, func(t ledger.Telling) bool { return m.owes(d, r, t) })
	if r.State == wire.Diverged { // its words may be the right ones
		row.Owed = r.Owed
		return row
	}
	right := slices.DeleteFunc(slices.Clone(m.right), func(t ledger.Telling) bool { return !m.house.Reaches(t.Source(), d.Device, r.Listener) })
	if !row.Owed {
		row.Evidence = restsOn(right, right)
	}
	switch state := r.State; {
	case state == wire.Interrupted && slices.ContainsFunc(right, func(t ledger.Telling) bool { return t.Device == d.ID && m.playing(t) }):
		row.State = wire.Playing
	case row.Owed && (state == wire.NotTold || state == wire.NotNeeded || state == wire.Played):
		row.State = wire.Received
	case row.Evidence != "" && (state == wire.NotTold || state == wire.Received):
		row.State = wire.NotNeeded
	case !row.Owed && state == wire.Received:
		row.State = wire.NotTold
	}
	return row
}

// owes reports whether it falls to the listener of a receipt to have t taken back.
func (m moment) owes(d Device, r Receipt, t ledger.Telling) bool {
	return m.house.Reaches(t.Source(), d.Device, r.Listener) && !slices.Contains(t.AsideAt, d.ID) && (r.Recorded || m.house.SameHome(t.Device, d.Device))
}

func (m moment) playing(t ledger.Telling) bool {
	words := time.Duration(len(strings.Fields(m.Current.At(m.now).Text)))
	return t.Playing && m.now.Sub(t.At) < reportPatience+words*time.Second
}

// strandedRows shows the wrong words that no live device's row answers for.
func (m moment) strandedRows() (rows []wire.DeviceState) {
	for _, t := range m.wrong {
		row := m.device(t.Device).row(wire.Pending)
		if row.Owed, row.Call = true, t.Call; t.Call {
			row.Label = "Telephone call"
		}
		if m.house.Stranded(t) && (t.Call || row.Revoked) && !slices.Contains(rows, row) {
			rows = append(rows, row)
		}
	}
	if m.Ledger.Incomplete {
		rows = append(rows, wire.DeviceState{Label: "The relay's record is incomplete", State: wire.Pending, Owed: true})
	}
	return rows
}

// revokedWitnesses shows who told the patient, if no live device's row does.
func (m moment) revokedWitnesses(live []wire.DeviceState) (rows []wire.DeviceState) {
	if slices.ContainsFunc(live, func(r wire.DeviceState) bool { return r.Evidence != "" && r.For != wire.ForCarer }) {
		return nil
	}
	for _, t := range m.witnesses() {
		row := m.device(t.Device).row(wire.Played)
		if row.Listener, row.At, row.Evidence = t.Listener, t.At, t.Evidence; t.Evidence == wire.EvidenceGiven || t.Evidence == wire.EvidenceAnnounced {
			row.State = wire.Given
		}
		if row.Revoked {
			rows = append(rows, row)
		}
	}
	return rows
}

func (d Device) row(state wire.ReceiptState) wire.DeviceState {
	row := wire.DeviceState{Device: d.ID, Label: d.Label, State: state, For: d.For, Revoked: d.Revoked, CopiedAt: d.CopiedAt}
	if d.Revoked {
		row.Label += " (revoked)"
	}
	return row
}

func (d Device) receiptRow(r wire.Receipt) wire.DeviceState {
	row := d.row(r.State)
	row.Listener, row.At, row.Stage, row.Ended = r.Listener, r.At, r.Stage, r.Ended
	return row
}
