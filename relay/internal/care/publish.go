package care

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// maxRevisionBytes bounds a new JWS. Readers have no limit: the first release stored larger ones.
const maxRevisionBytes = 32 << 10

// ErrTooLarge means that a revision's JWS is over 32 KiB.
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

// Publish stores a revision whose signature the caller has verified. The store checks
// the author's grant. If the JWS was stored before, it gets its first answer, and
// replayedAt is the topic's version now. beside is a tell that its claims had to leave out.
func (s *Service) Publish(ctx context.Context, author store.Member, signed record.Signed, beside record.Tell) (out wire.Published, replayedAt record.Version, err error) {
	findings, err := s.findings(ctx, author, signed.Claims)
	if err != nil {
		return out, 0, err
	}
	unreadable, err := s.tooOldFor(ctx, signed)
	if err != nil {
		return out, 0, err
	}
	var tooLarge error
	if len(signed.JWS) > maxRevisionBytes {
		tooLarge = ErrTooLarge
	}
	stored, err := s.Store.AppendBeside(ctx, author, signed, beside, cmp.Or(tooLarge, objection(signed.Claims, findings), unreadable))
	if err != nil {
		return out, 0, err
	}
	if stored.Replayed {
		replayedAt = stored.Head
	}
	return wire.Published{Version: signed.Version, Hash: stored.Hash, WrittenAt: stored.WrittenAt, Cursor: stored.Cursor, Warnings: findings}, replayedAt, nil
}

// findings runs the preview's checks on signed claims. An ordinary change needs no read for it.
func (s *Service) findings(ctx context.Context, author store.Member, c record.Claims) ([]wire.Finding, error) {
	base := draft.Base{Patient: c.Patient, Topic: c.Topic, Now: time.Now(), Zone: time.UTC}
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
	if draft.Names(c, base.Current.Claims) {
		if err := s.addTopicsBeside(ctx, &base); ignoreMissing(err) != nil {
			return nil, err
		}
	}
	if c.StateAt(base.Now) == record.Ended || c.StaleAt(base.Now) {
		patient, err := s.Store.Authorize(ctx, author, c.Patient)
		if err != nil {
			return nil, err
		}
		if base.Zone, err = time.LoadLocation(patient.Timezone); err != nil {
			return nil, err
		}
	}
	return append(found, draft.Warnings(c, base)...), nil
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
