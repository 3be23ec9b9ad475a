package store

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/shared/record"
)

// The most topics that a patient may have: those not withdrawn, and all.
const (
	MaxTopics     = 200
	MaxTopicsEver = 1000
)

// reinstates reports whether next would bring a withdrawn topic back.
func reinstates(head, next record.Claims) bool {
	return head.Action == record.Withdraw && next.Action != record.Withdraw
}

// room returns how many topics the patient may have before next, or ErrTooManyTopics.
// Only a new topic or one that comes back can be refused, and so never a change.
func (p Plan) room(head, next record.Claims) (int, error) {
	room := MaxTopics
	for _, h := range p.Heads {
		if h.Action == record.Withdraw {
			room++
		}
	}
	if next.Action == record.Withdraw {
		room = MaxTopicsEver
	}
	if reinstates(head, next) && len(p.Heads) >= room || head.Version == 0 && len(p.Heads) >= min(room, MaxTopicsEver) {
		return 0, ErrTooManyTopics
	}
	return min(room, MaxTopicsEver), nil
}

// Room is room for the plan as it stands, where next follows head. It reads the plan only if it must.
func (s *Store) Room(ctx context.Context, head, next record.Claims) (int, error) {
	if head.Version > 0 && !reinstates(head, next) {
		return MaxTopics, nil
	}
	held, err := query(ctx, s, func(pipe redis.Pipeliner) reply[int64] { return pipe.HLen(ctx, s.space(next.Patient).heads()) })
	if err != nil || held < MaxTopics {
		return MaxTopics, err
	}
	plan, err := s.Plan(ctx, next.Patient)
	if err != nil {
		return 0, err
	}
	return plan.room(head, next)
}
