package record

import "time"

// MaxClockSkew is how far a revision's iat may be from the relay's clock.
const MaxClockSkew = 10 * time.Minute

// Dated returns when r was written. WrittenAt can be later: each is after the one
// before, so a relay's clock that once ran ahead leaves its mark until it is caught up with.
func (r Revision) Dated() time.Time {
	if signed := time.Unix(r.IssuedAt, 0).UTC(); r.IssuedAt > 0 && r.WrittenAt.Sub(signed) > MaxClockSkew+time.Minute {
		return signed
	}
	return r.WrittenAt
}
