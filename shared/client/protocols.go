package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/unsay/unsay/shared/wire"
)

// PreviewSet turns one patient's rows into claims to sign, and shows what would be said.
func (c *Client) PreviewSet(ctx context.Context, patient string, draft wire.SetDraft) (wire.SetPreview, error) {
	return call[wire.SetPreview](ctx, c, http.MethodPost, patientPath(patient, "changesets", "preview"), draft)
}

// Protocols lists the team's protocols and the examples, without their rows.
func (c *Client) Protocols(ctx context.Context) ([]wire.Protocol, error) {
	return list[wire.Protocol](ctx, c, "/v1/protocols", url.Values{})
}

// Protocol returns a protocol with its rows.
func (c *Client) Protocol(ctx context.Context, name string) (wire.Protocol, error) {
	return call[wire.Protocol](ctx, c, http.MethodGet, protocolPath(name), nil)
}

// AddProtocol has the relay check a table and keep it. Sending the same again is harmless.
func (c *Client) AddProtocol(ctx context.Context, name string, draft wire.ProtocolDraft) (wire.Protocol, error) {
	return call[wire.Protocol](ctx, c, http.MethodPost, protocolPath(name), draft)
}

// RemoveProtocol changes no patient's plan.
func (c *Client) RemoveProtocol(ctx context.Context, name string) error {
	_, err := c.send(ctx, http.MethodDelete, protocolPath(name), "", nil, nil)
	return err
}

func protocolPath(name string) string { return "/v1/protocols/" + url.PathEscape(name) }
