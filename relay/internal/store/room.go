package store

import (
	"context"
	"slices"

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

// Step is a topic's head, which has version 0 if there is none, and the claims that follow it.
type Step struct{ Head, Next record.Claims }

// grows reports whether the step brings a new topic, or one that comes back. Only those can be refused, and so never a change.
func (s Step) grows() bool { return s.Head.Version == 0 || reinstates(s.Head, s.Next) }

// room returns how many topics the patient may have after the steps, or ErrTooManyTopics.
func (p Plan) room(steps ...Step) (int, error) {
	all, withdrawn := len(p.Heads), 0
	for _, h := range p.Heads {
		if h.Action == record.Withdraw {
			withdrawn++
		}
	}
	for _, s := range steps {
		if s.Head.Version == 0 {
			all++
		}
		if s.Head.Action == record.Withdraw {
			withdrawn--
		}
		if s.Next.Action == record.Withdraw {
			withdrawn++
		}
	}
	room := MaxTopicsEver
	for _, s := range steps {
		live := s.grows() && s.Next.Action != record.Withdraw
		if live && all-withdrawn > MaxTopics || s.Head.Version == 0 && all > MaxTopicsEver {
			return 0, &TopicError{s.Next.Topic, s.Next.Version, ErrTooManyTopics}
		}
		if live {
			room = min(room, MaxTopics+withdrawn)
		}
	}
	return room, nil
}

// Room is RoomForAll for one step.
func (s *Store) Room(ctx context.Context, head, next record.Claims) (int, error) {
	return s.RoomForAll(ctx, Step{head, next})
}

// RoomForAll is room for one patient's plan as it stands. It reads the plan only if it must.
func (s *Store) RoomForAll(ctx context.Context, steps ...Step) (int, error) {
	if !slices.ContainsFunc(steps, Step.grows) {
		return MaxTopics, nil
	}
	patient := steps[0].Next.Patient
	held, err := query(ctx, s, func(pipe redis.Pipeliner) reply[int64] { return pipe.HLen(ctx, s.space(patient).heads()) })
	if err != nil || int(held)+len(steps) <= MaxTopics {
		return MaxTopics, err
	}
	plan, err := s.Plan(ctx, patient)
	if err != nil {
		return 0, err
	}
	return plan.room(steps...)
}
