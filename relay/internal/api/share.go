package api

import (
	"context"

	"github.com/unsay/unsay/relay/internal/share"
)

// DefaultReadRate is in MiB a second.
const DefaultReadRate = 8

// shares are apart, so that nothing a clinician reads can delay their correction.
type shares struct{ reads, writes *share.Pool }

func newShares(mib int) shares {
	rate := int64(mib) << 20
	return shares{
		reads: share.NewPool(share.Terms{Rate: rate, Burst: 8 * rate, Fee: 8 << 10, Lanes: 4, Crowding: 8}),
		// An ordinary change reads next to nothing, but a new topic reads the plan.
		writes: share.NewPool(share.Terms{Rate: rate, Burst: 32 * rate, Lanes: share.MaxTurns}),
	}
}

// takeTurn waits until the caller's share allows a request.
func (a *API) takeTurn(ctx context.Context, c *caller) (*share.Turn, error) {
	pool := a.shares.reads
	if c.event.Action != "" {
		pool = a.shares.writes
	}
	return pool.Begin(ctx, c.ID)
}
