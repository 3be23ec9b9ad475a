package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	bodyTimeout    = 10 * time.Second
	requestTimeout = 25 * time.Second // under the 30 s that clients wait
	auditTimeout   = 2 * time.Second
	// actionRead is in the audit trail only for a read that was refused.
	actionRead = "read"
)

// Who may call a route.
var (
	admins   = []wire.Role{wire.Admin}
	authors  = []wire.Role{wire.Author}
	devices  = []wire.Role{wire.Device}
	staff    = []wire.Role{wire.Admin, wire.Author}
	everyone = []wire.Role{wire.Admin, wire.Author, wire.Device}
)

// careActions are refused for a patient who is discharged.
var careActions = []string{store.ActionPublish, store.ActionHandled, store.ActionInvite}

// endpoint describes a route.
type endpoint struct {
	pattern string // as for http.ServeMux
	id      string
	summary string
	roles   []wire.Role // nil if no token is needed
	status  int         // on success; zero means 200
	maxBody int64       // in bytes; zero means wire.MaxRequestBytes
	// action marks a write: it counts against the caller's rate, is finished even
	// if they hang up, and goes into the audit trail under this name if refused.
	action string
}

func (e endpoint) operation() huma.Operation {
	method, path, _ := strings.Cut(e.pattern, " ")
	op := huma.Operation{
		OperationID: e.id, Method: method, Path: path, Summary: e.summary, DefaultStatus: cmp.Or(e.status, http.StatusOK),
		MaxBodyBytes: cmp.Or(e.maxBody, wire.MaxRequestBytes), BodyReadTimeout: bodyTimeout,
	}
	if e.roles != nil {
		op.Security, op.Description = []map[string][]string{{"bearer": {}}}, "For "+plural(e.roles)+"."
	}
	return op
}

func plural(roles []wire.Role) string {
	var names []string
	for _, role := range roles {
		names = append(names, string(role)+"s")
	}
	return strings.Replace(strings.Join(names, " and "), " and ", ", ", max(0, len(names)-2))
}

// caller is who sent a request.
type caller struct {
	store.Member
	request *http.Request
	// event is what the audit trail gets if the request is refused, provided that
	// it has an action. A handler adds what it learns.
	event wire.AuditEvent
}

type callerKey struct{}

// route adds a JSON route. The caller is admitted before the body is read, and
// whatever error handle returns goes out as a problem.
func route[In, Out any](a *API, e endpoint, handle func(context.Context, *caller, *In) (Out, error)) {
	op := e.operation()
	op.Middlewares = huma.Middlewares{func(hc huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(hc)
		ctx := hc.Context()
		if e.action != "" {
			ctx = context.WithoutCancel(ctx)
		}
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		c := &caller{request: r, event: wire.AuditEvent{Action: e.action}}
		if err := a.admit(ctx, c, e); err != nil {
			writeProblem(w, a.fail(ctx, c, err))
			return
		}
		if e.roles != nil {
			turn, err := a.takeTurn(ctx, c)
			if err != nil {
				writeProblem(w, a.fail(ctx, c, err))
				return
			}
			defer turn.End()
			ctx = turn.Meter(ctx)
		}
		next(huma.WithContext(hc, context.WithValue(ctx, callerKey{}, c)))
	}}
	call := func(ctx context.Context, in *In) (Out, error) {
		c := ctx.Value(callerKey{}).(*caller)
		out, err := handle(ctx, c, in)
		if err != nil {
			p := a.fail(ctx, c, err)
			return out, huma.ErrorWithHeaders(p, problemHeaders(p))
		}
		return withNames(ctx, a, c, out), nil
	}
	if e.status == http.StatusNoContent {
		huma.Register(a.huma, op, func(ctx context.Context, in *In) (*struct{}, error) {
			_, err := call(ctx, in)
			return nil, err
		})
		return
	}
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*struct{ Body Out }, error) {
		out, err := call(ctx, in)
		return &struct{ Body Out }{out}, err
	})
}

// rawRoute adds a route that handles HTTP itself, and puts op in the OpenAPI description.
func (a *API) rawRoute(e endpoint, op huma.Operation, handle func(http.ResponseWriter, *caller) error) {
	op.Responses["default"] = &huma.Response{Description: "Error", Content: a.content("application/problem+json", wire.Problem{})}
	a.huma.OpenAPI().AddOperation(&op)
	a.mux.HandleFunc(e.pattern, func(w http.ResponseWriter, r *http.Request) {
		c := &caller{request: r, event: wire.AuditEvent{Action: e.action}}
		if err := handle(w, c); err != nil {
			writeProblem(w, a.fail(r.Context(), c, err))
		}
	})
}

