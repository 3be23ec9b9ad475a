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
	} else if err == nil && (d.Title != "" || len(d.Also) > 0) {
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
	if _, err := s.Store.Room(ctx, head.Claims, claims); err != nil {
		return out, err
	}
	if claims.Tell == record.TellAsked && slices.ContainsFunc(reports.devices, func(d store.Member) bool { return !d.Has(wire.FeatureTell) }) {
		claims.Tell = "" // with no warning: a device does nothing about it
	}
	leftOut := leaveOutUnreadable(&claims, reports.devices)
	if claims.Tell == "" {
		out.TellBeside = d.Tell
	}
	topics, err := s.topics(ctx, reports, head)
	if err != nil {
		return out, err
	}

	findings := draft.Wording(claims, base.Current.Claims)
	out.Claims, out.Current, out.Diverged = claims, head.DescribeIfAny(time.Now()), base.Diverged
	out.SameWords = topics[0].SameWords(claims, base.Now)
	out.Blocked = objection(claims, findings) != nil
	out.Findings = append(slices.Clip(findings), slices.Concat(draft.Warnings(claims, base), leftOut)...)
	out.Listeners = []wire.ListenerSpeech{}
	if claims.Audience == record.User {
		name, review := speech.Name(claims.Topic, claims.Title), speech.Line{}
		if claims.StaleAt(base.Now) {
			review = speech.SayReviewDue(name, claims.StaleAfter, base.Now, base.Zone)
		}
		answer := speech.Join(review, speech.SayAnswer(name, speech.Words{Text: claims.Text, State: claims.StateAt(base.Now)}, claims.EndsAt, base.Now, base.Zone))
		out.Answer, out.Spoken = answer.Text, answer.Spoken
		out.Listeners = topics[0].Listeners(claims, author.Label, base.Now, base.Zone)
		for i, l := range out.Listeners {
			if l.Retraction != "" { // a device says its notes after the correction
				said := speech.Join(speech.Line{Text: l.Retraction, Spoken: l.Spoken}, review)
				out.Listeners[i].Speech, out.Listeners[i].Spoken = said.Text, said.Spoken
			}
		}
	}
	return out, nil
}

// addTopicsBeside adds the topics in force that a new one would join.
func (s *Service) addTopicsBeside(ctx context.Context, base *draft.Base) error {
	plan, err := s.Store.Plan(ctx, base.Patient)
	base.Titles, base.Also = map[string]string{}, map[string][]string{}
	for _, head := range plan.Heads {
		if head.StateAt(base.Now) == record.Active {
			base.Others, base.Titles[head.Topic], base.Also[head.Topic] = append(base.Others, head.Topic), head.Title, head.Also
		}
	}
	return err
}
