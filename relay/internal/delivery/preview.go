package delivery

import (
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// SameWords reports whether next, published at now, would be a re-confirmation.
func (t Topic) SameWords(next record.Claims, now time.Time) bool {
	return speech.Reconfirms(t.Current.Claims, next, now)
}

// Listeners returns what each listener would hear if author published next at
// now. It builds the correction as a device does, from their last receipt.
func (t Topic) Listeners(next record.Claims, author string, now time.Time, zone *time.Location) []wire.ListenerSpeech {
	c := speech.Correction{Topic: t.ID, Current: wordsAt(next, now), Author: author, ChangedAt: now, EndsAt: next.EndsAt, Now: now, Zone: zone}
	if t.SameWords(next, now) {
		c.Author, c.ChangedAt = t.Origin.Author, t.Origin.WrittenAt
	}
	all := []wire.ListenerSpeech{}
	for _, d := range t.Devices {
		if len(d.Receipts) == 0 {
			all = append(all, wire.ListenerSpeech{Device: d.ID, Label: d.Label})
		}
		for _, r := range d.Receipts {
			c.Told, c.Last = t.told(r), r.Last
			all = append(all, wire.ListenerSpeech{Device: d.ID, Label: d.Label, Listener: r.Listener, Retraction: c.Retraction()})
		}
	}
	return all
}
