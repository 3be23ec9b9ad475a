package care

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

// Preview turns an author's draft into claims to sign, and shows what would be said.
// It refuses with the errors of package draft, or a *store.ConflictError.
func (s *Service) Preview(ctx context.Context, author store.Member, patient wire.Patient, d wire.Draft) (out wire.Preview, err error) {
	out.Patient = patient
	base := draft.Base{Patient: patient.ID, Now: time.Now().UTC()}
	if base.Topic, err = record.TopicID(d.Topic); err != nil {
		return out, err
	}
	if base.Zone, err = time.LoadLocation(patient.Timezone); err != nil {
		return out, err
	}
	reports, err := s.reports(ctx, patient)
	if err != nil {
		return out, err
	}
	head, err := s.Store.Head(ctx, patient.ID, base.Topic)
	if errors.Is(err, store.ErrNotFound) {
		head.Topic = base.Topic
		err = s.addTopicsBeside(ctx, &base)
	}
	if err != nil {
		return out, err
	}
	base.Current, base.Diverged = head.Revision.Revision, reports.diverged[base.Topic]
	claims, err := draft.Claims(d, base)
	if errors.Is(err, draft.ErrConflict) {
		return out, &store.ConflictError{Current: head.Revision}
	} else if err != nil {
		return out, err
	}
	leftOut := leaveOutUnreadable(&claims, reports.devices)
	topics, err := s.topics(ctx, reports, head)
	if err != nil {
		return out, err
	}

	findings := speech.Check(claims.Text)
	out.Claims, out.Current, out.Diverged = claims, head.DescribeIfAny(time.Now()), base.Diverged
	out.SameWords = topics[0].SameWords(claims, base.Now)
	out.Blocked = objection(claims, findings) != nil
	out.Findings = append(slices.Clip(findings), slices.Concat(draft.Warnings(claims, base), leftOut)...)
	out.Listeners = []wire.ListenerSpeech{}
	if claims.Audience == record.User {
		out.Answer = speech.Answer(claims.Topic, speech.Words{Text: claims.Text, State: claims.StateAt(base.Now)}, claims.EndsAt, base.Now, base.Zone)
		if claims.StaleAt(base.Now) {
			out.Answer = speech.ReviewDue(claims.Topic, claims.StaleAfter, base.Now, base.Zone) + " " + out.Answer
		}
		out.Listeners = topics[0].Listeners(claims, author.Label, base.Now, base.Zone)
	}
	return out, nil
}

// addTopicsBeside adds the topics in force that a new one would join, if there is room for it.
func (s *Service) addTopicsBeside(ctx context.Context, base *draft.Base) error {
	plan, err := s.Store.Plan(ctx, base.Patient)
	if len(plan.Heads) >= store.MaxTopics {
		return store.ErrTooManyTopics
	}
	base.Titles = map[string]string{}
	for _, head := range plan.Heads {
		if head.StateAt(base.Now) == record.Active {
			base.Others, base.Titles[head.Topic] = append(base.Others, head.Topic), head.Title
		}
	}
	return err
}
