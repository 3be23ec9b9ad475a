package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addStreamRoute() {
	e := endpoint{pattern: "GET /v1/stream", id: "stream", summary: "A websocket: revisions down, receipts up", roles: devices}
	op := e.operation()
	op.Parameters = []*huma.Param{{Name: "since", In: "query", Description: "The cursor to catch up from.", Schema: &huma.Schema{Type: huma.TypeString}}}
	op.Responses = map[string]*huma.Response{"101": {
		Description: "The subprotocol is " + wire.Subprotocol + ", and each text message is a Frame.",
		Content:     a.content("application/json", wire.Frame{}),
	}}
	a.rawRoute(e, op, func(w http.ResponseWriter, c *caller) error {
		if err := a.authenticate(c.request.Context(), c, devices); err != nil {
			return err
		}
		return a.Hub.Attach(w, c.request, c.Member, wire.Cursor(c.request.URL.Query().Get("since")))
	})
}
