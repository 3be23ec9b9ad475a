package rig

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Page is an alert that a Pager accepted.
type Page struct {
	Type, Text string
	Timestamp  time.Time
	Data       struct {
		Patients, OldestWaitSeconds int
		Reasons                     map[string]int
		Link                        string
	}
	Received time.Time `json:"-"`
	Raw      string    `json:"-"`
}

// Pager takes a relay's webhooks, and refuses any that the Standard Webhooks library does not verify.
type Pager struct {
	*httptest.Server
	Env   []string     // gives a relay the secret
	Pings atomic.Int64 // GET requests
	pages feed[Page]
}

// StartPager listens on loopback until Close.
func StartPager() *Pager {
	key := []byte(rand.Text())
	verifier, _ := standardwebhooks.NewWebhookRaw(key) // it refuses only an empty key
	p := &Pager{Env: []string{"UNSAY_ALERT_SECRET=whsec_" + base64.StdEncoding.EncodeToString(key)}}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // part of one does not verify
		page := Page{Received: time.Now(), Raw: string(body)}
		switch {
		case r.Method == http.MethodGet:
			p.Pings.Add(1)
		case verifier.Verify(body, r.Header) != nil || json.Unmarshal(body, &page) != nil:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			p.pages.add(page)
		}
	}))
	return p
}

// Pages returns all so far, in order.
func (p *Pager) Pages() []Page { return p.pages.all() }

// Await returns the first page of a type at or after from, and the index that follows it.
func (p *Pager) Await(kind string, from int) (page Page, next int, err error) {
	page, index, err := p.pages.await("an alert of type "+kind, from, nil, func(page Page) bool { return page.Type == kind })
	return page, index + 1, err
}
