package api

import (
	"context"

	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addAlertsRoute() {
	route(a, endpoint{pattern: "GET /v1/alerts", id: "alerts", summary: "Whether the relay calls for help, and whether that works", roles: staff},
		func(ctx context.Context, _ *caller, _ *struct{}) (wire.Alerting, error) { return a.Alerts.Status(ctx) })
}
