package main

import (
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type historyCmd struct{ topicArgs }

func (c *historyCmd) Run(a *app) error {
	plan, err := c.plan(a)
	if err != nil {
		return err
	}
	revisions, err := ask(a, anyone, func(relay *client.Client) ([]wire.Revision, error) {
		return relay.History(a.ctx, string(c.Patient), c.Topic.in(plan))
	})
	if client.HasCode(err, wire.CodeNotFound) {
		return hinted(err, "Run unsayctl plan "+string(c.Patient)+" to see the topics.")
	}
	if err != nil {
		return err
	}
	return a.report(revisions, func(out printer) {
		zone := zoneOf(plan.Patient.Timezone)
		out.line("History of %s for %s", c.Topic.in(plan), identify(plan.Patient))
		for i, r := range revisions {
			heading := "Superseded"
			if i == 0 {
				heading = "Current"
			}
			out.line("")
			out.line("%s: %s", heading, byline(r, zone))
			out.revision(r, zone)
			out.pastStages(r, zone)
		}
	})
}

// pastStages prints the words that r's own stages replaced, newest first.
func (p printer) pastStages(r wire.Revision, zone *time.Location) {
	for i := min(r.Stage, len(r.Stages)) - 1; i >= 0; i-- {
		p.line("  Earlier, until %s:", when(r.Stages[i].From, zone))
		if i > 0 {
			p.quote(r.Stages[i-1].Text)
		} else {
			p.quote(r.FirstText)
		}
	}
}
