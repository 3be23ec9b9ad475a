package ledger

import (
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/wire"
)

// Requests is when a topic's revisions asked for the patient to be told.
type Requests struct {
	// All includes those that came beside a write. Devices know only the Signed ones.
	All, Signed telling.Requests
}

// Reach returns the newest versions that the patient has had, as the backlog of a
// device that joined at a time. It counts only revisions that are stored.
func (r Record) Reach(h Household, joinedAt time.Time, stored func(wire.Told) bool) wire.Backlog {
	told, heard := r.heard(), r.heard()
	for _, t := range r.Open {
		if (t.Call || t.Evidence != "" && h.ToPatient(t.Source())) && stored(t.Told) {
			if told = told.Latest(telling.PlaceOf(t.Told)); t.Evidence != wire.EvidenceGiven {
				heard = heard.Latest(telling.PlaceOf(t.Told))
			}
		}
	}
	return wire.Backlog{JoinedAt: joinedAt, Told: told.Version, ToldStage: told.Stage, Heard: heard.Version, HeardStage: heard.Stage}
}

// WithBacklog adds b to a device's ledgers of r's topic, if it may spare the device anything.
func (r Record) WithBacklog(ledgers []wire.Ledger, b wire.Backlog, asked telling.Requests) []wire.Ledger {
	before := func(made telling.Request) bool { return made.Origin > 0 && made.At.Before(b.JoinedAt) }
	if b.Told == 0 || b.ToldStage == 0 && !before(asked.Now) && !before(asked.Next) && !before(asked.Stage) {
		return ledgers
	}
	i := slices.IndexFunc(ledgers, func(l wire.Ledger) bool { return l.Listener == telling.DefaultListener })
	if i < 0 {
		i, ledgers = len(ledgers), append(ledgers, wire.Ledger{Topic: r.Topic, Listener: telling.DefaultListener})
	}
	ledgers[i].Backlog = b
	return ledgers
}
