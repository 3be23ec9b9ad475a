package care

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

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
func (s *Service) Progress(ctx context.Context, patient wire.Patient) (p Progress, err error) {
	r, err := s.reports(ctx, patient)
	if err != nil {
		return p, err
	}
	plan, err := s.Store.Plan(ctx, patient.ID)
	if err != nil {
		return p, err
	}
	now := time.Now()
	p.Summary = wire.PatientSummary{Patient: patient, Devices: len(r.devices)}
	var spoken []store.Head
	lost := maps.Clone(r.diverged) // until found in the plan
	for _, head := range plan.Heads {
		if head.StaleAt(now) {
			p.Summary.ReviewsDue++
		}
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
	topics, err := s.topics(ctx, r, spoken...)
	for _, t := range topics {
		d := t.Delivery(now, s.OverdueAfter)
		if p.Deliveries = append(p.Deliveries, d); d.Overdue {
			p.Summary.Overdue++
		}
	}
	return p, err
}
