package api

import (
	"context"

	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addWorklistRoute() {
	route(a, endpoint{pattern: "GET /v1/worklist", id: "worklist", summary: "The patients who need a person, most urgent first", roles: staff},
		func(ctx context.Context, c *caller, in *PageParam) (wire.Worklist, error) {
			return a.Care.Worklist(ctx, c.Member, in.Page)
		})
}
