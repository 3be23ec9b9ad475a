package api

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addPlanRoutes() {
	route(a, endpoint{pattern: "GET /v1/patients/{id}/plan", id: "plan", summary: "Each topic's current revision", roles: everyone}, a.plan)
	route(a, endpoint{pattern: "GET /v1/patients/{id}/topics/{topic}", id: "history", summary: "A topic's revisions, newest first", roles: everyone}, a.history)
	route(a, endpoint{pattern: "GET /v1/patients/{id}/topics/{topic}/versions/{n}", id: "revision", summary: "One version of a topic", roles: everyone}, a.revision)
	route(a, endpoint{pattern: "GET /v1/patients/{id}/changes", id: "changes", summary: "The log after a cursor, oldest first", roles: everyone}, a.changes)
	route(a, endpoint{pattern: "GET /v1/patients/{id}/verify", id: "verify", summary: "Recheck a patient's chains, signatures and other records", roles: staff},
		func(ctx context.Context, c *caller, in *PatientParam) (wire.Verification, error) {
			if _, err := a.patient(ctx, c, in.Patient); err != nil && !errors.Is(err, store.ErrDamaged) {
				return wire.Verification{}, err
			}
			return a.Store.Inspect(ctx, in.Patient)
		})
}

// sees takes a topic whose audience is too damaged to tell for an internal one.
func (c *caller) sees(r store.Revision) bool { return r.Audience == record.User || c.SeesInternal() }

func (a *API) plan(ctx context.Context, c *caller, in *PatientParam) (wire.Plan, error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err != nil {
		return wire.Plan{}, err
	}
	plan, err := a.Store.Plan(ctx, patient.ID)
	out := wire.Plan{Patient: patient, Topics: []wire.Revision{}, Cursor: plan.SpokenCursor, Time: time.Now().UTC()}
	if c.SeesInternal() {
		out.Cursor = plan.AllCursor
	}
	for _, head := range plan.Heads {
		if c.sees(head.Revision) {
			out.Topics = append(out.Topics, describe(head.Revision, store.Revision{}, out.Time))
		}
	}
	return out, err
}

// topic returns a topic that the caller may read, and its patient.
func (a *API) topic(ctx context.Context, c *caller, in TopicParam) (wire.Patient, store.Head, error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err != nil {
		return patient, store.Head{}, err
	}
	head, err := a.Store.Head(ctx, patient.ID, in.Topic)
	if err == nil && !c.sees(head.Revision) {
		return patient, store.Head{}, store.ErrNotFound
	}
	c.event.Topic = head.Topic
	return patient, head, err
}

func (a *API) history(ctx context.Context, c *caller, in *struct {
	TopicParam
	PageParam
}) (wire.Page[wire.Revision], error) {
	_, head, err := a.topic(ctx, c, in.TopicParam)
	if err != nil {
		return wire.Page[wire.Revision]{}, err
	}
	revisions, next, err := a.Store.History(ctx, head, in.Page)
	if err != nil {
		return wire.Page[wire.Revision]{}, err
	}
	described, err := a.describeAll(ctx, head, revisions)
	return pageOf(described, next), err
}

// describeAll spells out consecutive revisions of head's topic, newest first.
func (a *API) describeAll(ctx context.Context, head store.Head, revisions []store.Revision) ([]wire.Revision, error) {
	var successor store.Revision
	if len(revisions) > 0 && revisions[0].Version < head.Version {
		found, err := a.Store.Revisions(ctx, head.Patient, head.Topic, revisions[0].Version+1)
		if err != nil {
			return nil, err
		}
		successor = found[0]
	}
	described, now := make([]wire.Revision, len(revisions)), time.Now()
	for i, r := range revisions {
		described[i], successor = describe(r, successor, now), r
	}
	return described, nil
}

// describe spells out r as it stands or, if it has a successor, as it stood when it was
// replaced: an end date that was moved in time ended nothing.
func describe(r, successor store.Revision, now time.Time) wire.Revision {
	d := r.Describe(cmp.Or(successor.WrittenAt, now))
	if d.ReplacedAt = successor.WrittenAt; d.Stage > 0 && !d.ReplacedAt.IsZero() {
		d.Text = d.FirstText
	}
	if d.Overridden { // an author may accept wording that needed no accepting
		_, d.Overridden = draft.Blocking(draft.Wording(r.Claims, record.Claims{}), false)
	}
	return d
}

func (a *API) revision(ctx context.Context, c *caller, in *struct {
	TopicParam
	Version record.Version `path:"n" doc:"The version."`
}) (wire.Revision, error) {
	_, head, err := a.topic(ctx, c, in.TopicParam)
	if err != nil {
		return wire.Revision{}, err
	}
	if in.Version < 1 || in.Version > head.Version {
		return wire.Revision{}, store.ErrNotFound
	}
	found, err := a.Store.Revisions(ctx, in.Patient, in.Topic, in.Version)
	if err != nil {
		return wire.Revision{}, err
	}
	described, err := a.describeAll(ctx, head, found)
	if err != nil {
		return wire.Revision{}, err
	}
	return described[0], nil
}

func (a *API) changes(ctx context.Context, c *caller, in *struct {
	PatientParam
	Since wire.Cursor `query:"since" doc:"A cursor from an earlier answer. Leave it out to start from the beginning."`
}) (wire.Changes, error) {
	if _, err := a.patient(ctx, c, in.Patient); err != nil {
		return wire.Changes{}, err
	}
	if _, err := in.Since.Position(); err != nil && in.Since != "" {
		return wire.Changes{}, invalid("since", "must be a cursor from this relay, such as the one in /plan, and never a time")
	}
	page, _, err := a.Store.Changes(ctx, a.Store.Feed(c.Member, in.Patient), in.Since)
	page.Revisions = append([]wire.Entry{}, page.Revisions...)
	return page, err
}
