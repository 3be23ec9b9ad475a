package store

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/shared/wire"
)

// CountPatients returns how many keys PatientKeys has for m, in all its pages.
func (s *Store) CountPatients(ctx context.Context, m Member) (int, error) {
	n, err := query(ctx, s, func(pipe redis.Pipeliner) reply[int64] {
		if m.Role == wire.Admin {
			return pipe.ZCard(ctx, patientsKey)
		}
		return pipe.HLen(ctx, grantsKey(m.ID))
	})
	if err != nil {
		return 0, fmt.Errorf("count patients: %w", err)
	}
	return int(n), nil
}

// GrantsLost reports whether the patient's state is too damaged to say whose they are.
func (g Glance) GrantsLost() bool { return g.Mark == "damaged" }
