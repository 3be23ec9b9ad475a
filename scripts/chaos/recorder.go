package main

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/shared/record"
)

// recorder collects the history from every goroutine of a run.
type recorder struct {
	began time.Time

	mu      sync.Mutex
	history history.History
	byJWS   map[string]history.ID
}

func (r *recorder) now() history.Time { return time.Since(r.began) }

func (r *recorder) edit(change func(*history.History)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.history)
}

// snapshot returns a copy that later events leave alone.
func (r *recorder) snapshot() *history.History {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.history
	h.Revisions, h.Hosts = slices.Clone(h.Revisions), slices.Clone(h.Hosts)
	return &h
}

// signed records a revision. Signing the same claims in the same second gives the same one.
func (r *recorder) signed(revision history.Revision, jws string) history.ID {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byJWS[jws] == 0 {
		revision.ID = history.ID(len(r.history.Revisions) + 1)
		r.history.Revisions, r.byJWS[jws] = append(r.history.Revisions, revision), revision.ID
	}
	return r.byJWS[jws]
}

// identify returns the revision that an envelope from a relay holds.
func (r *recorder) identify(envelope string) (history.ID, error) {
	revision, err := record.Decode(envelope)
	r.mu.Lock()
	defer r.mu.Unlock()
	if id := r.byJWS[revision.JWS]; err == nil && id != 0 {
		return id, nil
	}
	return 0, fmt.Errorf("a relay holds a revision that no author signed: %q", envelope)
}
