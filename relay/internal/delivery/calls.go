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

// deviceClockSlack allows for a device's estimate of the relay's clock.
const deviceClockSlack = 5 * time.Second

// NewCall returns the record of a call that passes on the present words, and what it
// settles: earlier calls, and wrong words that no device will take back.
func (t Topic) NewCall(handled wire.Handled) (ledger.Call, ledger.Settlement) {
	m := t.at(handled.At)
	call := ledger.Call{Handled: handled, Version: t.Current.Version, EndsAt: t.Current.EndsAt}
	s := ledger.Settlement{Complete: t.Ledger.Incomplete, Corrects: t.Ledger.Incomplete || m.correctedOnlyByCall()}
	if t.Current.Raw != "" {
		s.Told = wire.Told{Version: t.Current.Version, Hash: t.Current.Hash, Stage: t.Current.StageAt(handled.At), State: t.Current.StateAt(handled.At), At: handled.At}
	}
	for _, told := range m.wrong {
		if call.Knew = append(call.Knew, told.Fingerprint()); m.house.Stranded(told) || m.lostToAll(told) {
			s.Settles, s.Corrects = append(s.Settles, told.Fingerprint()), true
		}
	}
	for _, told := range m.right {
		if told.Call {
			s.Settles = append(s.Settles, told.Fingerprint())
		}
	}
	return call, s
}

// lostToAll reports whether nobody can quote t: the relay has lost its revision, and its home no longer lists it.
func (m moment) lostToAll(t ledger.Telling) bool {
	lists := func(r Receipt) bool {
		return slices.ContainsFunc(r.Told, func(o wire.Told) bool { return o.Hash == t.Hash })
	}
	_, readable := m.find(t.Hash)
	return !readable && !slices.ContainsFunc(m.live(), func(d Device) bool {
		return m.house.SameHome(t.Device, d.Device) && slices.ContainsFunc(d.Receipts, lists)
	})
}

// correctedOnlyByCall keeps a call from making a change delivered.
func (m moment) correctedOnlyByCall() bool {
	return slices.ContainsFunc(m.right, func(t ledger.Telling) bool {
		return t.Call && t.Corrects && !telling.PlaceOf(t.Told).Before(m.start.Place)
	})
}

// standing returns the latest call that has not lapsed, if there is one.
func (m moment) standing() *ledger.Call {
	for i, call := range slices.Backward(m.Calls) {
		if m.lapse(call) == "" {
			return &m.Calls[i]
		}
	}
	return nil
}

// lapse says why a call about the present words is not the last that the patient had, if it is not.
func (m moment) lapse(call ledger.Call) wire.Lapse {
	if call.At.Before(m.start.at) {
		if m.start.Stage > 0 && !m.start.at.Equal(m.Current.EndsAt) {
			return wire.LapseWordsChanged
		}
		return wire.LapseEnded
	}
	for _, t := range m.wrong {
		later := !slices.Contains(call.Knew, t.Fingerprint())
		if call.Version == 0 { // the first release noted only the time
			later = t.At.Sub(call.At) > deviceClockSlack
		}
		if later {
			return wire.LapseOtherWords
		}
	}
	for _, d := range m.live() {
		for _, r := range d.Receipts {
			held, _ := m.find(r.Hash)
			if m.Current.StateAt(m.now) == record.Active && held.StateAt(m.now) == record.Ended && held.EndsAt.After(call.At) {
				return wire.LapseDeviceEnded
			}
			moved := telling.Started(held, held.StageAt(m.now)).At.After(call.At)
			if moved && !speech.WordsAt(held.Claims, m.now).Same(speech.WordsAt(m.Current.Claims, m.now)) {
				return wire.LapseDeviceMovedOn
			}
		}
	}
	return ""
}
