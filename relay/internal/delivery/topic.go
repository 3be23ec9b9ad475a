// Package delivery works out how far an instruction has got, and what each
// listener would hear if it changed. It is pure, and goes only by what devices
// reported: where there is no receipt it says pending.
//
// Fill a Topic, then call Topic.Delivery or Topic.Listeners.
package delivery

import (
	"slices"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// Topic is what the relay knows of one spoken topic.
type Topic struct {
	Patient wire.Patient
	ID      string
	// Current is the zero Revision for a topic that is new, or that the relay has
	// lost. Origin introduced its words: every revision since is a re-confirmation.
	Current, Origin record.Revision
	// Earlier holds the readable revisions among those that Wanted names, oldest first.
	Earlier  []record.Revision
	Devices  []Device // the live ones
	Diverged []wire.Divergence
	Handled  *wire.Handled // the call on Origin, if any
}

// Device is a device with each listener's receipt.
type Device struct {
	ID, Label string
	JoinedAt  time.Time
	Receipts  []wire.Receipt
	// TooOld means that it cannot read the current revision, whatever it has reported.
	TooOld bool
}

// followers bounds how many versions are read after words that a listener holds.
const followers = 20

// Wanted returns the earlier versions that the receipts point at, and those that
// may have put a listener's words out of date.
func (t Topic) Wanted() []record.Version {
	var versions []record.Version
	for _, d := range t.Devices {
		for _, r := range d.Receipts {
			versions = append(versions, r.Version)
			for _, told := range r.Told {
				versions = append(versions, told.Version)
				for v := told.Version + 1; v < t.Origin.Version && v <= told.Version+followers; v++ {
					versions = append(versions, v)
				}
			}
		}
	}
	slices.Sort(versions)
	return slices.DeleteFunc(slices.Compact(versions), func(v record.Version) bool { return v < 1 || v >= t.Current.Version })
}

// find goes by hash: after a restore, one version number can name other words.
func (t Topic) find(hash record.Hash) (record.Revision, bool) {
	if hash == t.Current.Hash {
		return t.Current, true
	}
	for _, r := range t.Earlier {
		if r.Hash == hash {
			return r, true
		}
	}
	return record.Revision{}, false
}

// unknownWords stands in for words that the relay has lost. They differ from any others.
const unknownWords = "[words that only the device holds]"

// told returns the wordings that r's listener may hold, oldest first.
func (t Topic) told(r wire.Receipt) []speech.Told {
	all := make([]speech.Told, len(r.Told))
	for i, told := range r.Told {
		all[i] = speech.Told{Words: speech.Words{Text: t.text(told.Hash), State: told.State}, At: told.At}
	}
	return all
}

func (t Topic) text(hash record.Hash) string {
	if r, ok := t.find(hash); ok {
		return r.Text
	}
	for _, d := range t.Diverged {
		if d.Held.Hash == hash {
			return d.Held.Text
		}
	}
	return unknownWords
}

func wordsAt(c record.Claims, now time.Time) speech.Words {
	return speech.Words{Text: c.Text, State: c.StateAt(now)}
}
