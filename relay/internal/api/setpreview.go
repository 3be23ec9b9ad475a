package api

import (
	"context"

	"github.com/unsay/unsay/relay/internal/share"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addSetPreviewRoute() {
	route(a, endpoint{
		pattern: "POST /v1/patients/{id}/changesets/preview", id: "previewSet", roles: authors, maxBody: wire.MaxTableBytes,
		summary: "Turn the rows of a plan table into a change set to sign, and show what would be said",
	}, a.previewSet)
}

func (a *API) previewSet(ctx context.Context, c *caller, in *struct {
	PatientParam
	Body wire.SetDraft
}) (wire.SetPreview, error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err != nil {
		return wire.SetPreview{}, err
	}
	share.Count(ctx, func() (bytes int) {
		for _, row := range in.Body.Rows {
			bytes += len(row.Text) + len(row.Topic)
		}
		return bytes
	})
	return a.Care.PreviewSet(ctx, c.Member, patient, in.Body)
}
