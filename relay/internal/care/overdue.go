package care

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

// patientsAtOnce hides a remote store's round trips without taking all its connections.
const patientsAtOnce = 4

// Caseload returns a page of the reader's patients, sorted by id within the page.
func (s *Service) Caseload(ctx context.Context, reader store.Member, page string) (all []wire.PatientSummary, next string, err error) {
	keys, next, err := s.Store.PatientKeys(ctx, reader, page)
	if err != nil {
		return nil, "", err
	}
	checked, err := s.check(ctx, reader, keys, patientsAtOnce)
	if err != nil {
		return nil, "", err
	}
	for _, c := range checked {
		patient, err := s.Store.Details(ctx, c.glance)
		if err != nil {
			return nil, "", err
		}
		all = append(all, wire.PatientSummary{Patient: patient, Devices: c.Devices, Overdue: c.Overdue, ReviewsDue: c.ReviewsDue, Unreadable: c.Damaged})
	}
	slices.SortFunc(all, func(a, b wire.PatientSummary) int { return cmp.Compare(a.ID, b.ID) })
	return all, next, nil
}

// Overdue returns the changes to telephone about, for a page of the reader's patients. It
// reads every record. One who cannot be read is listed: leaving them out would say that all is well.
func (s *Service) Overdue(ctx context.Context, reader store.Member, page string) (overdue []wire.Delivery, next string, err error) {
	patients, next, err := s.Store.Patients(ctx, reader, page)
	if err != nil {
		return nil, "", err
	}
	all := make([][]wire.Delivery, len(patients))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(patientsAtOnce)
	for i, patient := range patients {
		group.Go(func() error {
			p, err := s.Progress(ctx, patient)
			if err != nil && !store.IsDamage(err) {
				return err
			}
			all[i] = slices.DeleteFunc(p.Deliveries, func(d wire.Delivery) bool { return !d.Overdue })
			if err != nil || patient.Name == "" || len(all[i]) == 0 && s.index.entry(s.Store.Key(patient.ID)).Damaged {
				all[i] = append(all[i], wire.Delivery{
					Patient: patient.ID, PatientName: patient.Name, Timezone: cmp.Or(patient.Timezone, "UTC"), ChangedAt: time.Now().UTC(),
					Status: wire.StatusNotReceived, Overdue: true, Unreadable: true, Receipts: []wire.DeviceState{},
				})
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.Concat(all...), next, err
}
