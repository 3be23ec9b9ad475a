package api

import (
	"context"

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
		func(ctx context.Context, c *caller, in *PageParam) (wire.Page[wire.Patient], error) {
			patients, next, err := gather(in.Page, func(page string) ([]wire.Patient, string, error) { return a.Store.Patients(ctx, c.Member, page) })
			return pageOf(patients, next), err
		})
}
