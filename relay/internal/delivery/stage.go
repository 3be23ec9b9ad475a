package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
)

// beginning is where and when the present words began: with a revision, or with a stage of one.
type beginning struct {
	telling.Place
	by record.Revision
	// The patient's wait runs from due, which is at unless a stage started at midnight.
	at, due time.Time
}

// started returns t as it stands at now, when a stage may have become its last request.
func (t Topic) started(now time.Time) (Topic, beginning) {
	stage := cmp.Or(telling.Started(t.Current, t.Current.StageAt(now)), t.Requests.All.Stage)
	for _, r := range []*telling.Requests{&t.Requests.All, &t.Requests.Signed} {
		r.Stage = stage
		// The store names only the revision that introduced a re-confirmation's words.
		for _, made := range []*telling.Request{&r.Now, &r.Next, &r.Asked} {
			if made.Origin > 0 && stage.Stage > 0 && made.Origin <= stage.Origin && !made.At.Before(stage.At) {
				made.Origin, made.Stage = stage.Origin, stage.Stage
			}
		}
	}
	s := beginning{telling.Place{Version: t.Origin.Version}, t.Origin, t.Origin.Dated(), t.Origin.Dated()}
	if stage.Stage > 0 && stage.Origin >= t.Origin.Version {
		s.Place, s.at, s.due = stage.Place(), stage.At, t.due(stage.At)
		if by, ok := t.version(stage.Origin); ok {
			s.by = by
		}
	}
	if t.Current.StateAt(now) == record.Ended && t.Current.EndsAt.After(s.at) {
		s.at, s.due = t.Current.EndsAt, t.Current.EndsAt
	}
	return t, s
}

func (t Topic) version(v record.Version) (record.Revision, bool) {
	if i := slices.IndexFunc(t.Earlier, func(r record.Revision) bool { return r.Version == v }); i >= 0 {
		return t.Earlier[i], true
	}
	return t.Current, v == t.Current.Version
}

// due returns when the wait for a stage begins.
func (t Topic) due(from time.Time) time.Time {
	zone, err := time.LoadLocation(t.Patient.Timezone)
	if err != nil {
		return from
	}
	return telling.Due(from, zone)
}

// firstStageMissed returns when the wait began for the first stage after the words that the
// patient had. Otherwise each day of a taper would start it afresh.
func (m moment) firstStageMissed(had telling.Place) time.Time {
	first := m.Requests.All.Stage.At
	for _, s := range append(telling.Starts(m.Current, m.Current.StageAt(m.now)), m.stored) {
		if had.Before(s.Place()) && s.At.Before(first) {
			first = s.At
		}
	}
	return m.due(first)
}

// heldBetween reports whether is holds for any of r's stages from one time to another.
// A stage that ends at midnight counts until the next one is due.
func (t Topic) heldBetween(r record.Revision, from, to time.Time, is func(c record.Claims, at time.Time) bool) bool {
	n := r.StageAt(from)
	if n > r.StageAt(r.Dated()) && t.due(r.Stages[n-1].From).After(from) {
		n--
	}
	for ; n <= r.StageAt(to); n++ {
		if c := r.AtStage(n); is(c, from) || is(c, to) {
			return true
		}
	}
	return false
}

// sameStages reports whether a and b have the same stages still to come at a time.
func sameStages(a, b record.Claims, at time.Time) bool {
	return slices.EqualFunc(a.At(at).Stages, b.At(at).Stages, func(x, y record.Stage) bool {
		return x.From.Equal(y.From) && x.Text == y.Text && x.StaleAfter.Equal(y.StaleAfter)
	})
}
