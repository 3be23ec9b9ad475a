package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

// ErrNoReplacement means that replacedBy names no spoken topic that would be in force.
var ErrNoReplacement = errors.New("the replacement is not a spoken topic in force")

// ErrReplacementUnsaid is the refusal of CheckReplacementIsSaid.
var ErrReplacementUnsaid = &record.FieldError{Field: "replacedBy", Reason: "would not be said to anyone who last heard an earlier withdrawal, " +
	"since the note is the same; say what has changed in the note, and withdraw any earlier replacement that no longer applies"}

// CheckReplacementIsSaid refuses a next revision that gives a new replacement in the words of an earlier
// withdrawal. Those interrupt nobody who holds them, so it would count as delivered to a listener who
// never heard of it. Any withdrawal counts, however old: a device that is offline may still be saying it.
func (s *Store) CheckReplacementIsSaid(ctx context.Context, head Revision, next record.Claims) error {
	sameWords := func(r Revision) bool { return r.Action == record.Withdraw && speech.SameWords(r.Text, next.Text) }
	if next.ReplacedBy == "" || next.ReplacedBy == head.ReplacedBy && sameWords(head) {
		return nil
	}
	for page, more := "", head.Version > 0; more; more = page != "" {
		earlier, following, err := s.History(ctx, Head{Revision: head}, page)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(earlier, func(r Revision) bool { return sameWords(r) && r.ReplacedBy != next.ReplacedBy }) {
			return ErrReplacementUnsaid
		}
		page = following
	}
	return nil
}

// canReplace reports whether a withdrawal may name the topic of c in replacedBy.
func canReplace(c record.Claims, now time.Time) bool {
	return c.Audience == record.User && c.Action == record.Set && c.StateAt(now) == record.Active
}
