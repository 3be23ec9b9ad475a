package telling

import (
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// morning is the hour from which a stage with a bare date is waited for.
const morning = 8

// Place orders a topic's wordings: by revision, then by how many of its stages had started.
type Place struct {
	Version record.Version
	Stage   int
}

// PlaceOf returns where the words of a telling stand.
func PlaceOf(t wire.Told) Place { return Place{t.Version, t.Stage} }

// Told returns the newest words that the patient was told.
func Told(b wire.Backlog) Place { return Place{b.Told, b.ToldStage} }

// Heard returns the newest that they had by telephone, or on better evidence than given.
func Heard(b wire.Backlog) Place { return Place{b.Heard, b.HeardStage} }

// Before reports whether p comes earlier than o.
func (p Place) Before(o Place) bool {
	return p.Version < o.Version || p.Version == o.Version && p.Stage < o.Stage
}

// Latest returns the later of p and o.
func (p Place) Latest(o Place) Place {
	if p.Before(o) {
		return o
	}
	return p
}

// Starts returns those of r's first n stages that changed its words by themselves, after it was written.
func Starts(r record.Revision, n int) (all []Request) {
	for i := r.StageAt(r.Dated()); i < min(n, len(r.Stages)); i++ {
		if !speech.SameWords(r.AtStage(i).Text, r.Stages[i].Text) {
			all = append(all, Request{Origin: r.Version, Stage: i + 1, At: r.Stages[i].From})
		}
	}
	return all
}

// Started returns the last of Starts, or the zero Request.
func Started(r record.Revision, n int) Request {
	if all := Starts(r, n); len(all) > 0 {
		return all[len(all)-1]
	}
	return Request{}
}

// Due returns when the patient should hear of a stage that starts at from. One with a
// bare date starts at midnight, when nobody is to be woken for it.
func Due(from time.Time, zone *time.Location) time.Time {
	local := from.In(zone)
	if local.Add(-time.Nanosecond).Day() == local.Day() {
		return from
	}
	return time.Date(local.Year(), local.Month(), local.Day(), morning, 0, 0, 0, zone).UTC()
}
