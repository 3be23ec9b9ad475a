package delivery

import (
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// SameWords reports whether next, published at now, would be a re-confirmation.
func (t Topic) SameWords(next record.Claims, now time.Time) bool {
	return speech.Reconfirms(t.Current.Claims, next, now)
}

// Listeners returns what each listener would hear if author published next at
// now. It builds the correction as a device does, from the tellings that it knows of.
func (t Topic) Listeners(next record.Claims, author string, now time.Time, zone *time.Location) []wire.ListenerSpeech {
	c := speech.Correction{Topic: t.ID, Title: next.Title, Current: wordsAt(next, now), Author: author, ChangedAt: now, EndsAt: next.EndsAt, Now: now, Zone: zone}
	if t.SameWords(next, now) {
		c.Author, c.ChangedAt = t.Origin.Author, t.Origin.Dated()
	}
	all := []wire.ListenerSpeech{}
	m := t.at(now)
	for _, d := range t.live() {
		if len(d.Receipts) == 0 {
			all = append(all, wire.ListenerSpeech{Device: d.ID, Label: d.Label})
		}
		for _, r := range d.Receipts {
			c.Told = nil
			for _, told := range slices.SortedStableFunc(slices.Values(t.Ledger.Open), func(a, b ledger.Telling) int { return a.At.Compare(b.At) }) {
				if m.owes(d, r, told) && !told.Forgotten {
					c.Told = append(c.Told, speech.Told{Words: t.words(told.Told), At: told.At, Call: told.Call})
					c.Last = r.Last && told.Device == d.ID
				}
			}
			said := c.Say()
			all = append(all, wire.ListenerSpeech{Device: d.ID, Label: d.Label, Listener: r.Listener, Retraction: said.Text, Spoken: said.Spoken})
		}
	}
	for i := range all {
		m.addAnnouncement(&all[i], next, c)
	}
	return all
}
