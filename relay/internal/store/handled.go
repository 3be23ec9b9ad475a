package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// resendWindow is how soon the same note from the same member is the same call.
const resendWindow = time.Minute

// storedCalls is the calls about one wording. The first release reads the latest.
type storedCalls struct {
	ledger.Call
	Actor   string        `json:"actor,omitempty"` // of the latest
	Earlier []ledger.Call `json:"earlier,omitempty"`
}

// openCalls takes a damaged value for none, which errs towards a telephone call.
func (s *Store) openCalls(p space, hash record.Hash, sealed string) (calls storedCalls, all []ledger.Call) {
	if sealed == "" || s.openJSON(p.handled(), string(hash), sealed, &calls) != nil {
		return storedCalls{}, nil
	}
	calls.ByID = cmp.Or(calls.ByID, calls.Actor)
	return calls, append(calls.Earlier, calls.Call)
}

// PutCall records that the words which origin introduced were passed on by other
// means, and notes it in the audit trail. The same call sent again is recorded once.
func (s *Store) PutCall(ctx context.Context, actor string, origin Revision, call ledger.Call, settlement ledger.Settlement) error {
	p, field := s.space(origin.Patient), string(origin.Hash)
	return retry(func() error {
		var devices *redis.MapStringStringCmd
		var calls, tellings *redis.SliceCmd
		err := s.pipeline(ctx, func(pipe redis.Pipeliner) {
			devices, calls = pipe.HGetAll(ctx, p.devices()), pipe.HMGet(ctx, p.handled(), field)
			tellings = pipe.HMGet(ctx, p.tellings(), s.topicName(p, origin.Topic))
		})
		if err != nil {
			return err
		}
		r, err := s.loadRecord(ctx, p, s.openHousehold(p, devices.Val()), origin.Topic, texts(tellings.Val())[0])
		if err != nil {
			return err
		}
		sealed := texts(calls.Val())[0]
		last, earlier := s.openCalls(p, origin.Hash, sealed)
		repeat := last.Actor == actor && last.Note == call.Note && last.Version == call.Version && call.At.Sub(last.At) < resendWindow &&
			!slices.ContainsFunc(call.Knew, func(told string) bool { return !slices.Contains(last.Knew, told) })
		if repeat {
			earlier = last.Earlier
		}
		r.AddCall(settlement)

		var c change
		c.requirePatient(p)
		c.require(p.handled(), field, sealed, errMoved)
		c.do("HSET", p.handled(), field, s.sealJSON(p.handled(), field, storedCalls{call, actor, earlier}))
		s.putRecord(&c, p, r)
		s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionHandled, Actor: actor, Patient: origin.Patient, Topic: origin.Topic, Version: origin.Version})
		s.announceLedgers(&c, p)
		return s.commit(ctx, &c)
	})
}

// Calls returns the calls about the words that each of these revisions introduced, oldest first.
func (s *Store) Calls(ctx context.Context, patient string, origins ...record.Hash) (map[record.Hash][]ledger.Call, error) {
	return s.calls(ctx, s.space(patient), origins...)
}

func (s *Store) calls(ctx context.Context, p space, origins ...record.Hash) (map[record.Hash][]ledger.Call, error) {
	sealed, err := s.get(ctx, p.handled(), hashFields(origins)...)
	out := map[record.Hash][]ledger.Call{}
	for i := range sealed {
		_, out[origins[i]] = s.openCalls(p, origins[i], sealed[i])
	}
	return out, err
}
