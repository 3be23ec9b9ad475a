package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const progressEvery = time.Second

type findCmd struct {
	Text []string `arg:"" help:"Words that must all be there, in any order. Case, accents and spacing do not matter."`
	CSV  bool     `help:"Print a plan table, with patient and version, to edit and apply."`
	All  bool     `help:"List withdrawn and ended topics too."`
}

func (c *findCmd) Run(a *app) error {
	found, err := ask(a, anyone, func(relay *client.Client) (wire.Found, error) { return c.search(a, relay) })
	if err != nil {
		return err
	}
	if c.CSV {
		var rows []wire.Row
		for _, m := range found.Matches {
			if m.Revision.Audience == record.User && len(m.Rows) > 0 { // a recall should reach those who never asked
				m.Rows[0].Tell = string(record.TellNext)
			}
			rows = append(rows, m.Rows...)
		}
		err = a.out.csv(rows)
	} else {
		err = a.report(found, func(out printer) {
			for _, m := range found.Matches {
				out.match(m)
			}
		})
	}
	patients := slices.CompactFunc(slices.Clone(found.Matches), func(x, y wire.Match) bool { return x.Patient.ID == y.Patient.ID })
	a.log.line("Found %s, for %d of %s searched. Discharged patients are not searched.", count(len(found.Matches), "instruction"), len(patients), count(found.Searched, "patient"))
	if len(found.Matches) == 0 {
		a.log.line("Check the spelling, and search for any brand name too.")
	}
	if found.Inactive > 0 {
		a.log.line("Not listed: %s withdrawn or ended. Add --all to see them.", count(found.Inactive, "topic"))
	}
	for _, p := range found.Unreadable {
		a.log.line("UNREADABLE: %s may have a match that is not listed.", cmp.Or(p.ID, "a patient whose id is lost"))
	}
	if len(found.Unreadable) > 0 {
		return hinted(errors.New("the search is incomplete, because some records are damaged"), "Check those patients another way, and run unsayctl verify PATIENT.")
	}
	return err
}

// search joins all the pages, or fails: part of a recall must not pass for the whole.
func (c *findCmd) search(a *app, relay *client.Client) (wire.Found, error) {
	all := wire.Found{Matches: []wire.Match{}, Unreadable: []wire.Patient{}}
	in, said := wire.Search{Text: strings.Join(c.Text, " "), All: c.All}, time.Now()
	for {
		page, err := relay.Find(a.ctx, in)
		if err != nil {
			if all.Searched > 0 {
				a.log.line("The search stopped after %d of %s, so nothing is listed. Run it again.", all.Searched, count(all.Total, "patient"))
			}
			return all, err
		}
		all.Matches, all.Unreadable = append(all.Matches, page.Matches...), append(all.Unreadable, page.Unreadable...)
		all.Inactive, all.Searched, all.Total = all.Inactive+page.Inactive, page.Searched, page.Total
		if in.Page = page.Next; in.Page == "" {
			slices.SortStableFunc(all.Matches, func(x, y wire.Match) int { return cmp.Compare(x.Patient.ID, y.Patient.ID) })
			return all, nil
		}
		if time.Since(said) >= progressEvery {
			a.log.line("Searched %d of %s…", all.Searched, count(all.Total, "patient"))
			said = time.Now()
		}
	}
}

func (p printer) match(m wire.Match) {
	r, zone := m.Revision, zoneOf(m.Patient.Timezone)
	where := map[string]string{"stage": " (in a later stage)", "name": " (by its name)"}[m.In]
	p.line("%s, %s%s: %s", identify(m.Patient), r.Topic, where, byline(r, zone))
	p.revision(r, zone)
	p.line("")
}
