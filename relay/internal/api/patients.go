package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"
	_ "time/tzdata" // patients' zones, on machines that have no database of them

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addPatientRoutes() {
	route(a, endpoint{pattern: "POST /v1/patients", id: "add-patient", summary: "Add a patient", roles: admins, status: http.StatusCreated, action: store.ActionAddPatient}, a.addPatient)
	route(a, endpoint{pattern: "GET /v1/patients", id: "patients", summary: "List the patients that you may see", roles: staff}, a.patients)
	route(a, endpoint{pattern: "POST /v1/patients/{id}", id: "edit-patient", summary: "Change a patient's details", roles: admins, action: store.ActionEditPatient}, a.editPatient)
	route(a, endpoint{pattern: "DELETE /v1/patients/{id}", id: "erase-patient", summary: "Erase a patient and revoke their devices", roles: admins, status: http.StatusNoContent, action: store.ActionErasePatient},
		func(ctx context.Context, c *caller, in *PatientParam) (struct{}, error) {
			return struct{}{}, a.Store.ErasePatient(ctx, c.ID, in.Patient)
		})
}

func (a *API) addPatient(ctx context.Context, c *caller, in *struct{ Body wire.Patient }) (patient wire.Patient, err error) {
	if patient.ID, err = record.ParseID(in.Body.ID); err != nil {
		return patient, refuse(codeInvalid, "id", err.Error()+".")
	}
	c.event.Patient = patient.ID
	if err := setDetails(&patient, wire.PatientEdit{Name: &in.Body.Name, Timezone: &in.Body.Timezone, Born: &in.Body.Born, Phone: &in.Body.Phone}); err != nil {
		return patient, err
	}
	return patient, a.Store.AddPatient(ctx, c.ID, patient)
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

func (a *API) patients(ctx context.Context, c *caller, in *PageParam) (wire.Page[wire.PatientSummary], error) {
	all, next, err := a.Care.Caseload(ctx, c.Member, in.Page)
	return pageOf(all, next), err
}
