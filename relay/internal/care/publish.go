package care

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// ErrTooLarge means that a revision's JWS is over 32 KiB. Readers have no limit: the first release stored larger ones.
var ErrTooLarge = errors.New("the revision is too large")

// SkewError means that a revision was not signed just now, by the relay's clock.
type SkewError struct {
	Seconds int64 // how far its iat is ahead; a wild one would overflow a time
}

func (*SkewError) Error() string { return "the revision's iat is far from the relay's clock" }

// WordingError means that the words could be misheard, and the author has not accepted that.
type WordingError struct {
	Blocking wire.Finding // the first that blocks
	Findings []wire.Finding
}

func (*WordingError) Error() string { return "the wording could be misread or misheard" }

// Publish stores one patient's revisions, all or none, as store.AppendAll does. If they were
// stored before, they get their first answer, and replayedAt has each topic's version now.
func (s *Service) Publish(ctx context.Context, author store.Member, writes []store.Write, asSet bool) (out []wire.Published, replayedAt []record.Version, err error) {
	findings, err := s.findings(ctx, author, writes)
	if err != nil {
		return nil, nil, err
	}
	var devices []store.Member
	if slices.ContainsFunc(writes, func(w store.Write) bool { return asksForMore(w.Signed) }) {
		if devices, err = s.Store.Devices(ctx, writes[0].Patient); err != nil {
			return nil, nil, err
		}
	}
	for i, w := range writes {
		if writes[i].Objection = ErrTooLarge; len(w.JWS) <= draft.MaxRevisionBytes {
			writes[i].Objection = cmp.Or(objection(w.Claims, findings[i]), tooOldAmong(devices, w.Signed))
		}
	}
	stored, err := s.Store.AppendAll(ctx, author, writes, asSet)
	for i, r := range stored {
		out = append(out, wire.Published{Version: writes[i].Version, Hash: r.Hash, WrittenAt: r.WrittenAt, Cursor: r.Cursor, Warnings: findings[i]})
		if r.Replayed {
			replayedAt = append(replayedAt, r.Head)
		}
	}
	return out, replayedAt, err
}

// findings runs the preview's checks on each write. An ordinary change needs no read for it.
func (s *Service) findings(ctx context.Context, author store.Member, writes []store.Write) ([][]wire.Finding, error) {
	base := draft.Base{Patient: writes[0].Patient, Now: time.Now()}
	out, named := make([][]wire.Finding, len(writes)), false
	for i, w := range writes {
		c := w.Claims
		base.Topic, base.Current = c.Topic, record.Revision{}
		found := draft.Wording(c, record.Claims{})
		if _, blocked := draft.Blocking(found, false); c.Version > 1 && (blocked || c.Title != "" || len(c.Also) > 0) {
			// The revision before, and not the head, so that a retry gets the same answer.
			before, err := s.Store.Revisions(ctx, c.Patient, c.Topic, c.Version-1)
			if err == nil && len(before) > 0 {
				base.Current = before[0].Revision
				found = draft.Wording(c, base.Current.Claims)
			} else if ignoreMissing(err) != nil {
				return nil, err
			}
		}
		if !named && draft.Names(c, base.Current.Claims) {
			named = true
			if err := s.addTopicsAfter(ctx, &base, writes); err != nil {
				return nil, err
			}
		}
		if base.Zone == nil && (c.StateAt(base.Now) == record.Ended || c.StaleAt(base.Now) || len(c.Stages) > 0) {
			patient, err := s.Store.Authorize(ctx, author, c.Patient)
			if err != nil {
				return nil, err
			}
			if base.Zone, err = time.LoadLocation(patient.Timezone); err != nil {
				return nil, err
			}
		}
		zoned := base
		zoned.Zone = cmp.Or(base.Zone, time.UTC)
		out[i] = append(found, draft.Warnings(c, zoned)...)
	}
	return out, nil
}

// addTopicsAfter adds the topics that will be in force once the writes are stored.
func (s *Service) addTopicsAfter(ctx context.Context, base *draft.Base, writes []store.Write) error {
	if err := s.addTopicsBeside(ctx, base); ignoreMissing(err) != nil {
		return err
	}
	for _, w := range writes {
		base.Others = slices.DeleteFunc(base.Others, func(topic string) bool { return topic == w.Topic })
		base.Add(w.Claims)
	}
	return nil
}

// ignoreMissing leaves it to the write to refuse, once it knows that the author may be told why.
func ignoreMissing(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// objection returns the reason to refuse a revision that has not been stored before.
func objection(claims record.Claims, findings []wire.Finding) error {
	if skew := claims.IssuedAt - time.Now().Unix(); max(skew, -skew) > int64(record.MaxClockSkew/time.Second) {
		return &SkewError{skew}
	}
	if finding, blocked := draft.Blocking(findings, claims.AcceptWording); blocked {
		return &WordingError{finding, findings}
	}
	return nil
}
