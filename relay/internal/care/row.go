package care

import (
	"cmp"
	"slices"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

// reasons is in order of urgency.
var reasons = []wire.Reason{
	wire.ReasonUrgent, wire.ReasonCallback, wire.ReasonUnreadable, wire.ReasonDiverged,
	wire.ReasonOwed, wire.ReasonNotReceived, wire.ReasonNotTold, wire.ReasonNoDevice,
}

func compareItems(a, b wire.WorklistItem) int {
	return cmp.Or(cmp.Compare(slices.Index(reasons, a.Reason), slices.Index(reasons, b.Reason)), a.Since.Compare(b.Since))
}

// items returns what a patient needs a person for at now, most urgent first.
func (s *Service) items(c chart, now time.Time) (items []wire.WorklistItem) {
	for _, t := range c.topics {
		if item, waiting := t.Waiting(now, s.OverdueAfter); waiting {
			items = append(items, item)
		}
	}
	if c.Callback != nil {
		items = append(items, callbackItem(c, now))
	}
	slices.SortStableFunc(items, compareItems)
	return items
}
