package api

import (
	"cmp"
	"context"
	"errors"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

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
		revisions, next, err := a.Care.TopicReceipts(ctx, patient, in.Topic, in.Page)
		return pageOf(revisions, next), err
	}
	progress, err := a.Care.Progress(ctx, patient)
	return pageOf(progress.Deliveries, ""), err
}

func (a *API) handled(ctx context.Context, c *caller, in *struct {
	TopicParam
	Body *wire.HandledRequest
}) (wire.Delivery, error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err != nil {
		return wire.Delivery{}, err
	}
	d, err := a.Care.Handled(ctx, c.Member, patient, in.Topic, *cmp.Or(in.Body, &wire.HandledRequest{}))
	if !errors.Is(err, store.ErrNotFound) {
		c.event.Topic = in.Topic
	}
	return d, err
}

func (a *API) overdue(ctx context.Context, c *caller, in *PageParam) (wire.Page[wire.Delivery], error) {
	overdue, next, err := a.Care.Overdue(ctx, c.Member, in.Page)
	return pageOf(overdue, next), err
}
