package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
	_ "time/tzdata" // patients' zones, on machines that have no database of them

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addPatientRoutes() {
	route(a, endpoint{pattern: "POST /v1/patients", id: "add-patient", summary: "Add a patient", roles: admins, status: http.StatusCreated, action: store.ActionAddPatient}, a.addPatient)
	route(a, endpoint{pattern: "GET /v1/patients", id: "patients", summary: "List the patients that you may see", roles: staff}, a.patients)
	route(a, endpoint{pattern: "POST /v1/patients/{id}", id: "edit-patient", summary: "Change a patient's details", roles: admins, action: store.ActionEditPatient}, a.editPatient)
	route(a, endpoint{pattern: "DELETE /v1/patients/{id}", id: "erase-patient", summary: "Erase a patient and revoke their devices", roles: admins, status: http.StatusNoContent, action: store.ActionErasePatient}, a.erasePatient)
	route(a, endpoint{pattern: "POST /v1/patients/{id}/discharge", id: "discharge", summary: "End a patient's care, keep their history and revoke their devices", roles: admins, action: store.ActionDischarge}, a.discharge)
	route(a, endpoint{pattern: "POST /v1/patients/{id}/readmit", id: "readmit", summary: "Take a discharged patient back into care", roles: admins, action: store.ActionReadmit}, a.readmit)
}

// RetryParam is for a write that is refused if it has been made already.
type RetryParam struct {
	Retry bool `query:"retry" doc:"This repeats a request whose answer was lost, so it succeeds if that one did."`
}

func (a *API) erasePatient(ctx context.Context, c *caller, in *struct {
	PatientParam
	RetryParam
}) (struct{}, error) {
	err := a.Store.ErasePatient(ctx, c.ID, in.Patient)
	switch {
	case !errors.Is(err, store.ErrPatientErased):
		return struct{}{}, err
	case in.Retry:
		return struct{}{}, nil
	}
	p := refuse(wire.CodeNotFound, "", "")
	p.Detail = "This patient has already been erased. There is nothing more to do."
	return struct{}{}, p
}

func (a *API) discharge(ctx context.Context, c *caller, in *PatientParam) (wire.Patient, error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err == nil {
		err = a.Care.Discharge(ctx, c.Member, patient)
	}
	if owed, ok := errors.AsType[*care.OwedError](err); ok {
		p := refuse(wire.CodeStillOwed, "", "")
		p.Owed = owed.Items
		return patient, p
	} else if err != nil {
		return patient, err
	}
	return a.patient(ctx, c, in.Patient)
}

func (a *API) readmit(ctx context.Context, c *caller, in *PatientParam) (wire.Patient, error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err != nil {
		return patient, err
	}
	patient.DischargedAt = time.Time{}
	return patient, a.Store.Readmit(ctx, c.ID, patient.ID)
}

func (a *API) addPatient(ctx context.Context, c *caller, in *struct {
	RetryParam
	Body wire.Patient
}) (patient wire.Patient, err error) {
	if patient.ID, err = record.ParseID(in.Body.ID); err != nil {
		return patient, refuse(codeInvalid, "id", err.Error()+".")
	}
	c.event.Patient = patient.ID
	if err := setDetails(&patient, wire.PatientEdit{Name: &in.Body.Name, Timezone: &in.Body.Timezone, Born: &in.Body.Born, Phone: &in.Body.Phone}); err != nil {
		return patient, err
	}
	if err = a.Store.AddPatient(ctx, c.ID, patient); !errors.Is(err, store.ErrPatientExists) {
		return patient, err
	}
	switch held, unread := a.Store.Authorize(ctx, c.Member, patient.ID); {
	case unread != nil && !store.IsDamage(unread):
		return patient, unread
	case !held.DischargedAt.IsZero():
		err = refuse(codePatientExists, "", "A discharged patient has this id, and can be readmitted.")
	case held == patient && in.Retry:
		err = nil
	case held == patient:
		err = refuse(codePatientExists, "", "A patient with this id already exists, with exactly these details: an earlier try may have added them.")
	}
	return patient, err
}

func (a *API) editPatient(ctx context.Context, c *caller, in *struct {
	PatientParam
	Body wire.PatientEdit
}) (wire.Patient, error) {
	if !record.ValidID(in.Patient) {
		return wire.Patient{}, store.ErrNotFound
	}
	c.event.Patient = in.Patient
	return a.Store.EditPatient(ctx, c.ID, in.Patient, func(patient *wire.Patient) error {
		if patient.Name == "" && (in.Body.Name == nil || in.Body.Timezone == nil) {
			return invalid("name", "and timezone are both needed, because this patient's details are damaged")
		}
		return setDetails(patient, in.Body)
	})
}

// setDetails checks and sets the details that edit has.
func setDetails(patient *wire.Patient, edit wire.PatientEdit) (err error) {
	if edit.Name != nil {
		if patient.Name, err = access.CleanName("name", *edit.Name, access.MaxNameLength); err != nil {
			return err
		}
	}
	// "" and "Local" load, but name no place that a device could agree on.
	patient.Timezone = *cmp.Or(edit.Timezone, &patient.Timezone)
	zone, err := time.LoadLocation(patient.Timezone)
	if err != nil || patient.Timezone == "" || patient.Timezone == "Local" {
		return invalid("timezone", fmt.Sprintf("must be an IANA zone such as Europe/London, not %.60q", patient.Timezone))
	}
	if edit.Born != nil {
		if patient.Born, err = birthDate(*edit.Born, zone); err != nil {
			return err
		}
	}
	if edit.Phone != nil {
		patient.Phone, err = draft.Phone(*edit.Phone)
	}
	return err
}

func birthDate(typed string, zone *time.Location) (string, error) {
	if typed == "" {
		return "", nil
	}
	day, err := draft.ParseDay(typed)
	if err != nil {
		return "", refuse(codeInvalid, "born", err.Error()+".")
	}
	born := day.Format(time.DateOnly)
	if born > time.Now().In(zone).Format(time.DateOnly) {
		return "", invalid("born", "is in the future")
	}
	return born, nil
}

func (a *API) patients(ctx context.Context, c *caller, in *PatientsParam) (wire.Page[wire.PatientSummary], error) {
	if len(in.IDs) == 0 && in.Show == wire.ShowCurrent {
		all, next, err := a.Care.Caseload(ctx, c.Member, in.Page)
		return pageOf(all, next), err
	}
	patients, next, err := a.chosen(ctx, c, in, in.Page)
	if err != nil {
		return wire.Page[wire.PatientSummary]{}, err
	}
	all, err := a.Care.Summaries(ctx, c.Member, patients)
	return pageOf(all, next), err
}
