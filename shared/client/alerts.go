package client

import (
	"context"
	"net/http"

	"github.com/unsay/unsay/shared/wire"
)

// Alerts says whether the relay calls for help, and whether that works.
func (c *Client) Alerts(ctx context.Context) (wire.Alerting, error) {
	return call[wire.Alerting](ctx, c, http.MethodGet, "/v1/alerts", nil)
}
