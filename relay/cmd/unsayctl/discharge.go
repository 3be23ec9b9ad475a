package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type patientDischargeCmd struct {
	ID  typedID `arg:"" help:"The patient's id."`
	Yes bool    `env:"UNSAY_DISCHARGE_YES" help:"Do not ask when a stage or an end date is still to come. Only a terminal is asked."`
}

func (c *patientDischargeCmd) Run(a *app) error {
	var plan wire.Plan
	patient, err := ask(a, admins, func(relay *client.Client) (wire.Patient, error) {
		var err error
		if plan, err = relay.Plan(a.ctx, string(c.ID)); err != nil {
			return wire.Patient{}, err
		}
		if coming := stillToCome(plan); len(coming) > 0 {
			a.log.line("Warning: once they are discharged, nothing will tell them of these. Make sure that they have them on paper.")
			for _, line := range coming {
				a.log.line("  %s", line)
			}
			if !c.Yes && !a.confirmed(string(c.ID)) {
				return wire.Patient{}, errors.New("that is not the patient's id, so they were not discharged")
			}
		}
		return relay.Discharge(a.ctx, string(c.ID))
	})
	if p, ok := errors.AsType[*wire.Problem](err); ok && len(p.Owed) > 0 {
		var owed strings.Builder
		for _, item := range p.Owed {
			printer{&owed}.worklistItem(wire.WorklistRow{Patient: string(c.ID), Timezone: plan.Patient.Timezone}, item, time.Now())
		}
		return &failure{err: err, next: strings.Split(strings.TrimSuffix(owed.String(), "\n"), "\n")}
	} else if err != nil {
		return err
	}
	return a.report(patient, func(out printer) {
		out.line("Discharged %s. Their devices are revoked, and their history is kept.", identify(patient))
	})
}

// stillToCome lists the stages and end dates that a device would have told the patient of.
func stillToCome(plan wire.Plan) (lines []string) {
	zone := zoneOf(plan.Patient.Timezone)
	for _, r := range plan.Topics {
		if r.Audience != record.User || r.State != record.Active {
			continue
		}
		for _, stage := range r.Stages[min(r.Stage, len(r.Stages)):] {
			lines = append(lines, cmp.Or(r.Title, r.Topic)+" changes on "+when(stage.From, zone))
		}
		if !r.EndsAt.IsZero() {
			lines = append(lines, cmp.Or(r.Title, r.Topic)+" ends on "+when(r.EndsAt, zone))
		}
	}
	return lines
}

type patientReadmitCmd struct {
	ID typedID `arg:"" help:"The patient's id."`
}

func (c *patientReadmitCmd) Run(a *app) error {
	patient, err := ask(a, admins, func(relay *client.Client) (wire.Patient, error) { return relay.Readmit(a.ctx, string(c.ID)) })
	if err != nil {
		return err
	}
	return a.report(patient, func(out printer) {
		out.line("%s is in care. The plan is as it was left: check it with unsayctl plan %s before you invite a device.", identify(patient), patient.ID)
	})
}

func listDischarged(a *app) error {
	patients, err := ask(a, anyone, func(relay *client.Client) ([]wire.PatientSummary, error) {
		return relay.PatientsShown(a.ctx, wire.ShowDischarged)
	})
	if err != nil {
		return err
	}
	return a.report(patients, func(out printer) {
		if len(patients) == 0 {
			out.line("None of your patients is discharged.")
			return
		}
		rows := [][]string{{"ID", "NAME", "BORN", "DISCHARGED"}}
		for _, p := range patients {
			rows = append(rows, []string{p.ID, p.Name, p.Born, when(p.DischargedAt, zoneOf(p.Timezone))})
		}
		out.table(rows)
	})
}
