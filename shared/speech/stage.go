package speech

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// asPlanned words the start of a stage, at which nobody did anything.
var asPlanned = map[Phrase]Phrase{
	changed: plannedChange, reinstated: plannedChange, extendedBy: plannedChange, wholeIsNow: plannedWhole, changedUnsaid: plannedUnsaid,
}

// SayStage is what a listener who had the words before hears as c.Stages[i] starts. It leaves out
// when they were told and how long ago it changed, which depend on when they ask. It is
// empty if the words stay the same.
func SayStage(c record.Claims, i int, author string, zone *time.Location) Line {
	return Correction{
		Topic: c.Topic, Title: c.Title, Told: []Told{{Words: Words{c.AtStage(i).Text, record.Active}}},
		Current: Words{c.Stages[i].Text, record.Active}, Author: author, Planned: true, Now: c.Stages[i].From, Zone: zone,
	}.Say()
}
