package alert

import (
	"context"
	"maps"
	"time"

	"github.com/unsay/unsay/relay/internal/care"
)

// look is one reading of the worklist, with what the earlier ones add. It is never changed.
type look struct {
	care.Due
	at time.Time // when it began
	// dueSince is by row. It is the earliest seen, so that a further change restarts no step's clock.
	dueSince map[string]time.Time
	// downSince is when looks began to fail, and clearSince when they began to prove
	// that nobody waits. Each is zero unless this one did so too.
	downSince, clearSince time.Time
	inUse                 bool // the store has been seen to hold something
}

func (a *Alerter) look(ctx context.Context, last look) look {
	l := look{at: time.Now(), dueSince: map[string]time.Time{}, inUse: last.inUse}
	err := a.read(ctx, &l)
	if a.blind.Store(err != nil); err != nil {
		if last.downSince.IsZero() && ctx.Err() == nil {
			a.Log.Error("cannot read the worklist for alerts", "error", err)
		}
		l.dueSince, l.downSince = last.dueSince, earliest(l.at, last.downSince)
		return l
	}
	if a.partial.Store(l.Incomplete); l.Incomplete {
		maps.Copy(l.dueSince, last.dueSince)
	}
	for _, row := range l.Rows {
		since := earliest(l.at, last.dueSince[row.Key])
		for _, item := range row.Items {
			since = earliest(since, item.DueAt) // damage has no date
		}
		l.dueSince[row.Key] = since
	}
	if len(l.Rows) == 0 && !l.Incomplete && !l.Unconfirmed {
		l.clearSince = earliest(l.at, last.clearSince)
	}
	return l
}

func (a *Alerter) read(ctx context.Context, l *look) (err error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if l.Due, err = a.Due(ctx); err != nil {
		return err
	}
	// A store that was flushed has an empty worklist too.
	inUse := len(l.Rows) > 0
	if !inUse {
		if inUse, err = a.Store.HasMembers(ctx); err != nil {
			return err
		}
	}
	if l.inUse && !inUse {
		return errWiped
	}
	l.inUse, l.Incomplete = inUse, l.Incomplete || !inUse
	return nil
}

// earliest takes zero for no time at all.
func earliest(t, other time.Time) time.Time {
	if t.IsZero() || !other.IsZero() && other.Before(t) {
		return other
	}
	return t
}

// lasted reports whether something that began at since, if it has begun, is d old at this look.
func (l look) lasted(since time.Time, d time.Duration) bool {
	return !since.IsZero() && l.at.Sub(since) >= d
}
