package main

import (
	"strings"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type planCmd struct{ patientArg }

func (c *planCmd) Run(a *app) error {
	plan, err := c.plan(a)
	if err != nil {
		return err
	}
	return a.report(plan, func(out printer) {
		zone := zoneOf(plan.Patient.Timezone)
		out.line("Plan of %s", identify(plan.Patient))
		if len(plan.Topics) == 0 {
			out.line("No instructions yet. Add one with unsayctl publish.")
		}
		for _, r := range plan.Topics {
			out.line("")
			out.line("%s: %s", r.Topic, byline(r, zone))
			out.revision(r, zone)
		}
	})
}

func (p patientArg) plan(a *app) (wire.Plan, error) {
	return ask(a, anyone, func(relay *client.Client) (wire.Plan, error) { return relay.Plan(a.ctx, string(p.Patient)) })
}

// revision prints the words, and whatever limits them.
func (p printer) revision(r wire.Revision, zone *time.Location) {
	if r.Title != "" {
		p.line("  Title: %s", r.Title)
	}
	if len(r.Also) > 0 {
		p.line("  Also called: %s", strings.Join(r.Also, " | "))
	}
	p.words(r)
	if r.Audience == record.Assistant {
		p.line("  INTERNAL: for the assistant, never spoken")
	}
	switch {
	case r.State == record.Withdrawn:
		return
	case r.State == record.Ended:
		p.line("  ENDED %s", when(r.EndsAt, zone))
		return
	case r.Stale:
		p.line("  STALE: review was due %s", when(r.StaleAfter, zone))
	case !r.StaleAfter.IsZero():
		p.line("  Review by %s", when(r.StaleAfter, zone))
	}
	if !r.EndsAt.IsZero() {
		p.line("  Ends %s", when(r.EndsAt, zone))
	}
}
