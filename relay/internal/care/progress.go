package care

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/delivery"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Progress is how far a patient's spoken topics have got.
type Progress struct {
	Summary    wire.PatientSummary
	Deliveries []wire.Delivery // by topic id
}

// Progress returns the delivery of each spoken topic's current revision.
func (s *Service) Progress(ctx context.Context, patient wire.Patient) (Progress, error) {
	c, err := s.chart(ctx, patient)
	if store.IsDamage(err) || slices.ContainsFunc(c.heads, func(h store.Head) bool { return h.Unreadable }) {
		s.index.suspect(s.Store.Key(patient.ID)) // sooner than the sweep would
	}
	return s.progress(c, time.Now()), err
}

func (s *Service) progress(c chart, now time.Time) (p Progress) {
	p.Summary = wire.PatientSummary{Patient: c.patient, Devices: len(c.devices)}
	for _, head := range c.heads {
		if head.StaleAt(now) {
			p.Summary.ReviewsDue++
		}
	}
	for _, t := range c.topics {
		d := t.Delivery(now, s.OverdueAfter)
		if p.Deliveries = append(p.Deliveries, d); d.Overdue {
			p.Summary.Overdue++
		}
	}
	return p
}

// chart is all that decides how a patient stands, from when it was read until the next write.
type chart struct {
	reports
	heads  []store.Head     // internal topics too
	topics []delivery.Topic // the spoken ones, by id
}

func (s *Service) chart(ctx context.Context, patient wire.Patient) (c chart, err error) {
	if c.reports, err = s.reports(ctx, patient); err != nil {
		return c, err
	}
	plan, err := s.Store.Plan(ctx, patient.ID)
	if err != nil {
		return c, err
	}
	c.heads = plan.Heads
	var spoken []store.Head
	lost := maps.Clone(c.diverged) // until found in the plan
	for _, head := range plan.Heads {
		if head.Audience != record.Assistant { // one too damaged to tell may be spoken
			spoken = append(spoken, head)
			delete(lost, head.Topic)
		}
	}
	for topic := range lost {
		var head store.Head
		head.Topic = topic
		spoken = append(spoken, head)
	}
	slices.SortFunc(spoken, func(x, y store.Head) int { return cmp.Compare(x.Topic, y.Topic) })
	c.topics, err = s.topics(ctx, c.reports, spoken...)
	return c, err
}
