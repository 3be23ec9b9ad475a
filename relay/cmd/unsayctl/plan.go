package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

type planCmd struct {
	patientArg
	CSV bool `help:"Print it as a plan table, which apply takes back."`
}

func (c *planCmd) Run(a *app) error {
	plan, err := c.plan(a)
	if err != nil {
		return err
	}
	natural := collate.New(language.English, collate.Numeric) // Exercise 2 before Exercise 10
	topics := slices.SortedStableFunc(slices.Values(plan.Topics), func(x, y wire.Revision) int {
		return natural.CompareString(speech.Name(x.Topic, x.Title), speech.Name(y.Topic, y.Title))
	})
	if c.CSV {
		return a.export(topics, plan.Time, zoneOf(plan.Patient.Timezone))
	}
	return a.report(plan, func(out printer) {
		zone := zoneOf(plan.Patient.Timezone)
		out.line("Plan of %s", identify(plan.Patient))
		if len(plan.Topics) == 0 {
			out.line("No instructions yet. Add one with unsayctl publish.")
		}
		for _, r := range topics {
			out.line("")
			out.line("%s: %s", r.Topic, byline(r, zone))
			out.revision(r, zone)
		}
	})
}

// export fails if it had to leave a topic out, since the table would pass for the whole plan.
func (a *app) export(topics []wire.Revision, now time.Time, zone *time.Location) error {
	var rows []wire.Row
	var damaged []string
	for _, r := range topics {
		if held := opened(&r); held.Raw == "" {
			damaged = append(damaged, r.Topic)
		} else {
			rows = append(rows, draft.Rows(held, now, zone)...)
		}
	}
	if err := a.out.csv(rows); err != nil || len(damaged) == 0 {
		return err
	}
	return hinted(fmt.Errorf("the table lacks %s, whose stored revision is damaged", strings.Join(damaged, ", ")), "Run unsayctl verify.")
}

func (p patientArg) plan(a *app) (wire.Plan, error) {
	return ask(a, anyone, func(relay *client.Client) (wire.Plan, error) { return relay.Plan(a.ctx, string(p.Patient)) })
}

// claims prints a revision that is about to be signed, or has just been.
func (p printer) claims(c record.Claims, zone *time.Location) {
	r := wire.Describe(record.Revision{Signed: record.Signed{Claims: c}}, time.Unix(c.IssuedAt, 0))
	r.Overridden = false // the findings are printed beside it
	p.revision(r, zone)
}

// stages prints what follows the words in force.
func (p printer) stages(r wire.Revision, zone *time.Location) {
	for i, s := range r.Stages {
		switch {
		case i < r.Stage:
			continue
		case r.ReplacedAt.IsZero():
			p.line("  Then from %s:", when(s.From, zone))
		default:
			p.line("  Planned from %s, and superseded before then:", when(s.From, zone))
		}
		if p.quote(s.Text); !s.StaleAfter.IsZero() {
			p.line("  Review of that by %s", when(s.StaleAfter, zone))
		}
	}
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
	if r.Reconfirms {
		p.line("  Same words as the version before")
	}
	if r.Overridden {
		p.line("  OVERRIDE: the author kept wording that the checks block")
	}
	if r.ReplacedBy != "" {
		p.line("  Replaced by %s", r.ReplacedBy)
	}
	if r.Stage > 0 && r.Stage <= len(r.Stages) {
		p.line("  Stage %d of %d, which started %s", r.Stage, len(r.Stages), when(r.Stages[r.Stage-1].From, zone))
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
	p.stages(r, zone)
	switch {
	case r.EndsAt.IsZero():
	case r.ReplacedAt.IsZero():
		p.line("  Ends %s", when(r.EndsAt, zone))
	default:
		p.line("  Was to end %s", when(r.EndsAt, zone))
	}
}
