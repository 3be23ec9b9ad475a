package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/ledger"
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
	// Earlier holds the readable revisions among those that Wanted and Asking name.
	Earlier    []record.Revision
	Devices    []Device // revoked ones too
	Ledger     ledger.Record
	Requests   ledger.Requests
	Diverged   []wire.Divergence
	Calls      []ledger.Call // about Origin's words, oldest first
	RestoredAt time.Time     // zero if the store never was
	// DamagedRecords means that a receipt, call or tell could not be read. Only Waiting asks.
	DamagedRecords bool
}

// Device is a device with each listener's receipt.
type Device struct {
	ledger.Device
	Label              string
	JoinedAt, CopiedAt time.Time
	Receipts           []Receipt
	// TooOld means that it cannot read the current revision, whatever it has reported.
	TooOld bool
	// Announces means that it understands tell.
	Announces bool
}

// Receipt is a receipt as it is stored.
type Receipt struct {
	wire.Receipt
	// Recorded means that it came with a ledger, so that Topic.Ledger knows better than Owed.
	Recorded bool
	// Restored means that it came from a backup, and the device has not sent it since.
	Restored bool
}

func (t Topic) live() []Device {
	return slices.DeleteFunc(slices.Clone(t.Devices), func(d Device) bool { return d.Revoked })
}

func (t Topic) household() ledger.Household {
	h := make(ledger.Household, len(t.Devices))
	for i, d := range t.Devices {
		h[i] = d.Device
	}
	return h
}

func (t Topic) device(id string) Device {
	if i := slices.IndexFunc(t.Devices, func(d Device) bool { return d.ID == id }); i >= 0 {
		return t.Devices[i]
	}
	return Device{}
}

// maxRecent bounds the search for when words went out of date. Past it, that was long ago.
const maxRecent = 100

// maxOutdated is how many of a device's receipts for earlier words are looked up. A device
// holds one version for all its listeners, so its latest receipts say which.
const maxOutdated = 4

// Wanted returns the earlier versions that receipts and tellings point at, and those
// that may have been current since a time.
func (t Topic) Wanted(since time.Time) []record.Version {
	var versions []record.Version
	oldest := t.Current.Version
	for _, d := range t.Devices {
		outdated := 0
		for _, r := range slices.SortedFunc(slices.Values(d.Receipts), func(a, b Receipt) int { return cmp.Compare(b.Seq, a.Seq) }) {
			if oldest = min(oldest, r.Version); r.Version < t.Origin.Version {
				outdated++
			}
			if r.Version >= t.Origin.Version || outdated <= maxOutdated {
				versions = append(versions, r.Version)
			}
		}
	}
	for _, told := range t.Ledger.Open {
		versions, oldest = append(versions, told.Version), min(oldest, told.Version)
	}
	versions = append(versions, t.Requests.All.Stage.Origin)
	if t.Current.Dated().After(since) {
		for v := max(oldest, t.Current.Version-maxRecent); v < t.Current.Version; v++ {
			versions = append(versions, v)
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

// heldSince reports whether is held for the current revision at any moment from since to now.
func (t Topic) heldSince(since, now time.Time, is func(c record.Claims, at time.Time) bool) bool {
	for r, until, ok := t.Current, now, true; ok; r, ok = t.find(r.Prev) {
		began := r.Dated()
		if !began.After(since) {
			return t.heldBetween(r, since, until, is)
		}
		if t.heldBetween(r, began, until, is) || r.Version <= 1 {
			return true
		}
		until = began
	}
	return false
}

// unknownWords stands in for words that the relay has lost. They differ from any others.
const unknownWords = "[words that only the device holds]"

// words returns what a listener was told.
func (t Topic) words(told wire.Told) speech.Words {
	if r, ok := t.find(told.Hash); ok {
		if r.Action == record.Withdraw {
			told.State = record.Withdrawn
		}
		return speech.Words{Text: r.AtStage(told.Stage).Text, State: told.State}
	}
	for _, d := range t.Diverged {
		if d.Held.Hash == told.Hash {
			held := record.Claims{Text: cmp.Or(d.Held.FirstText, d.Held.Text), Stages: d.Held.Stages}
			return speech.Words{Text: held.AtStage(told.Stage).Text, State: told.State}
		}
	}
	return speech.Words{Text: unknownWords, State: told.State}
}
