package store

import (
	"bytes"
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/store/backend"
)

const (
	alertsKey   = "unsay:{directory}:alerts"
	leasesField = "leases"
)

// Alerts returns what the nodes' alerters share, or nothing if it is absent or damaged.
func (s *Store) Alerts(ctx context.Context) ([]byte, error) {
	plain, _, err := s.readAlerts(ctx)
	return plain, err
}

func (s *Store) readAlerts(ctx context.Context) (plain []byte, sealed string, err error) {
	fields, err := s.get(ctx, alertsKey, leasesField)
	if err != nil {
		return nil, "", err
	}
	plain, _ = s.keys.Open(slot(alertsKey, leasesField), fields[0])
	return plain, fields[0], nil
}

// ChangeAlerts replaces that with what update makes of it, calling update again if another node wrote meanwhile.
func (s *Store) ChangeAlerts(ctx context.Context, update func(old []byte) []byte) error {
	return retry(func() error {
		old, sealed, err := s.readAlerts(ctx)
		if err != nil {
			return err
		}
		plain := update(old)
		if bytes.Equal(plain, old) {
			return nil
		}
		var c change
		c.require(alertsKey, leasesField, sealed, errMoved)
		c.do("HSET", alertsKey, leasesField, s.seal(alertsKey, leasesField, plain))
		return s.commit(ctx, &c)
	})
}

// HasMembers reports whether anyone has ever joined. If not, the store is new or was flushed.
func (s *Store) HasMembers(ctx context.Context) (bool, error) {
	n, err := query(ctx, s, func(pipe redis.Pipeliner) reply[int64] { return pipe.Exists(ctx, MembersKey) })
	if n > 0 {
		s.hadMembers.Store(true)
	}
	return n > 0, err
}

// InUse is HasMembers for a caller with no keys.
func InUse(ctx context.Context, b backend.Backend) (bool, error) {
	return (&Store{backend: b}).HasMembers(ctx)
}
