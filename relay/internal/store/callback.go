package store

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/shared/wire"
)

// callbackField, in a patient's state, is the request for a call that is waiting.
const callbackField = "callback"

// Why a callback cannot be answered.
var (
	ErrAskedAgain = errors.New("the patient has asked for a call again")
	ErrNoCallback = errors.New("no request for a call is waiting")
)

// answeredCallback is a callback in the history.
type answeredCallback struct {
	wire.Callback
	Actor string `json:"actor"`
}

// newCallbackID is short enough to type, and random so that a restore cannot reuse one.
func newCallbackID() string { return strings.ToLower(rand.Text()[:8]) }

// openCallback takes a damaged value for a request of which nothing else is known.
func (s *Store) openCallback(p space, sealed string) *wire.Callback {
	if sealed == "" {
		return nil
	}
	var waiting wire.Callback
	if s.openJSON(p.state(), callbackField, sealed, &waiting) != nil {
		return &wire.Callback{ID: "damaged"}
	}
	return &waiting
}

// RequestCallback starts a request for a call, or adds to the one that is waiting. The audit
// trail gets each new request, device and topic, so that repeating one stores nothing more.
func (s *Store) RequestCallback(ctx context.Context, device Member, topic string) (waiting wire.Callback, err error) {
	p, asker := s.space(device.Patient), wire.Asker{Device: device.ID, Label: device.Label, For: device.For}
	err = retry(func() error {
		sealed, err := s.get(ctx, p.state(), callbackField)
		if err != nil {
			return err
		}
		now := time.Now().UTC()
		waiting = wire.Callback{Since: now}
		if before := s.openCallback(p, sealed[0]); before != nil && !before.Since.IsZero() {
			waiting = *before
		}
		waiting.ID, waiting.AskedAt = newCallbackID(), now
		known := len(waiting.By) + len(waiting.Topics)
		if !slices.Contains(waiting.By, asker) {
			waiting.By = append(waiting.By, asker)
		}
		if topic != "" {
			waiting.Topics = append(slices.DeleteFunc(waiting.Topics, func(t string) bool { return t == topic }), topic)
		}

		var c change
		c.requirePatient(p)
		c.require(p.state(), grantField(device.ID), s.proof(p, device.ID), ErrNotFound)
		c.require(p.state(), callbackField, sealed[0], errMoved)
		c.do("HSET", p.state(), callbackField, s.sealJSON(p.state(), callbackField, waiting))
		if len(waiting.By)+len(waiting.Topics) > known {
			s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionRequestCallback, Actor: device.ID, Patient: device.Patient, Topic: topic})
		}
		s.lookAgain(&c, p)
		return s.commit(ctx, &c)
	})
	return waiting, err
}

// AnswerCallback moves the waiting request to the history, provided that it still has
// this id. It is no telling. The same answer sent again is recorded once.
func (s *Store) AnswerCallback(ctx context.Context, actor, patient, id string, call wire.Handled) (answered wire.Callback, err error) {
	p := s.space(patient)
	err = retry(func() error {
		sealed, count, err := s.readCallbacks(ctx, p)
		if err != nil {
			return err
		}
		var c change
		c.requirePatient(p)
		waiting := s.openCallback(p, sealed)
		if waiting == nil || waiting.ID != id {
			last, err := s.answeredCallbacks(ctx, p, count, 1)
			switch {
			case err != nil:
				return err
			case len(last) > 0 && last[0].ID == id && last[0].Actor == actor && last[0].Handled.Note == call.Note:
				// Changes nothing, but waits for the replicas as the first call did.
				answered = last[0].Callback
				return s.commit(ctx, &c)
			case waiting == nil:
				return ErrNoCallback
			}
			return ErrAskedAgain
		}
		answered, answered.Handled = *waiting, &call
		field := strconv.Itoa(count + 1)
		c.require(p.state(), callbackField, sealed, errMoved)
		c.do("HSET", p.callbacks(), field, s.sealJSON(p.callbacks(), field, answeredCallback{answered, actor}))
		c.do("HDEL", p.state(), callbackField)
		s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionAnswerCallback, Actor: actor, Patient: patient})
		s.lookAgain(&c, p)
		return s.commit(ctx, &c)
	})
	return answered, err
}

// readCallbacks returns the waiting request, sealed, and how many have been answered.
func (s *Store) readCallbacks(ctx context.Context, p space) (sealed string, answered int, err error) {
	var state *redis.SliceCmd
	var count *redis.IntCmd
	err = s.pipeline(ctx, func(pipe redis.Pipeliner) {
		state, count = pipe.HMGet(ctx, p.state(), callbackField), pipe.HLen(ctx, p.callbacks())
	})
	if err != nil {
		return "", 0, err
	}
	return texts(state.Val())[0], int(count.Val()), nil
}

// answeredCallbacks returns up to n from a number downwards, and passes over a damaged one.
func (s *Store) answeredCallbacks(ctx context.Context, p space, from, n int) (all []answeredCallback, err error) {
	var fields []string
	for ; from > 0 && len(fields) < n; from-- {
		fields = append(fields, strconv.Itoa(from))
	}
	sealed, err := s.get(ctx, p.callbacks(), fields...)
	for i := range sealed {
		var one answeredCallback
		if s.openJSON(p.callbacks(), fields[i], sealed[i], &one) == nil {
			one.Handled.ByID = one.Actor // which an earlier relay kept here alone
			all = append(all, one)
		}
	}
	return all, err
}

// Callbacks returns a page of a patient's requests for a call, newest first, and the
// token of the next page if there is one.
func (s *Store) Callbacks(ctx context.Context, patient, page string) (all []wire.Callback, next string, err error) {
	p := s.space(patient)
	sealed, from, err := s.readCallbacks(ctx, p)
	if err != nil {
		return nil, "", err
	}
	if page != "" {
		n, err := strconv.ParseUint(page, 10, 31)
		if err != nil || n == 0 {
			return nil, "", ErrBadPage
		}
		from = min(from, int(n))
	} else if waiting := s.openCallback(p, sealed); waiting != nil {
		all = append(all, *waiting)
	}
	answered, err := s.answeredCallbacks(ctx, p, from, pageSize)
	for _, one := range answered {
		all = append(all, one.Callback)
	}
	if from > pageSize {
		next = strconv.Itoa(from - pageSize)
	}
	return all, next, err
}
