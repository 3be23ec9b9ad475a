// Package api is the relay's HTTP interface, which docs/api.md describes.
//
// Each subject has a file, with a method that adds its routes. route.go holds what
// they share, and problem.go every refusal.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/alert"
	"github.com/unsay/unsay/relay/internal/cache"
	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/relay/internal/console"
	"github.com/unsay/unsay/relay/internal/hub"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/seal"
)

const readyTimeout = time.Second

// Config is what the API is made of.
type Config struct {
	Store *store.Store
	Care  *care.Service
	Hub   *hub.Hub
	Keys  *seal.Keyring
	Log   *slog.Logger

	Alerts *alert.Alerter

	// PublicURL is the relay's address in invites. Empty means the one that the inviter used.
	PublicURL  string
	Proxies    access.Proxies
	WriteRate  float64 // a second, for each member
	WriteBurst int
	ReadRate   int // in MiB a second, for each member; 0 means DefaultReadRate
}

// API is an http.Handler.
type API struct {
	Config
	mux  *http.ServeMux
	huma huma.API

	// authors saves a publish one read. It is by token hash, and can be stale:
	// the append script is what knows of a revocation.
	authors     *cache.Map[string, store.Member]
	writes      *access.Limiter // by member
	failedJoins *access.Limiter // by source
	refusals    *access.Limiter // by member: how many reach the audit trail
	shares      shares
}

// New returns the relay's routes.
func New(cfg Config) *API {
	a := &API{
		Config: cfg, mux: http.NewServeMux(),
		authors:     cache.New[string, store.Member](4096),
		writes:      access.NewLimiter(cfg.WriteRate, cfg.WriteBurst),
		failedJoins: access.NewLimiter(1.0/3, 20),
		refusals:    access.NewLimiter(1, 60),
		shares:      newShares(cmp.Or(cfg.ReadRate, DefaultReadRate)),
	}
	spec := huma.DefaultConfig("Unsay relay", "1")
	spec.CreateHooks, spec.OpenAPIPath, spec.DocsPath, spec.SchemasPath = nil, "", "", ""
	spec.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	a.huma = humago.New(a.mux, spec)

	a.addInviteRoutes()
	a.addJoinRoutes()
	a.addMemberRoutes()
	a.addPatientRoutes()
	a.addDirectoryRoute()
	a.addPlanRoutes()
	a.addPublishRoute()
	a.addPreviewRoute()
	a.addChangeSetRoute()
	a.addSetPreviewRoute()
	a.addTableRoutes()
	a.addProtocolRoutes()
	a.addFindRoute()
	a.addDeliveryRoutes()
	a.addWorklistRoute()
	a.addCallbackRoutes()
	a.addStreamRoute()
	a.addAlertsRoute()
	a.addServiceRoutes()
	pages := console.Handler()
	for _, pattern := range []string{"GET /{$}", "GET /join", "GET /verify", "GET /console/"} {
		a.mux.Handle(pattern, pages)
	}
	return a
}

func (a *API) addServiceRoutes() {
	type health struct {
		Status string `json:"status" enum:"ok"`
	}
	route(a, endpoint{pattern: "GET /healthz", id: "health", summary: "The process is up"},
		func(context.Context, *caller, *struct{}) (health, error) { return health{"ok"}, nil })
	route(a, endpoint{pattern: "GET /readyz", id: "ready", summary: "The store answers"},
		func(ctx context.Context, _ *caller, _ *struct{}) (health, error) {
			ctx, cancel := context.WithTimeout(ctx, readyTimeout)
			defer cancel()
			return health{"ok"}, a.Store.Ping(ctx)
		})
	a.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, "application/json", a.huma.OpenAPI())
	})
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if _, pattern := a.mux.Handler(r); pattern != "" {
		a.mux.ServeHTTP(w, r)
		return
	}
	methods := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost, http.MethodDelete}, func(method string) bool {
		probe := *r
		probe.Method = method
		_, pattern := a.mux.Handler(&probe)
		return pattern == ""
	})
	if len(methods) == 0 {
		writeProblem(w, refuse(codeNoRoute, "", ""))
		return
	}
	w.Header().Set("Allow", strings.Join(methods, ", "))
	writeProblem(w, refuse(codeWrongMethod, "", ""))
}

func writeJSON(w http.ResponseWriter, status int, contentType string, body any) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}
