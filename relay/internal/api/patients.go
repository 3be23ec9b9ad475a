package api

import (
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
	if patient.Name, err = access.CleanName("name", in.Body.Name, access.MaxNameLength); err != nil {
		return patient, err
	}
	// "" and "Local" load, but name no place that a device could agree on.
	patient.Timezone = in.Body.Timezone
	zone, err := time.LoadLocation(patient.Timezone)
	if err != nil || patient.Timezone == "" || patient.Timezone == "Local" {
		return patient, invalid("timezone", fmt.Sprintf("must be an IANA zone such as Europe/London, not %.60q", patient.Timezone))
	}
	if in.Body.Born != "" {
		day, err := draft.ParseDay(in.Body.Born)
		if err != nil {
			return patient, refuse(codeInvalid, "born", err.Error()+".")
		}
		if patient.Born = day.Format(time.DateOnly); patient.Born > time.Now().In(zone).Format(time.DateOnly) {
			return patient, invalid("born", "is in the future")
		}
	}
	return patient, a.Store.AddPatient(ctx, c.ID, patient)
}

func (a *API) patients(ctx context.Context, c *caller, in *PageParam) (wire.Page[wire.PatientSummary], error) {
	all, next, err := a.Care.Caseload(ctx, c.Member, in.Page)
	summaries := make([]wire.PatientSummary, len(all))
	for i, progress := range all {
		summaries[i] = progress.Summary
	}
	return pageOf(summaries, next), err
}
