package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/wire"
)

// MaxListeners is how many listeners' receipts are kept for one device and topic.
// The record of tellings does not depend on them.
const MaxListeners = 64

// Receipt is a stored receipt, less its Ledger and Held: see Reports and Divergences.
type Receipt struct {
	wire.Receipt
	// Recorded means that it came with a ledger.
	Recorded bool `json:"recorded,omitempty"`
	// Since is the restore that it was sent after, if any. Restored means that there has been a later one.
	Since    string `json:"since,omitempty"`
	Restored bool   `json:"-"`
	Device   string `json:"-"`
}

// receiptSet is one stored value: a device's receipts for a topic, or for a revision.
type receiptSet struct {
	key, field, sealed string
	list               []Receipt // by listener
	changed            bool
}

// openReceipts takes a damaged value for an empty one. That shows as "not
// received", which is safe, and the device's next report mends it.
func (s *Store) openReceipts(key, field, sealed string) *receiptSet {
	set := &receiptSet{key: key, field: field, sealed: sealed}
	if sealed != "" {
		_ = s.openJSON(key, field, sealed, &set.list)
	}
	return set
}

func (set *receiptSet) of(device string) []Receipt {
	for i := range set.list {
		set.list[i].Device = device
	}
	return set.list
}

func bySeq(a, b Receipt) int { return cmp.Compare(a.Seq, b.Seq) }

// ahead reports whether r was numbered by a clock that was fast: a Seq starts from the time in milliseconds.
func (r Receipt) ahead() bool { return r.Seq > time.Now().Add(time.Minute).UnixMilli() }

// keepLatest keeps each listener's highest Seq. It returns the one that r follows,
// and whether r is the listener's present receipt.
func (set *receiptSet) keepLatest(r Receipt) (before Receipt, present bool) {
	i := slices.IndexFunc(set.list, func(old Receipt) bool { return old.Listener == r.Listener })
	if i >= 0 {
		before = set.list[i]
		if r.Seq == before.Seq {
			r.Recorded = r.Recorded || before.Recorded
		}
		// A home that was wiped or put back counts from the true time again.
		outlived := r.Recorded && before.ahead() && !r.ahead()
		if r.Seq < before.Seq && !outlived || r.Seq == before.Seq && r.Since == before.Since && r.Recorded == before.Recorded {
			return before, r.Seq == before.Seq
		}
	} else if len(set.list) >= MaxListeners {
		// The longest silent one makes room, and one that is owed nothing first.
		for j, old := range set.list {
			if i < 0 || set.list[i].Owed && !old.Owed || set.list[i].Owed == old.Owed && old.Seq < set.list[i].Seq {
				i = j
			}
		}
		if set.list[i].Owed && !r.Owed {
			return before, true
		}
	}
	set.put(i, r)
	return before, true
}

// reach ranks the states in which words got to the listener, and is 0 for the rest.
func reach(r Receipt) int {
	if evidence := r.Shows(); evidence != "" || r.State == wire.Interrupted {
		return 1 + telling.Strength(evidence)
	}
	return 0
}

// keepFurthest keeps the first time that a revision got furthest with each listener,
// and the same for each stage and for the news of its end. Only a later word on that very reply takes from it.
func (set *receiptSet) keepFurthest(r Receipt) {
	r.Told, r.Recorded, r.Since = nil, false, ""
	i := slices.IndexFunc(set.list, func(old Receipt) bool {
		return old.Listener == r.Listener && old.Ended == r.Ended && old.Stage == r.Stage
	})
	if i < 0 {
		if len(set.list) < 2*MaxListeners {
			set.put(i, r)
		}
		return
	}
	old := set.list[i]
	revised := r.Seq > old.Seq && r.State != old.State && (reach(old) == 0 || reach(r) > 0 && r.At.Equal(old.At))
	if revised || reach(r) > reach(old) {
		set.put(i, r)
	}
}

// put replaces the receipt at i, or adds r if i is negative.
func (set *receiptSet) put(i int, r Receipt) {
	if i < 0 {
		i, set.list = len(set.list), append(set.list, r)
	}
	set.list[i], set.changed = r, true
	slices.SortStableFunc(set.list, func(a, b Receipt) int { return cmp.Compare(a.Listener, b.Listener) })
}
