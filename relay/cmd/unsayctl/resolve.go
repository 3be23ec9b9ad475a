package main

import (
	"errors"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// weighLost refuses a resolution that would overrule a lost revision's end date or stages by default:
// the relay carries its own forward, and those are the older ones.
func (a *app) weighLost(p wire.Preview, d wire.Draft) error {
	if !d.Resolve || d.Action == record.Withdraw {
		return nil
	}
	for _, lost := range p.Diverged {
		held := lost.Held
		dropped := record.Claims{Stages: held.Stages}.Dropped(p.Claims, time.Unix(p.Claims.IssuedAt, 0))
		var why string
		switch {
		case d.EndsAt == "" && !held.EndsAt.Equal(p.Claims.EndsAt):
			why = "the lost revision and the relay's differ in their end date; give the right one with --ends, or --ends none"
		case !d.DropStages && len(dropped) > 0:
			why = "the lost revision has stages to come, which this would drop; add --drop-stages, or resolve it in the console, which can keep them"
		default:
			continue
		}
		a.log.divergences(p.Diverged, zoneOf(p.Patient.Timezone))
		return errors.New(why)
	}
	return nil
}
