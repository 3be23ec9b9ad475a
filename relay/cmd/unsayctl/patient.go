package main

import (
	"bufio"
	"errors"
	"strconv"
	"strings"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type patientCmd struct {
	Add   patientAddCmd   `cmd:"" help:"Add a patient." example:"patient add margaret --name 'Margaret Hale' --timezone Europe/London --born '4 Mar 1948'"`
	List  patientListCmd  `cmd:"" help:"List patients, with what is overdue or due for review." example:"patient list"`
	Erase patientEraseCmd `cmd:"" help:"Delete a patient's data for good, and revoke their devices." example:"patient erase margaret"`
}

type patientAddCmd struct {
	ID       typedID `arg:"" help:"A short id. It is never reused."`
	Name     string  `required:"" help:"The patient's name."`
	Timezone string  `required:"" placeholder:"ZONE" help:"Where they live, as an IANA zone such as Europe/London."`
	Born     string  `placeholder:"DATE" help:"Date of birth, to tell patients apart."`
}

func (c *patientAddCmd) Run(a *app) error {
	patient, err := ask(a, admins, func(relay *client.Client) (wire.Patient, error) {
		return relay.AddPatient(a.ctx, wire.Patient{ID: string(c.ID), Name: c.Name, Timezone: c.Timezone, Born: c.Born})
	})
	if err != nil {
		return err
	}
	return a.report(patient, func(out printer) { out.line("Added %s, in %s.", identify(patient), patient.Timezone) })
}

type patientListCmd struct{}

func (patientListCmd) Run(a *app) error {
	patients, err := ask(a, anyone, func(relay *client.Client) ([]wire.PatientSummary, error) { return relay.Patients(a.ctx) })
	if err != nil {
		return err
	}
	return a.report(patients, func(out printer) {
		if len(patients) == 0 {
			out.line("No patients. An admin adds one with unsayctl patient add, and shares it with unsayctl grant.")
			return
		}
		rows := [][]string{{"ID", "NAME", "BORN", "TIMEZONE", "DEVICES", "OVERDUE", "REVIEWS DUE"}}
		for _, p := range patients {
			rows = append(rows, []string{p.ID, p.Name, p.Born, p.Timezone, strconv.Itoa(p.Devices), strconv.Itoa(p.Overdue), strconv.Itoa(p.ReviewsDue)})
		}
		out.table(rows)
	})
}

type patientEraseCmd struct {
	ID  typedID `arg:"" help:"The patient's id."`
	Yes bool    `env:"UNSAY_ERASE_YES" help:"Do not ask first. Only a terminal is asked."`
}

func (c *patientEraseCmd) Run(a *app) error {
	ids, err := a.as(admins)
	if err != nil {
		return err
	}
	relay, patient := ids[0].client(), string(c.ID)
	if a.atTerminal() && !c.Yes {
		// A damaged or half-erased patient has no plan to show, and must still be erasable.
		who := patient
		if plan, err := relay.Plan(a.ctx, patient); err == nil {
			who = identify(plan.Patient)
		}
		a.log.line("This deletes every instruction of %s and revokes their devices. It cannot be undone.", who)
		a.log.line("Type %s to go on:", patient)
		typed, _ := a.interruptibly(func() (string, error) { return bufio.NewReader(a.in).ReadString('\n') })
		if strings.TrimSpace(typed) != patient {
			return errors.New("that is not the patient's id, so nothing was erased")
		}
	}
	if err := relay.ErasePatient(a.ctx, patient); err != nil {
		return err
	}
	return a.report(map[string]string{"erased": patient}, func(out printer) { out.line("Erased %s. Backups made before now still hold their data.", patient) })
}
