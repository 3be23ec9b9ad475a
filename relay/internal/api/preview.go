package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addPreviewRoute() {
	route(a, endpoint{pattern: "POST /v1/patients/{id}/preview", id: "preview", summary: "Turn a draft into claims to sign, and show what would be said", roles: authors}, a.preview)
}

func (a *API) preview(ctx context.Context, c *caller, in *struct {
	PatientParam
	Body wire.Draft
}) (out wire.Preview, err error) {
	if out.Patient, err = a.patient(ctx, c, in.Patient); err != nil {
		return out, err
	}
	base := draft.Base{Patient: in.Patient, Now: time.Now().UTC()}
	if base.Topic, err = draft.Topic(in.Body.Topic); err != nil {
		return out, err
	}
	if base.Zone, err = time.LoadLocation(out.Patient.Timezone); err != nil {
		return out, err
	}
	reports, err := a.reports(ctx, out.Patient)
	if err != nil {
		return out, err
	}
	head, err := a.Store.Head(ctx, in.Patient, base.Topic)
	if errors.Is(err, store.ErrNotFound) {
		head.Topic = base.Topic
		base.Others, err = a.topicsBeside(ctx, in.Patient, base.Now)
	}
	if err != nil {
		return out, err
	}
	base.Current, base.Diverged = head.Revision.Revision, reports.diverged[base.Topic]
	claims, err := draft.Claims(in.Body, base)
	if err != nil {
		return out, draftProblem(err, head.Revision)
	}
	topics, err := a.topics(ctx, reports, head)
	if err != nil {
		return out, err
	}

	findings := speech.Check(claims.Text)
	out.Claims, out.Current, out.Diverged = claims, describeCurrent(head.Revision), base.Diverged
	out.SameWords = topics[0].SameWords(claims, base.Now)
	out.Blocked = objection(claims, findings) != nil
	out.Findings = append(slices.Clip(findings), draft.Warnings(claims, base)...)
	out.Listeners = []wire.ListenerSpeech{}
	if claims.Audience == record.User {
		out.Answer = speech.Answer(claims.Topic, speech.Words{Text: claims.Text, State: claims.StateAt(base.Now)}, claims.EndsAt, base.Now, base.Zone)
		if claims.StaleAt(base.Now) {
			out.Answer = speech.ReviewDue(claims.Topic, claims.StaleAfter, base.Now, base.Zone) + " " + out.Answer
		}
		out.Listeners = topics[0].Listeners(claims, c.Label, base.Now, base.Zone)
	}
	return out, nil
}

// topicsBeside returns the topics in force that a new one would join, if there is room for it.
func (a *API) topicsBeside(ctx context.Context, patient string, now time.Time) (ids []string, err error) {
	plan, err := a.Store.Plan(ctx, patient)
	if len(plan.Heads) >= store.MaxTopics {
		return nil, store.ErrTooManyTopics
	}
	for _, head := range plan.Heads {
		if head.StateAt(now) == record.Active {
			ids = append(ids, head.Topic)
		}
	}
	return ids, err
}

// draftProblem refuses a draft with the code that the signed revision would get.
func draftProblem(err error, current store.Revision) error {
	field, _ := errors.AsType[*record.FieldError](err)
	switch {
	case errors.Is(err, draft.ErrConflict):
		p := conflictProblem(current)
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
