package care

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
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

// standing is what one reading of a patient's whole record found. It is never changed.
type standing struct {
	hint
	row *wire.WorklistRow // nil if they need nobody
}

// readStanding reads the record of the patient that g saw. noticed, unless it is zero,
// is when something with no date of its own was first found.
func (s *Service) readStanding(ctx context.Context, g store.Glance, noticed time.Time) (standing, error) {
	patient, err := s.Store.Details(ctx, g)
	if err != nil {
		return standing{}, err
	}
	c, faults, err := s.chartWithFaults(ctx, patient)
	if err != nil {
		return standing{}, err
	}
	c.Callback = s.Store.Callback(g) // which outlasts damage to the rest
	now := time.Now().UTC()
	items, err := s.items(ctx, c, now)
	if err != nil {
		return standing{}, err
	}
	items = append(items, faults...)

	progress := s.progress(c, now)
	st := standing{hint: hint{Mark: g.Mark, From: now, Until: s.nextTurn(c, now), counts: counts{
		Waiting: len(items) > 0, Devices: progress.Summary.Devices, Overdue: progress.Summary.Overdue, ReviewsDue: progress.Summary.ReviewsDue,
		Unconfirmed: slices.ContainsFunc(progress.Deliveries, func(d wire.Delivery) bool { return d.Unconfirmed }),
	}}}
	for i, item := range items {
		if item.DueAt.IsZero() {
			st.Noticed = cmp.Or(noticed, now)
			items[i].Since, items[i].DueAt = st.Noticed, st.Noticed
			if item.Reason == wire.ReasonUnreadable {
				st.Damaged, st.Overdue = true, max(st.Overdue, 1)
			}
		}
	}
	if slices.SortStableFunc(items, compareItems); st.Waiting {
		st.row = &wire.WorklistRow{
			Key: g.Key, Patient: patient.ID, PatientName: patient.Name, Phone: patient.Phone, Born: patient.Born, Timezone: patient.Timezone, Items: items,
		}
	}
	return st, nil
}

// chartWithFaults is chart, but returns damage as items. The chart is empty if the damage is too wide.
func (s *Service) chartWithFaults(ctx context.Context, patient wire.Patient) (c chart, faults []wire.WorklistItem, err error) {
	fault := func(topic, detail string) {
		faults = append(faults, wire.WorklistItem{Topic: topic, Reason: wire.ReasonUnreadable, Detail: detail})
	}
	switch {
	case patient.ID == "":
		fault("", "The relay cannot read anything about one patient, not even who they are. Ask its operator to check the key file, and to restore a backup.")
		return c, faults, nil
	case patient.Name == "":
		fault("", "The relay cannot read this patient's details. An admin can enter them again with unsayctl patient edit.")
	}
	var damage store.Damage
	if c, err = s.chart(ctx, patient); err == nil {
		damage, err = s.Store.Damage(ctx, patient.ID, c.Devices, c.heads)
	}
	if store.IsDamage(err) {
		fault("", "The relay cannot read this patient's devices or plan, so it does not know what they were told. Go through their instructions with them, and tell its operator.")
		return chart{}, faults, nil
	}
	for i, t := range c.topics {
		c.topics[i].DamagedRecords = damage.Topics[t.ID]
	}
	for _, head := range c.heads {
		if head.Unreadable && head.Audience == record.Assistant {
			fault(head.Topic, "The relay cannot read this note for the assistant. Publish it again.")
		}
	}
	for _, device := range damage.LockedOut {
		fault("", "The relay cannot read the membership of "+device.Label+", which therefore gets no changes. Revoke it, and invite it again.")
	}
	return c, faults, err
}

// items returns what a chart needs a person for at now.
func (s *Service) items(ctx context.Context, c chart, now time.Time) (items []wire.WorklistItem, err error) {
	for _, t := range c.topics {
		if _, waiting := t.Waiting(now, s.OverdueAfter); !waiting {
			continue
		}
		// The wait runs from the first change that the patient missed, however long ago.
		if err := s.addEarlier(ctx, &t, time.Time{}); err != nil {
			return nil, err
		}
		if item, waiting := t.Waiting(now, s.OverdueAfter); waiting {
			item.Replacement = c.replacement(t.Current.ReplacedBy, now)
			items = append(items, item)
		}
	}
	if c.Callback != nil {
		items = append(items, callbackItem(c, now))
	}
	return items, nil
}

// replacement returns the words in force of the topic with this id, if there are any.
func (c chart) replacement(id string, now time.Time) *wire.Replacement {
	for _, head := range c.heads {
		if id != "" && head.Topic == id && !head.Unreadable && head.StateAt(now) == record.Active {
			return &wire.Replacement{Topic: id, Title: head.Title, Text: head.At(now).Text}
		}
	}
	return nil
}

// nextTurn returns the first time after now at which a standing can change with nobody writing, or zero.
func (s *Service) nextTurn(c chart, now time.Time) (next time.Time) {
	consider := func(at time.Time) {
		if at.After(now) && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	for _, t := range c.topics {
		consider(t.NextTurn(now, s.OverdueAfter))
	}
	for _, head := range c.heads {
		inForce := head.At(now)
		if consider(inForce.StaleAfter); len(inForce.Stages) > 0 {
			consider(inForce.Stages[0].From)
		}
		consider(head.EndsAt)
	}
	return next
}
