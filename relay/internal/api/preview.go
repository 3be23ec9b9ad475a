package api

import (
	"context"
	"errors"
	"time"

	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addPreviewRoute() {
	route(a, endpoint{pattern: "POST /v1/patients/{id}/preview", id: "preview", summary: "Turn a draft into claims to sign, and show what would be said", roles: authors}, a.preview)
}

func (a *API) preview(ctx context.Context, c *caller, in *struct {
	PatientParam
	Body wire.Draft
}) (wire.Preview, error) {
	patient, err := a.patient(ctx, c, in.Patient)
	if err != nil {
		return wire.Preview{}, err
	}
	out, err := a.Care.Preview(ctx, c.Member, patient, in.Body)
	return out, draftProblem(err)
}

// draftProblem refuses a draft with the code that the signed revision would get.
func draftProblem(err error) error {
	field, _ := errors.AsType[*record.FieldError](err)
	conflict, _ := errors.AsType[*store.ConflictError](err)
	started, _ := errors.AsType[*care.StageStartedError](err)
	old, _ := errors.AsType[*care.TooOldError](err)
	switch {
	case started != nil:
		p := refuse(wire.CodeConflict, "expectStage", "A stage of this topic has started since you read it.")
		p.Current = started.Current.DescribeIfAny(time.Now())
		return p
	case old != nil:
		p := refuse(codeDeviceTooOld, record.ClaimStages, "")
		p.Detail = old.Stages()
		return p
	case conflict != nil:
		p := conflictProblem(conflict.Current)
		p.Field = "expect"
		return p
	case errors.Is(err, draft.ErrAudience):
		return store.ErrAudienceFixed
	case errors.Is(err, draft.ErrNoTopic):
		return refuse(wire.CodeNotFound, "topic", "This patient has no such topic to confirm or withdraw.")
	case field != nil && field.Field == "audience":
		return refuse(codeInvalidAudience, field.Field, field.Error()+".")
	}
	return err
}
