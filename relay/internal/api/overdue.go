package api

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/shared/wire"
)

// patientsAtOnce hides a remote store's round trips without taking all its connections.
const patientsAtOnce = 4

// standings returns a page of the caller's patients. It fails if any of them
// cannot be read: leaving one out would say that nothing of theirs is overdue.
func (a *API) standings(ctx context.Context, c *caller, page string) (all []standing, next string, err error) {
	patients, next, err := a.Store.Patients(ctx, c.Member, page)
	if err != nil {
		return nil, "", err
	}
	all = make([]standing, len(patients))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(patientsAtOnce)
	for i, patient := range patients {
		group.Go(func() (err error) {
			all[i], err = a.standing(ctx, patient)
			return err
		})
	}
	return all, next, group.Wait()
}

func (a *API) overdue(ctx context.Context, c *caller, in *PageParam) (wire.Page[wire.Delivery], error) {
	all, next, err := a.standings(ctx, c, in.Page)
	var overdue []wire.Delivery
	for _, s := range all {
		for _, d := range s.deliveries {
			if d.Overdue {
				overdue = append(overdue, d)
			}
		}
	}
	return pageOf(overdue, next), err
}
