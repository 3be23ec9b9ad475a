package care

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

// patientsAtOnce hides a remote store's round trips without taking all its connections.
const patientsAtOnce = 4

// Caseload returns a page of the reader's patients. It fails if any of them
// cannot be read: leaving one out would say that nothing of theirs is overdue.
func (s *Service) Caseload(ctx context.Context, reader store.Member, page string) (all []Progress, next string, err error) {
	patients, next, err := s.Store.Patients(ctx, reader, page)
	if err != nil {
		return nil, "", err
	}
	all = make([]Progress, len(patients))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(patientsAtOnce)
	for i, patient := range patients {
		group.Go(func() (err error) {
			all[i], err = s.Progress(ctx, patient)
			return err
		})
	}
	return all, next, group.Wait()
}

// Overdue returns the changes to telephone about, for a page of the reader's patients.
func (s *Service) Overdue(ctx context.Context, reader store.Member, page string) (overdue []wire.Delivery, next string, err error) {
	all, next, err := s.Caseload(ctx, reader, page)
	for _, p := range all {
		for _, d := range p.Deliveries {
			if d.Overdue {
				overdue = append(overdue, d)
			}
		}
	}
	return overdue, next, err
}
