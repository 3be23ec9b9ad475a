package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/alert"
	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/relay/internal/hub"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var must = storetest.Must

// relay is one node, on a store that holds a patient, an admin and an author.
type relay struct {
	*storetest.World
	api *API
	url string
}

func start(t *testing.T, options ...func(*Config)) *relay {
	t.Parallel()
	return startNode(storetest.Embedded(t), options...)
}

func startNode(w *storetest.World, options ...func(*Config)) *relay {
	log, st := slog.New(slog.DiscardHandler), store.New(w.Backend, w.Keys)
	cfg := Config{Store: st, Care: &care.Service{Store: st, OverdueAfter: 15 * time.Minute}, Hub: hub.New(st, log), Keys: w.Keys, Log: log, WriteRate: 1e6, WriteBurst: 1e6}
	cfg.Alerts = alert.New(alert.Config{Store: st})
	for _, option := range options {
		option(&cfg)
	}
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { cfg.Hub.Run(ctx) })
	r := &relay{World: w, api: New(cfg)}
	server := httptest.NewServer(r.api)
	w.T.Cleanup(func() {
		server.Close()
		stop()
		running.Wait()
	})
	r.url = server.URL
	return r
}

func (r *relay) as(who storetest.Person) *client.Client {
	return &client.Client{URL: r.url, Token: who.Token}
}

func (r *relay) post(who storetest.Person, claims record.Claims) (wire.Published, error) {
	return r.as(who).Publish(r.T.Context(), storetest.Patient, who.Sign(claims).JWS)
}

type reply struct {
	status int
	header http.Header
	body   string
}

// request sends "METHOD /path" with a JSON body, and headers as names and values.
func (r *relay) request(who storetest.Person, line, body string, headers ...string) reply {
	r.T.Helper()
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(r.T.Context(), method, r.url+path, strings.NewReader(body))
	must(r.T, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+who.Token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	must(r.T, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	must(r.T, err)
	return reply{resp.StatusCode, resp.Header, string(data)}
}

// problem returns an error that is a *wire.Problem only if the reply is a proper one.
func (r reply) problem() error {
	var p wire.Problem
	if json.Unmarshal([]byte(r.body), &p) != nil || p.Status != r.status || r.header.Get("Content-Type") != "application/problem+json" {
		return errors.New("no problem: " + r.body)
	}
	return &p
}

func refusedWith(t *testing.T, err error, code wire.Code, field string) wire.Problem {
	t.Helper()
	p, ok := errors.AsType[*wire.Problem](err)
	if !ok || p.Code != code || p.Field != field {
		t.Fatalf("got %#v, want %s of %q", err, code, field)
	}
	return *p
}

func errOf[T any](_ T, err error) error { return err }
