package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// ProtocolParam names a protocol.
type ProtocolParam struct {
	Name string `path:"name" doc:"The protocol's name, which is an id."`
}

func (a *API) addProtocolRoutes() {
	route(a, endpoint{pattern: "GET /v1/protocols", id: "protocols", summary: "List the team's protocols and the examples", roles: staff}, a.protocols)
	route(a, endpoint{pattern: "GET /v1/protocols/{name}", id: "protocol", summary: "Read a protocol's rows", roles: staff}, a.protocol)
	route(a, endpoint{
		pattern: "POST /v1/protocols/{name}", id: "addProtocol", summary: "Check a plan table, and keep it as a protocol",
		roles: staff, status: http.StatusCreated, maxBody: wire.MaxProtocolBytes, action: store.ActionAddProtocol,
	}, a.addProtocol)
	route(a, endpoint{
		pattern: "DELETE /v1/protocols/{name}", id: "removeProtocol", summary: "Remove a protocol",
		roles: staff, status: http.StatusNoContent, action: store.ActionRemoveProtocol,
	}, a.removeProtocol)
}

func (a *API) protocols(ctx context.Context, _ *caller, _ *struct{}) (wire.Page[wire.Protocol], error) {
	all, err := a.Care.Protocols(ctx)
	return pageOf(all, ""), err
}

func (a *API) protocol(ctx context.Context, _ *caller, in *struct{ ProtocolParam }) (wire.Protocol, error) {
	p, err := a.Care.Protocol(ctx, in.Name)
	return p, protocolProblem(err)
}

func (a *API) addProtocol(ctx context.Context, c *caller, in *struct {
	ProtocolParam
	Body wire.ProtocolDraft
}) (wire.Protocol, error) {
	if !record.ValidID(in.Name) {
		return wire.Protocol{}, invalid("name", "must be up to 64 of a to z, digits, _ and -, like hip-replacement")
	}
	p, err := a.Care.AddProtocol(ctx, c.Member, in.Name, in.Body)
	return p, protocolProblem(err)
}

func (a *API) removeProtocol(ctx context.Context, c *caller, in *struct{ ProtocolParam }) (struct{}, error) {
	return struct{}{}, protocolProblem(a.Care.RemoveProtocol(ctx, c.Member, in.Name))
}

func protocolProblem(err error) error {
	worded := func(code wire.Code, field, detail string) *wire.Problem {
		p := refuse(code, field, "")
		p.Detail = detail
		return p
	}
	switch table, _ := errors.AsType[*care.TableError](err); {
	case table != nil:
		p := refuse(codeInvalid, "rows", "The table was not kept, because it has faults.")
		p.Faults = table.Faults
		return p
	case errors.Is(err, store.ErrNotFound):
		return worded(wire.CodeNotFound, "name", "There is no protocol of this name. See the list of protocols.")
	case errors.Is(err, store.ErrProtocolExists):
		return worded(wire.CodeConflict, "name", "Another protocol has this name. Choose a new name, or say that this one replaces it.")
	case errors.Is(err, store.ErrTooManyProtocols):
		return worded(codeInvalid, "name", fmt.Sprintf("A team can keep %d protocols. Remove one that is no longer used.", wire.MaxProtocols))
	}
	return err
}
