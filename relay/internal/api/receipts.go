package api

import (
	"context"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/delivery"
	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const maxNoteLength = 1000

func (a *API) addDeliveryRoutes() {
	route(a, endpoint{pattern: "GET /v1/patients/{id}/receipts", id: "receipts", summary: "How far each spoken topic has got", roles: staff}, a.receipts)
	route(a, endpoint{pattern: "POST /v1/patients/{id}/topics/{topic}/handled", id: "handled", summary: "Record that the patient was told by other means", roles: staff, action: store.ActionHandled}, a.handled)
	route(a, endpoint{pattern: "GET /v1/overdue", id: "overdue", summary: "The changes to telephone about, a page of patients at a time", roles: staff}, a.overdue)
}

func (a *API) receipts(ctx context.Context, c *caller, in *struct {
	PatientParam
	PageParam
	Topic string `query:"topic" doc:"List this topic's revisions instead, newest first."`
}) (page wire.Page[wire.Delivery], err error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err != nil {
		return page, err
	}
	if in.Topic != "" {
		return a.topicReceipts(ctx, patient, in.Topic, in.Page)
	}
	s, err := a.standing(ctx, patient)
	return pageOf(s.deliveries, ""), err
}

// oneTopic is topics for a single topic, which must exist.
func (a *API) oneTopic(ctx context.Context, patient wire.Patient, id string) (t delivery.Topic, head store.Head, err error) {
	r, err := a.reports(ctx, patient)
	if err != nil {
		return t, head, err
	}
	if head, err = a.Store.Head(ctx, patient.ID, id); err != nil {
		return t, head, err
	}
	topics, err := a.topics(ctx, r, head)
	if err != nil {
		return t, head, err
	}
	return topics[0], head, nil
}

// topicReceipts says who was told what, so it includes revoked devices.
func (a *API) topicReceipts(ctx context.Context, patient wire.Patient, topic, token string) (page wire.Page[wire.Delivery], err error) {
	t, head, err := a.oneTopic(ctx, patient, topic)
	if err != nil || head.Audience == record.Assistant {
		return pageOf(page.Items, ""), err
	}
	revisions, next, err := a.Store.History(ctx, head, token)
	if err != nil {
		return page, err
	}
	hashes, introduced := make([]record.Hash, len(revisions)), make([]record.Version, len(revisions))
	for i, r := range revisions {
		hashes[i], introduced[i] = r.Hash, r.Introduced
	}
	origins, err := a.Store.Revisions(ctx, patient.ID, topic, introduced...)
	if err != nil {
		return page, err
	}
	members, err := a.Store.AllDevices(ctx, patient.ID)
	if err != nil {
		return page, err
	}
	receipts, err := a.Store.RevisionReceipts(ctx, patient.ID, members, hashes...)
	if err != nil {
		return page, err
	}
	marks, err := a.Store.Handled(ctx, patient.ID, hashes...)
	if err != nil {
		return page, err
	}
	revoked := slices.DeleteFunc(slices.Clone(members), func(m store.Member) bool { return !m.Revoked() })
	for i, r := range revisions {
		d := t.Past(r.Revision, origins[i].Revision, byDevice(members, receipts[r.Hash]), markOn(marks, r.Hash))
		if r.Version == head.Version {
			d = t.Delivery(time.Now(), a.OverdueAfter)
			d.Receipts = append(d.Receipts, delivery.Record(byDevice(revoked, receipts[r.Hash]))...)
		}
		page.Items = append(page.Items, d)
	}
	return pageOf(page.Items, next), nil
}

func (a *API) handled(ctx context.Context, c *caller, in *struct {
	TopicParam
	Body *wire.HandledRequest
}) (d wire.Delivery, err error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err != nil {
		return d, err
	}
	t, head, err := a.oneTopic(ctx, patient, in.Topic)
	if err != nil {
		return d, err
	}
	c.event.Topic = head.Topic
	if head.Audience == record.Assistant {
		return d, invalid("topic", "is a note for the assistant, which is never told to the patient")
	}
	var req wire.HandledRequest
	if in.Body != nil {
		req = *in.Body
	}
	note := draft.Text(req.Note)
	if err := record.CheckText("note", note, maxNoteLength); err != nil {
		return d, err
	}
	if err := a.checkPassedOn(ctx, head, req.Hash); err != nil {
		return d, err
	}
	// Never before the change that it answers, whatever this node's clock says.
	now := time.Now().UTC()
	if changed := t.ChangedAt(now); changed.After(now) {
		now = changed
	}
	// On the origin, so that it outlasts re-confirmations and no other change.
	t.Handled = &wire.Handled{By: c.Label, At: now, Note: note}
	return t.Delivery(now, a.OverdueAfter), a.Store.PutHandled(ctx, c.ID, head.Origin, *t.Handled)
}

// checkPassedOn refuses a hash that names other words than the present ones.
func (a *API) checkPassedOn(ctx context.Context, head store.Head, hash record.Hash) error {
	if hash == "" || hash == head.Hash || hash == head.Origin.Hash {
		return nil
	}
	recent, _, err := a.Store.History(ctx, head, "")
	if err != nil || slices.ContainsFunc(recent, func(r store.Revision) bool { return r.Hash == hash && r.Version > head.Origin.Version }) {
		return err
	}
	p := conflictProblem(head.Revision)
	p.Field, p.Detail = "hash", "The words have changed since the ones that you passed on. Tell the patient the current words, then record that."
	return p
}
