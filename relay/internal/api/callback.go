package api

import (
	"cmp"
	"context"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addCallbackRoutes() {
	route(a, endpoint{pattern: "POST /v1/patients/{id}/callbacks", id: "requestCallback", summary: "Ask that someone telephone", roles: devices, action: store.ActionRequestCallback}, a.requestCallback)
	route(a, endpoint{pattern: "GET /v1/patients/{id}/callbacks", id: "callbacks", summary: "The requests for a call, newest first", roles: staff}, a.callbacks)
	route(a, endpoint{pattern: "POST /v1/patients/{id}/callbacks/handled", id: "answerCallback", summary: "Record the call that was asked for", roles: staff, action: store.ActionAnswerCallback}, a.answerCallback)
}

func (a *API) requestCallback(ctx context.Context, c *caller, in *struct {
	PatientParam
	Body *wire.CallbackRequest
}) (wire.CallbackReceipt, error) {
	if _, err := a.patient(ctx, c, in.Patient); err != nil {
		return wire.CallbackReceipt{}, err
	}
	return a.Care.RequestCallback(ctx, c.Member, cmp.Or(in.Body, &wire.CallbackRequest{}).Topic)
}

func (a *API) callbacks(ctx context.Context, c *caller, in *struct {
	PatientParam
	PageParam
}) (wire.Page[wire.Callback], error) {
	if _, err := a.patient(ctx, c, in.Patient); err != nil {
		return wire.Page[wire.Callback]{}, err
	}
	all, next, err := a.Store.Callbacks(ctx, in.Patient, in.Page)
	return pageOf(all, next), err
}

func (a *API) answerCallback(ctx context.Context, c *caller, in *struct {
	PatientParam
	Body wire.CallbackAnswer
}) (wire.Callback, error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err != nil {
		return wire.Callback{}, err
	}
	return a.Care.AnswerCallback(ctx, c.Member, patient, in.Body)
}