func (a *API) content(mediaType string, example any) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeOf(example), true, "")}}
}

func (c *caller) token() string { return access.Bearer(c.request.Header.Get("Authorization")) }

// authenticate finds out from the store who the caller is.
func (a *API) authenticate(ctx context.Context, c *caller, roles []wire.Role) (err error) {
	token := c.token()
	if token == "" {
		return store.ErrUnknownToken
	}
	if c.Member, err = a.Store.Authenticate(ctx, token); err != nil {
		return err
	}
	if !slices.Contains(roles, c.Role) {
		return refuse(codeForbidden, "", "This is for "+plural(roles)+", and you joined as "+withArticle(c.Role)+".")
	}
	if c.Replaces != "" {
		if err := a.Store.TakeOver(ctx, c.Member); err != nil { // which must not keep corrections from it
			a.Log.Warn("a device's earlier membership could not be ended yet", "device", c.ID, "error", err)
		}
	}
	return nil
}

func withArticle(role wire.Role) string {
	if role == wire.Device {
		return "a device"
	}
	return "an " + string(role)
}

func (a *API) admit(ctx context.Context, c *caller, e endpoint) error {
	if e.roles == nil {
		return nil
	}
	if err := a.authenticate(ctx, c, e.roles); err != nil {
		return err
	}
	if e.action != "" {
		return a.countWrite(c)
	}
	return nil
}

func (a *API) countWrite(c *caller) error {
	if a.writes.Allow(c.ID) {
		return nil
	}
	return refuse(wire.CodeRateLimited, "", "A member may write "+strconv.FormatFloat(a.WriteRate, 'f', -1, 64)+" times a second.")
}

// patient returns a patient that the caller may read. Every route about a patient starts here.
func (a *API) patient(ctx context.Context, c *caller, id string) (wire.Patient, error) {
	if !record.ValidID(id) {
		return wire.Patient{}, store.ErrNotFound
	}
	c.event.Patient = id
	patient, err := a.Store.Authorize(ctx, c.Member, id)
	if c.Role == wire.Device {
		patient.Phone = ""
	}
	switch {
	case errors.Is(err, store.ErrNotFound) && c.event.Action == "":
		// A page left open is no attempt to read what its reader has lost.
		if c.request.Header.Get(wire.RefreshHeader) == "" || !a.Store.Lost(ctx, c.Member, id) {
			c.event.Action = actionRead
		}
	case err == nil && !patient.DischargedAt.IsZero() && slices.Contains(careActions, c.event.Action):
		return patient, store.ErrDischarged
	}
	return patient, err
}

// fail turns an error into its problem, logs a fault and audits a refusal.
func (a *API) fail(ctx context.Context, c *caller, err error) *wire.Problem {
	p := problemFor(err)
	if p.Status >= http.StatusInternalServerError {
		if c.request.Context().Err() == nil {
			// The pattern, since the path names a patient.
			a.Log.Error("a request failed", "route", c.request.Pattern, "code", p.Code, "error", err)
		}
		return p
	}
	p = withNames(ctx, a, c, p)
	// Without a member, only a failed join is worth a record: anyone can send a bad token.
	if c.event.Action == "" || p.Code == wire.CodeUnauthorized || !a.refusals.Allow(c.ID) {
		return p
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auditTimeout)
	defer cancel()
	c.event.Actor, c.event.Refused = c.ID, p.Code
	if err := a.Store.Audit(ctx, c.event); err != nil {
		a.Log.Warn("a refusal is missing from the audit trail", "route", c.request.Pattern, "code", p.Code, "error", err)
	}
	return p
}

// Parameters that several routes take.
type (
	// PatientParam is exported only because huma passes over an unexported embedded struct.
	PatientParam struct {
		Patient string `path:"id" doc:"The patient's id."`
	}
	// TopicParam names a topic.
	TopicParam struct {
		PatientParam
		Topic string `path:"topic" doc:"The topic's id."`
	}
	// PageParam names a page of a list.
	PageParam struct {
		Page string `query:"page" doc:"The last page's next. Leave it out for the first."`
	}
)

// pageOf never has null for its items.
func pageOf[T any](items []T, next string) wire.Page[T] {
	return wire.Page[T]{Items: append([]T{}, items...), Next: next}
}
