package care

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

const (
	maxClockSkew = 10 * time.Minute
	// maxRevisionBytes bounds a new JWS. Readers have no limit: the first release stored larger ones.
	maxRevisionBytes = 32 << 10
)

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
// replayedAt is the topic's version now.
func (s *Service) Publish(ctx context.Context, author store.Member, signed record.Signed) (out wire.Published, replayedAt record.Version, err error) {
	findings := speech.Check(signed.Text)
	unreadable, err := s.tooOldFor(ctx, signed)
	if err != nil {
		return out, 0, err
	}
	var tooLarge error
	if len(signed.JWS) > maxRevisionBytes {
		tooLarge = ErrTooLarge
	}
	stored, err := s.Store.Append(ctx, author, signed, cmp.Or(tooLarge, objection(signed.Claims, findings), unreadable))
	if err != nil {
		return out, 0, err
	}
	if stored.Replayed {
		replayedAt = stored.Head
	}
	return wire.Published{Version: signed.Version, Hash: stored.Hash, WrittenAt: stored.WrittenAt, Cursor: stored.Cursor, Warnings: findings}, replayedAt, nil
}

// objection returns the reason to refuse a revision that has not been stored before.
func objection(claims record.Claims, findings []wire.Finding) error {
	if skew := claims.IssuedAt - time.Now().Unix(); max(skew, -skew) > int64(maxClockSkew/time.Second) {
		return &SkewError{skew}
	}
	for _, finding := range findings {
		if finding.Level == "block" && !claims.AcceptWording {
			return &WordingError{finding, findings}
		}
	}
	return nil
}
