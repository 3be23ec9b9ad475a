package api

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/unsay/unsay/relay/internal/plantable"
	"github.com/unsay/unsay/relay/internal/share"
	"github.com/unsay/unsay/shared/wire"
)

// tableCost is how many bytes of a member's share each byte of a file takes, once unpacked.
const tableCost = 8

func (a *API) addTableRoutes() {
	// A node reads one file at a time, so that files never take more than one core from corrections.
	reading := semaphore.NewWeighted(1)
	e := endpoint{pattern: "POST /v1/tables", id: "table", summary: "Read a CSV, XLSX or FHIR JSON file as rows; nothing is stored", roles: staff, maxBody: wire.MaxTableBytes}
	route(a, e, func(ctx context.Context, c *caller, in *struct {
		Patient string `query:"patient" doc:"Whom the rows are for, to check against whom FHIR is about."`
		RawBody []byte
	}) (table wire.Table, err error) {
		options := plantable.Options{Now: time.Now()}
		if in.Patient != "" {
			if options.Patient, err = a.patient(ctx, c, in.Patient); err != nil {
				return table, err
			}
		}
		if reading.Acquire(ctx, 1) != nil {
			return table, refuse(wire.CodeRateLimited, "", "The relay is busy reading other files.")
		}
		defer reading.Release(1)
		share.Count(ctx, func() int { return tableCost * plantable.Weight(in.RawBody) })
		return plantable.Read(in.RawBody, options), nil
	})
	// So that an empty file is told that it is empty, and not that it should be JSON.
	a.huma.OpenAPI().Paths["/v1/tables"].Post.RequestBody.Required = false
}
