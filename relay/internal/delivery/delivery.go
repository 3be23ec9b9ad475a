package delivery

import (
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// moment is a topic at one time, with its tellings sorted by whether they still hold.
type moment struct {
	Topic
	now          time.Time
	house        ledger.Household
	right, wrong []ledger.Telling
	start        beginning
	stored       telling.Request // the last stage to start before the current revision
}

func (t Topic) at(now time.Time) moment {
	m := moment{now: now, house: t.household(), stored: t.Requests.All.Stage}
	m.Topic, m.start = t.started(now)
	holds := map[wire.Told]bool{} // many listeners can have the same words
	for _, told := range t.Ledger.Open {
		words := wire.Told{Hash: told.Hash, Stage: told.Stage, State: told.State}
		if _, compared := holds[words]; !compared {
			holds[words] = t.words(words).Same(speech.WordsAt(t.Current.Claims, now))
		}
		if holds[words] {
			m.right = append(m.right, told)
		} else {
			m.wrong = append(m.wrong, told)
		}
	}
	return m
}

// Delivery says how far the present words have got at now. They are overdue once
// they have gone undelivered for limit.
func (t Topic) Delivery(now time.Time, limit time.Duration) wire.Delivery {
	m := t.at(now)
	d := m.delivery(limit)
	d.Routine = d.Overdue && m.reason(d, limit) == ""
	return d
}

func (m moment) delivery(limit time.Duration) wire.Delivery {
	t := m.Topic
	d := t.describe(t.Current, m.start.by)
	d.Stage, d.ChangedAt, d.Diverged = t.Current.StageAt(m.now), m.start.at, t.Diverged
	began := m.start.due
	if t.Current.Version == 0 && len(t.Diverged) > 0 {
		held := t.Diverged[0].Held
		d.Author, d.AuthorID, d.ChangedAt, began = held.Author, held.AuthorID, held.WrittenAt, held.WrittenAt
	}
	for _, device := range t.live() {
		d.Receipts = append(d.Receipts, m.rows(device)...)
	}
	d.Unconfirmed = t.unconfirmed()
	unreceived := slices.ContainsFunc(d.Receipts, func(r wire.DeviceState) bool { return r.State == wire.Pending })
	d.Receipts = append(d.Receipts, m.strandedRows()...)
	owed := len(m.wrong) > 0 || slices.ContainsFunc(d.Receipts, func(r wire.DeviceState) bool { return r.Owed })
	evidence := m.evidence()

	switch {
	case len(t.Diverged) > 0:
		d.Status = wire.StatusDiverged
	case len(t.live()) == 0:
		d.Status = wire.StatusNoDevice
	case unreceived:
		d.Status = wire.StatusNotReceived
	case owed, m.correctedOnlyByCall():
		d.Status = wire.StatusOwed
	case evidence == "":
		d.Status = wire.StatusNotTold
	case d.Unconfirmed:
		d.Status = wire.StatusNotReceived
	default:
		d.Status, d.Evidence = wire.StatusDelivered, evidence
		d.Receipts = append(d.Receipts, m.revokedWitnesses(d.Receipts)...)
	}

	for _, call := range t.Calls {
		d.Calls = append(d.Calls, wire.Call{Handled: call.Handled, Lapsed: m.lapse(call)})
	}
	standing := m.standing()
	if standing != nil {
		d.Handled = new(standing.Handled)
	}
	since := m.now.Add(-limit)
	var late bool
	d.Tell, late = m.tell(limit, owed, standing != nil)
	late = late || !began.After(since) && (owed || evidence == "" && d.Tell != record.TellAsked || m.correctedOnlyByCall()) ||
		m.wrongSince(since) || m.unreceivedSince(since) || d.Unconfirmed && !t.RestoredAt.After(since)
	// A telephone call does not stop a diverged device from saying the lost words.
	d.Overdue = d.Status == wire.StatusDiverged || late && standing == nil || m.datesUnreceivedSince(since, standing)
	return d
}

// unconfirmed reports whether a device has yet to report after a restore.
func (t Topic) unconfirmed() bool {
	return slices.ContainsFunc(t.live(), func(d Device) bool {
		return slices.ContainsFunc(d.Receipts, func(r Receipt) bool { return r.Restored })
	})
}

// ChangedAt is when the present words or state began.
func (t Topic) ChangedAt(now time.Time) time.Time {
	_, s := t.started(now)
	return s.at
}

// evidence is the weakest that a delivery would rest on, or empty if the patient is untold.
func (m moment) evidence() wire.Evidence { return restsOn(m.right, m.witnesses()) }

// witnesses returns the tellings that gave the patient all of the present words. After
// A to B to A, an old one counts only if its device has reported since: it may have spoken B.
func (m moment) witnesses() []ledger.Telling {
	return slices.DeleteFunc(slices.Clone(m.right), func(t ledger.Telling) bool {
		vouched := !telling.PlaceOf(t.Told).Before(m.start.Place) || slices.ContainsFunc(m.Devices, func(d Device) bool {
			return m.house.SameHome(t.Device, d.Device) && slices.ContainsFunc(d.Receipts, m.hasWords)
		})
		return t.Evidence == "" || !m.house.ToPatient(t.Source()) || !vouched
	})
}

// restsOn returns the best evidence among witnesses, or that of a correction among all if it is weaker.
func restsOn(all, witnesses []ledger.Telling) (evidence wire.Evidence) {
	for _, t := range witnesses {
		if telling.Strength(t.Evidence) > telling.Strength(evidence) {
			evidence = t.Evidence
		}
	}
	for _, t := range all {
		if t.Corrects && t.Evidence != "" && telling.Strength(t.Evidence) < telling.Strength(evidence) {
			evidence = t.Evidence
		}
	}
	return evidence
}

// wrongSince reports whether earlier changes have left a listener with the wrong
// words since a time. Otherwise mending a typo would take a patient off the overdue list.
func (m moment) wrongSince(since time.Time) bool {
	return slices.ContainsFunc(m.wrong, func(t ledger.Telling) bool {
		_, readable := m.find(t.Hash)
		return readable && !m.heldSince(since, m.now, func(c record.Claims, at time.Time) bool {
			return m.words(t.Told).Same(speech.Words{Text: c.Text, State: c.StateAt(at)})
		})
	})
}

// unreceivedSince reports whether a device has lacked the present words since a time.
func (m moment) unreceivedSince(since time.Time) bool {
	return !m.start.due.After(since) && slices.ContainsFunc(m.live(), func(d Device) bool {
		return !d.JoinedAt.After(since) && m.behind(d, m.hasWords)
	})
}

// datesUnreceivedSince reports whether a device has had old dates since a time. A
// call covers for that, unless the end date or the stages have changed since the call too.
func (m moment) datesUnreceivedSince(since time.Time, call *ledger.Call) bool {
	for _, d := range m.live() {
		for _, r := range d.Receipts {
			held, _ := m.find(r.Hash)
			covered := call != nil && (call.Version == 0 || call.EndsAt.Equal(m.Current.EndsAt) || held.EndsAt.Equal(m.Current.EndsAt)) &&
				(call.Version == m.Current.Version || sameStages(held.Claims, m.Current.Claims, m.now))
			if m.hasWords(r) && !covered && m.behind(d, m.present) &&
				!m.heldSince(since, m.now, func(c record.Claims, _ time.Time) bool { return sameDates(c, held.Claims, m.now) }) {
				return true
			}
		}
	}
	return false
}

func (t Topic) describe(r, origin record.Revision) wire.Delivery {
	return wire.Delivery{
		Patient: t.Patient.ID, PatientName: t.Patient.Name, Timezone: t.Patient.Timezone, Topic: t.ID, Title: r.Title,
		Version: r.Version, Hash: r.Hash, Author: origin.Author, AuthorID: origin.AuthorID, ChangedAt: origin.Dated(), Receipts: []wire.DeviceState{},
	}
}
