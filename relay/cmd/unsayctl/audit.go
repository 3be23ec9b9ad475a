package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

type auditCmd struct {
	Patient typedID `placeholder:"ID" env:"UNSAY_AUDIT_PATIENT" help:"Show this patient's events. Without it, those that belong to no patient."`
	Limit   int     `default:"100" help:"The most events to show, or 0 for all."`
}

func (c *auditCmd) Run(a *app) error {
	if c.Limit < 0 {
		return errors.New("--limit must be 0 or more")
	}
	ids, err := a.as(admins)
	if err != nil {
		return err
	}
	relay := ids[0].client()
	events := []wire.AuditEvent{}
	for next := ""; ; {
		page, err := relay.Audit(a.ctx, string(c.Patient), next)
		if err != nil {
			return err
		}
		events, next = append(events, page.Items...), page.Next
		if c.Limit > 0 && len(events) > c.Limit {
			events = events[:c.Limit]
			a.log.line("There are older events. Raise --limit to see them.")
			break
		}
		if next == "" {
			break
		}
	}

	members, err := relay.Members(a.ctx)
	if err != nil {
		return err
	}
	names := map[string]string{}
	for _, m := range members {
		names[m.ID] = string(m.Role) + " " + memberName(m)
	}
	zone := time.Local
	if c.Patient != "" {
		if plan, err := relay.Plan(a.ctx, string(c.Patient)); err == nil { // an erased patient has no zone
			zone = zoneOf(plan.Patient.Timezone)
		}
	}
	rows := [][]string{{"AT", "BY", "ACTION", "SUBJECT", "REFUSED"}}
	for _, e := range events {
		subject := cmp.Or(names[e.Member], e.Member)
		if who := e.Subject; who.Role != "" {
			subject = string(who.Role) + " " + memberName(wire.Member{ID: cmp.Or(e.Member, e.Invite), Label: who.Label, Name: who.Name})
		}
		patient := e.Patient
		if c.Patient == "" && e.PatientName != "" {
			patient = identify(wire.Patient{ID: e.Patient, Name: e.PatientName})
		}
		subject += " " + patient + " " + e.Topic
		if e.Version > 0 {
			subject += fmt.Sprintf(" v%d", e.Version)
		}
		by := cmp.Or(names[e.Actor], e.Actor)
		if e.Action == "join" && by != "" {
			by = "invited by " + by
		}
		rows = append(rows, []string{when(e.At, zone), by, e.Action, subject, string(e.Refused)})
	}
	return a.report(events, func(out printer) { out.table(rows) })
}
