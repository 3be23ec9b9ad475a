package store

import (
	"context"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// PutHandled records that a revision was passed on by other means, in place of any
// earlier call, and notes it in the audit trail.
func (s *Store) PutHandled(ctx context.Context, actor string, r Revision, call wire.Handled) error {
	p := s.space(r.Patient)
	var c change
	c.requirePatient(p)
	c.do("HSET", p.handled(), string(r.Hash), s.sealJSON(p.handled(), string(r.Hash), call))
	s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionHandled, Actor: actor, Patient: r.Patient, Topic: r.Topic, Version: r.Version})
	return s.commit(ctx, &c)
}

// Handled returns the calls on those of the revisions that have one.
func (s *Store) Handled(ctx context.Context, patient string, hashes ...record.Hash) (map[record.Hash]wire.Handled, error) {
	key := s.space(patient).handled()
	sealed, err := s.get(ctx, key, hashFields(hashes)...)
	out := map[record.Hash]wire.Handled{}
	for i := range sealed {
		// A damaged call counts as none, which errs towards a telephone call.
		var call wire.Handled
		if sealed[i] != "" && s.openJSON(key, string(hashes[i]), sealed[i], &call) == nil {
			out[hashes[i]] = call
		}
	}
	return out, err
}
