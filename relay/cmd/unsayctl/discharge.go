package main

import (
	"errors"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type patientDischargeCmd struct {
	ID typedID `arg:"" help:"The patient's id."`
}

func (c *patientDischargeCmd) Run(a *app) error {
	var plan wire.Plan
	patient, err := ask(a, admins, func(relay *client.Client) (wire.Patient, error) {
		patient, err := relay.Discharge(a.ctx, string(c.ID))
		if err == nil || client.HasCode(err, wire.CodeStillOwed) {
			plan, _ = relay.Plan(a.ctx, string(c.ID)) // it only adds to what is said
		}
		return patient, err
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
	for _, r := range plan.Topics {
		if r.Audience == record.User && r.State == record.Active && (r.Stage < len(r.Stages) || !r.EndsAt.IsZero()) {
			a.log.line("Warning: %s has a later stage or an end date, and no device will tell them of it. Make sure that they have it on paper.", r.Topic)
		}
	}
	return a.report(patient, func(out printer) {
		out.line("Discharged %s. Their devices are revoked, and their history is kept.", identify(patient))
	})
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
