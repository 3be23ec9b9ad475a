package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/unsay/unsay/shared/wire"
)

// Table has the relay read a CSV, XLSX or FHIR JSON file. It stores nothing. With a
// patient, it points out FHIR resources that are about someone else.
func (c *Client) Table(ctx context.Context, file []byte, patient string) (table wire.Table, err error) {
	path := "/v1/tables"
	if patient != "" {
		path += "?patient=" + url.QueryEscape(patient)
	}
	_, err = c.send(ctx, http.MethodPost, path, "application/octet-stream", file, &table)
	return table, err
}

// Find returns one page of a search of the caller's patients.
func (c *Client) Find(ctx context.Context, search wire.Search) (wire.Found, error) {
	return call[wire.Found](ctx, c, http.MethodPost, "/v1/find", search)
}
