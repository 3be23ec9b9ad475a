package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/unsay/unsay/shared/wire"
)

// RequestCallback asks, as a device, that someone telephone. The topic may be empty.
func (c *Client) RequestCallback(ctx context.Context, patient, topic string) (wire.CallbackReceipt, error) {
	return call[wire.CallbackReceipt](ctx, c, http.MethodPost, patientPath(patient, "callbacks"), wire.CallbackRequest{Topic: topic})
}

// Callbacks returns a patient's requests for a call, newest first. Only the first can be waiting.
func (c *Client) Callbacks(ctx context.Context, patient string) ([]wire.Callback, error) {
	return list[wire.Callback](ctx, c, patientPath(patient, "callbacks"), url.Values{})
}

// AnswerCallback records the call that a patient asked for.
func (c *Client) AnswerCallback(ctx context.Context, patient string, answer wire.CallbackAnswer) (wire.Callback, error) {
	return call[wire.Callback](ctx, c, http.MethodPost, patientPath(patient, "callbacks", "handled"), answer)
}
