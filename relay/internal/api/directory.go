package api

import (
	"context"
	"slices"

	"github.com/unsay/unsay/shared/wire"
)

// pagesAtOnce is how many of the store's pages one request may look through.
const pagesAtOnce = 10

// gather joins pages from this one on, and returns the token of the one after them.
func gather[T any](page string, read func(page string) ([]T, string, error)) (all []T, next string, err error) {
	for range pagesAtOnce {
		var items []T
		if items, page, err = read(page); err != nil {
			return nil, "", err
		}
		if all = append(all, items...); page == "" {
			break
		}
	}
	return all, page, nil
}

// Names are sealed, so the relay has no index to search, and a name in a query would reach a proxy's log.
func (a *API) addDirectoryRoute() {
	route(a, endpoint{pattern: "GET /v1/directory", id: "directory", summary: "The details of the patients that you may see, without reading their plans", roles: staff},
		func(ctx context.Context, c *caller, in *PatientsParam) (wire.Page[wire.Patient], error) {
			patients, next, err := gather(in.Page, func(page string) ([]wire.Patient, string, error) { return a.chosen(ctx, c, in, page) })
			return pageOf(patients, next), err
		})
}

// PatientsParam chooses among the caller's patients.
type PatientsParam struct {
	PageParam
	Show wire.Show `query:"show" enum:"current,discharged,all" default:"current" doc:"Those in care, those discharged, or both."`
	IDs  []string  `query:"id" maxItems:"200" doc:"Only these patients, discharged or not. Any that you may not see is left out, which is not audited."`
}

// chosen returns a page of the patients that in asks for.
func (a *API) chosen(ctx context.Context, c *caller, in *PatientsParam, page string) (patients []wire.Patient, next string, err error) {
	var keys []string
	for _, id := range in.IDs {
		keys = append(keys, a.Store.Key(id))
	}
	if keys == nil {
		if keys, next, err = a.Store.PatientKeys(ctx, c.Member, page); err != nil {
			return nil, "", err
		}
	}
	patients, err = a.Store.PatientsAt(ctx, c.Member, keys)
	if len(in.IDs) == 0 && in.Show != wire.ShowAll {
		patients = slices.DeleteFunc(patients, func(p wire.Patient) bool { return p.DischargedAt.IsZero() != (in.Show == wire.ShowCurrent) })
	}
	return patients, next, err
}
