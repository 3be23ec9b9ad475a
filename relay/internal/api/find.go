package api

import (
	"context"

	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addFindRoute() {
	route(a, endpoint{pattern: "POST /v1/find", id: "find", summary: "Search the current and scheduled words of a page of your patients", roles: staff},
		func(ctx context.Context, c *caller, in *struct{ Body wire.Search }) (wire.Found, error) {
			return a.Care.Find(ctx, c.Member, in.Body)
		})
}
