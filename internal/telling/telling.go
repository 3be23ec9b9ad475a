// Package telling holds the rules of wire.Ledger that plugin and relay must share.
package telling

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// DefaultListener is the patient, on a device that is theirs.
const DefaultListener = "default"

// MaxOpen is the most tellings that a device reports in one ledger.
const MaxOpen = 128

const runLength = 12

// NewRun returns a name that no other run has.
func NewRun() string { return rand.Text()[:runLength] }

// Fingerprint tells occasions apart without their names. It is the Run of a
// telling from a released plugin, which names none.
func Fingerprint(listener string, t wire.Told) string {
	return string(record.HashOf(fmt.Sprint(listener, " ", t.Hash, " ", t.State, " ", t.At.UnixNano()))[:runLength])
}

// WellFormed reports whether run can name a run.
func WellFormed(run string) bool { return len(run) == runLength }

// Strength ranks evidence. It is 0 for none, or for a kind that is not known.
func Strength(e wire.Evidence) int {
	return slices.Index([]wire.Evidence{wire.EvidenceGiven, wire.EvidenceAnnounced, wire.EvidencePlayed, wire.EvidenceAcknowledged}, e) + 1
}

// Seen is the tellings that a ledger has known, settled or not, sorted by run.
// Its methods leave their receiver as it is.
type Seen []wire.Mark

func (s Seen) find(run string) (int, bool) {
	return slices.BinarySearchFunc(s, run, func(m wire.Mark, run string) int { return cmp.Compare(m.Run, run) })
}

// Last returns the last of a run's tellings that s covers, or 0.
func (s Seen) Last(run string) int {
	if i, ok := s.find(run); ok {
		return s[i].N
	}
	return 0
}

// Covers reports whether s has known a telling.
func (s Seen) Covers(run string, n int) bool { return n <= s.Last(run) }

// Merge returns all that s or the marks cover.
func (s Seen) Merge(marks ...wire.Mark) Seen {
	s = slices.Clone(s)
	for _, m := range marks {
		if i, ok := s.find(m.Run); ok {
			s[i].N, s[i].Turn = max(s[i].N, m.N), max(s[i].Turn, m.Turn)
		} else {
			s = slices.Insert(s, i, m)
		}
	}
	return s
}

// Touch covers a telling, and makes its mark the last to be dropped.
func (s Seen) Touch(run string, n int) Seen {
	turn := 0
	for _, m := range s {
		turn = max(turn, m.Turn)
	}
	return s.Merge(wire.Mark{Run: run, N: n, Turn: turn + 1})
}

// Trim keeps the newest marks up to limit, and any that is needed. To drop a mark
// can make a correction be repeated, and never lost.
func (s Seen) Trim(limit int, needed func(run string) bool) Seen {
	if len(s) <= limit {
		return s
	}
	newest := slices.SortedStableFunc(slices.Values(s), func(a, b wire.Mark) int { return cmp.Compare(b.Turn, a.Turn) })
	return Seen(nil).Merge(slices.Concat(newest[:limit], slices.DeleteFunc(newest[limit:], func(m wire.Mark) bool { return !needed(m.Run) }))...)
}
