package delivery

import (
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// urgentLimit is the longest that tell: now may go unheard before someone telephones.
const urgentLimit = 5 * time.Minute

func (m moment) reach(joinedAt time.Time) wire.Backlog {
	return m.Ledger.Reach(m.house, joinedAt, func(t wire.Told) bool { _, ok := m.find(t.Hash); return ok })
}

// tell returns what binds the topic, and whether its time has run out. That runs from
// the revision which asked, so that a later one takes nobody off the overdue list.
func (m moment) tell(limit time.Duration, owed, called bool) (tell record.Tell, late bool) {
	asked, reach, evidence := m.Requests.All, m.reach(time.Time{}), m.evidence()
	binds := func(made telling.Request, told telling.Place, hasWords bool) bool {
		return made.Origin > 0 && !called && (told.Before(made.Place()) && !hasWords || owed && !made.Place().Before(m.start.Place))
	}
	if !asked.Asked.Place().Before(m.start.Place) && asked.Asked.At.After(asked.Now.At) && asked.Asked.At.After(asked.Next.At) {
		tell = record.TellAsked
	}
	if binds(asked.Next, telling.Told(reach), evidence != "") {
		tell, late = record.TellNext, m.now.Sub(m.firstAsked(record.TellNext, asked.Next, reach.Told)) >= limit
	}
	if binds(asked.Stage, telling.Told(reach), evidence != "") {
		tell, late = record.TellNext, late || m.now.Sub(m.firstStageMissed(telling.Told(reach))) >= limit
	}
	if binds(asked.Now, telling.Heard(reach), evidence != "" && evidence != wire.EvidenceGiven) {
		tell, late = record.TellNow, late || m.urgentFor(limit)
	}
	return tell, late
}

// urgentFor reports whether the time of a tell: now that binds has run out.
func (m moment) urgentFor(limit time.Duration) bool {
	return m.now.Sub(m.firstAsked(record.TellNow, m.Requests.All.Now, m.reach(time.Time{}).Heard)) >= min(limit, urgentLimit)
}

// firstAsked dates the last request by the first of its kind since the version that the
// patient had. Otherwise mending a typo, and asking again, would start the wait afresh.
func (t Topic) firstAsked(tell record.Tell, last telling.Request, had record.Version) time.Time {
	for _, r := range t.Earlier {
		if r.Tell == tell && r.Version > had && r.WrittenAt.Before(last.At) {
			last.At = r.WrittenAt
		}
	}
	return last.At
}

// maxAsks bounds the search for firstAsked and firstMissed.
const maxAsks = 16

// Asking returns the earlier versions that the patient may have missed, if there has been a write since a time.
func (t Topic) Asking(since time.Time) (versions []record.Version) {
	if t.Current.Dated().After(since) || t.Requests.All.Now.At.After(since) || t.Requests.All.Next.At.After(since) {
		for v := max(t.Ledger.Heard, 1, t.Current.Version-maxAsks); v < t.Current.Version; v++ {
			versions = append(versions, v)
		}
	}
	return versions
}
