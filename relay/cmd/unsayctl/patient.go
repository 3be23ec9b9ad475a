package main

import (
	"errors"
	"strconv"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type patientCmd struct {
	Add       patientAddCmd       `cmd:"" help:"Add a patient." example:"patient add margaret --name 'Margaret Hale' --timezone Europe/London --born '4 Mar 1948'"`
	Edit      patientEditCmd      `cmd:"" help:"Change a patient's details." example:"patient edit margaret --phone '+44 20 7946 0018'"`
	List      patientListCmd      `cmd:"" help:"List patients, with what is overdue or due for review." example:"patient list"`
	Discharge patientDischargeCmd `cmd:"" help:"End a patient's care: keep their history, and revoke their devices." example:"patient discharge margaret"`
	Readmit   patientReadmitCmd   `cmd:"" help:"Take a discharged patient back into care." example:"patient readmit margaret"`
	Erase     patientEraseCmd     `cmd:"" help:"Delete a patient's data for good, and revoke their devices." example:"patient erase margaret"`
}

type patientAddCmd struct {
	ID       typedID `arg:"" help:"A short id. It is never reused."`
	Name     string  `required:"" help:"The patient's name."`
	Timezone string  `required:"" placeholder:"ZONE" help:"Where they live, as an IANA zone such as Europe/London."`
	Born     string  `placeholder:"DATE" help:"Date of birth, to tell patients apart."`
	Phone    string  `placeholder:"NUMBER" help:"The number that the worklist gives for them."`
}

func (c *patientAddCmd) Run(a *app) error {
	patient, err := ask(a, admins, func(relay *client.Client) (wire.Patient, error) {
		return relay.AddPatient(a.ctx, wire.Patient{ID: string(c.ID), Name: c.Name, Timezone: c.Timezone, Born: c.Born, Phone: c.Phone})
	})
	if err != nil {
		return err
	}
	return a.report(patient, func(out printer) { out.line("Added %s, in %s.", identify(patient), patient.Timezone) })
}

// patientEditCmd has variables of its own: one left over from patient add would rewrite whoever is edited next.
type patientEditCmd struct {
	ID       typedID `arg:"" help:"The patient's id."`
	Name     *string `env:"UNSAY_EDIT_NAME" help:"The patient's name."`
	Timezone *string `env:"UNSAY_EDIT_TIMEZONE" placeholder:"ZONE" help:"Where they live. Dates that are already set keep their instant."`
	Born     *string `env:"UNSAY_EDIT_BORN" placeholder:"DATE" help:"Date of birth, or '' to remove it."`
	Phone    *string `env:"UNSAY_EDIT_PHONE" placeholder:"NUMBER" help:"The number that the worklist gives for them, or '' to remove it."`
}

func (c *patientEditCmd) Validate() error {
	if c.Name == nil && c.Timezone == nil && c.Born == nil && c.Phone == nil {
		return errors.New("say what to change, with --name, --born, --timezone or --phone")
	}
	return nil
}

func (c *patientEditCmd) Run(a *app) error {
	patient, err := ask(a, admins, func(relay *client.Client) (wire.Patient, error) {
		return relay.EditPatient(a.ctx, string(c.ID), wire.PatientEdit{Name: c.Name, Timezone: c.Timezone, Born: c.Born, Phone: c.Phone})
	})
	if err != nil {
		return err
	}
	if c.Timezone != nil {
		a.log.line("Signed dates and stages keep their instant, so in a new zone they fall on another day or hour. Have an author check unsayctl plan %s.", patient.ID)
	}
	return a.report(patient, func(out printer) {
		out.line("Saved %s, in %s, %s.", identify(patient), patient.Timezone, phoneOf(patient.Phone))
	})
}

func phoneOf(number string) string {
	if number == "" {
		return "no telephone number"
	}
	return "telephone " + number
}

type patientListCmd struct {
	Discharged bool `help:"List those who are discharged instead."`
}

func (c *patientListCmd) Run(a *app) error {
	if c.Discharged {
		return listDischarged(a)
	}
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
			if p.Unreadable {
				rows = append(rows, []string{p.ID, p.Name + " (UNREADABLE: see unsayctl worklist)", p.Born, p.Timezone, "?", "?", "?"})
				continue
			}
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
		if !a.confirmed(patient) {
			return errors.New("that is not the patient's id, so nothing was erased")
		}
	}
	if err := relay.ErasePatient(a.ctx, patient); err != nil {
		return err
	}
	return a.report(map[string]string{"erased": patient}, func(out printer) { out.line("Erased %s. Backups made before now still hold their data.", patient) })
}
