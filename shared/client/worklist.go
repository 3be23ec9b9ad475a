package client

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/unsay/unsay/shared/wire"
)

// Worklist returns every page of the member's worklist as one, most urgent first.
func (c *Client) Worklist(ctx context.Context) (wire.Worklist, error) {
	all := wire.Worklist{Items: []wire.WorklistRow{}}
	for page := ""; ; {
		got, err := c.WorklistPage(ctx, page)
		if err != nil {
			return wire.Worklist{}, err
		}
		// A row that has become less urgent since the last page comes again.
		all.Items = append(slices.DeleteFunc(all.Items, func(row wire.WorklistRow) bool {
			return slices.ContainsFunc(got.Items, func(again wire.WorklistRow) bool { return again.Key == row.Key })
		}), got.Items...)
		all.Total, all.Time, all.Incomplete = len(all.Items), got.Time, all.Incomplete || got.Incomplete
		all.Unconfirmed = got.Unconfirmed
		if page = got.Next; page == "" {
			return all, nil
		}
	}
}

// WorklistPage returns one page of it. The empty token is the first.
func (c *Client) WorklistPage(ctx context.Context, page string) (wire.Worklist, error) {
	return call[wire.Worklist](ctx, c, http.MethodGet, "/v1/worklist?page="+url.QueryEscape(page), nil)
}
