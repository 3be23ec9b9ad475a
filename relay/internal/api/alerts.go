package api

import (
	"context"

	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addAlertsRoute() {
	route(a, endpoint{pattern: "GET /v1/alerts", id: "alerts", summary: "Whether the relay calls for help, and whether that works", roles: staff},
		func(context.Context, *caller, *struct{}) (wire.Alerting, error) {
			return wire.Alerting{Targets: []wire.AlertTarget{}}, nil
		})
}
