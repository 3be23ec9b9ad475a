package store

import (
	"context"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// PutHandled marks a revision as passed on by other means, in place of any
// earlier mark, and notes it in the audit trail.
func (s *Store) PutHandled(ctx context.Context, actor string, r Revision, mark wire.Handled) error {
	p := s.space(r.Patient)
	var c change
	c.requirePatient(p)
	c.do("HSET", p.handled(), string(r.Hash), s.sealJSON(p.handled(), string(r.Hash), mark))
	s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionHandled, Actor: actor, Patient: r.Patient, Topic: r.Topic, Version: r.Version})
	return s.commit(ctx, &c)
}

// Handled returns the marks on those of the revisions that have one.
func (s *Store) Handled(ctx context.Context, patient string, hashes ...record.Hash) (map[record.Hash]wire.Handled, error) {
	key := s.space(patient).handled()
	sealed, err := s.get(ctx, key, hashFields(hashes)...)
	out := map[record.Hash]wire.Handled{}
	for i := range sealed {
		// A damaged mark counts as none, which errs towards a telephone call.
		var mark wire.Handled
		if sealed[i] != "" && s.openJSON(key, string(hashes[i]), sealed[i], &mark) == nil {
			out[hashes[i]] = mark
		}
	}
	return out, err
}
