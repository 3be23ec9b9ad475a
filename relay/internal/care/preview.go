package care

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/delivery"
	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// StageStartedError means that a stage has started since a draft's author looked.
type StageStartedError struct{ Current store.Revision }

func (*StageStartedError) Error() string { return draft.ErrStageStarted.Error() }

// Preview turns an author's draft into claims to sign, and shows what would be said.
// It refuses with the errors of package draft, or those that the write would get.
func (s *Service) Preview(ctx context.Context, author store.Member, patient wire.Patient, d wire.Draft) (out wire.Preview, err error) {
	base := draft.Base{Patient: patient.ID}
	if base.Topic, err = record.TopicID(d.Topic); err != nil {
		return out, err
	}
	p, err := s.newPreviewer(ctx, author, patient)
	if err != nil {
		return out, err
	}
	base.Now, base.Zone = p.now, p.zone
	head, err := s.Store.Head(ctx, patient.ID, base.Topic)
	if isNew := errors.Is(err, store.ErrNotFound); isNew || err == nil && (d.Title != "" || len(d.Also) > 0 || d.ReplacedBy != "") {
		head.Topic = base.Topic
		err = s.addTopicsBeside(ctx, &base)
	}
	if err != nil {
		return out, err
	}
	base.Current, base.Diverged = head.Revision.Revision, p.diverged[base.Topic]
	claims, err := draft.Claims(d, base)
	switch {
	case errors.Is(err, draft.ErrConflict):
		return out, &store.ConflictError{Current: head.Revision}
	case errors.Is(err, draft.ErrStageStarted):
		return out, &StageStartedError{head.Revision}
	case errors.Is(err, draft.ErrDropsStages):
		return out, &store.DropsStagesError{Current: head.Revision, Dropped: head.At(p.now).Stages}
	case err != nil:
		return out, err
	}
	if _, err := s.Store.Room(ctx, head.Claims, claims); err != nil {
		return out, err
	}
	p.heads[head.Topic] = head
	if claims.ReplacedBy != "" {
		if p.heads[claims.ReplacedBy], err = s.Store.Head(ctx, patient.ID, claims.ReplacedBy); err != nil {
			return out, err
		}
	}
	if out, err = s.fit(ctx, p, claims); err != nil {
		return out, err
	}
	out.Findings = slices.Concat(draft.Wording(out.Claims, head.Claims), draft.Warnings(out.Claims, base), out.Findings)
	_, err = s.addSpeech(ctx, p, &out)
	return out, err
}

// addTopicsBeside adds the topics in force that a new one would join.
func (s *Service) addTopicsBeside(ctx context.Context, base *draft.Base) error {
	plan, err := s.Store.Plan(ctx, base.Patient)
	base.Titles, base.Also, base.Internal = map[string]string{}, map[string][]string{}, map[string]bool{}
	for _, head := range plan.Heads {
		base.Add(head.Claims)
	}
	return err
}

// previewer is what the previews of one write are made from.
type previewer struct {
	reports
	author string // their label
	now    time.Time
	zone   *time.Location
	heads  map[string]store.Head // at least those that the write changes or names
}

func (s *Service) newPreviewer(ctx context.Context, author store.Member, patient wire.Patient) (p previewer, err error) {
	if !patient.DischargedAt.IsZero() {
		return p, store.ErrDischarged
	}
	// Whole seconds, so that iat says exactly which stages had started.
	p = previewer{author: author.Label, now: time.Now().UTC().Truncate(time.Second), heads: map[string]store.Head{}}
	if p.zone, err = time.LoadLocation(patient.Timezone); err == nil {
		p.reports, err = s.reports(ctx, patient)
	}
	return p, err
}

// fit starts a preview with claims that the patient's devices can read, and warnings of what that cost.
func (s *Service) fit(ctx context.Context, p previewer, claims record.Claims) (wire.Preview, error) {
	head, tell := p.heads[claims.Topic], claims.Tell
	out := wire.Preview{Patient: p.patient, Current: head.DescribeIfAny(p.now), Diverged: p.diverged[claims.Topic], Replacement: p.heads[claims.ReplacedBy].DescribeIfAny(p.now)}
	if tell == record.TellAsked && slices.ContainsFunc(p.devices, func(d store.Member) bool { return !d.Has(wire.FeatureTell) }) {
		claims.Tell = "" // with no warning: a device does nothing about it
	}
	out.Findings = leaveOutUnreadable(&claims, p.devices)
	if claims.Tell == "" {
		out.TellBeside = tell
	}
	out.Claims, out.DropStages = claims, len(head.Dropped(claims, p.now)) > 0
	if err := s.Store.CheckReplacementIsSaid(ctx, head.Revision, claims); err != nil {
		return out, err
	}
	return out, tooOldAmong(p.devices, record.Signed{Claims: claims})
}

// addSpeech completes the previews of one write, and returns what each listener would hear of it all.
func (s *Service) addSpeech(ctx context.Context, p previewer, previews ...*wire.Preview) ([]wire.ListenerSpeech, error) {
	var heads []store.Head
	next := map[string]record.Claims{}
	for _, preview := range previews {
		head := p.heads[preview.Claims.Topic]
		head.Topic = preview.Claims.Topic
		heads, next[head.Topic] = append(heads, head), preview.Claims
	}
	for _, preview := range previews {
		if id := preview.Claims.ReplacedBy; id != "" && !slices.ContainsFunc(heads, func(h store.Head) bool { return h.Topic == id }) {
			heads = append(heads, p.heads[id])
		}
	}
	topics, err := s.topics(ctx, p.reports, heads...)
	if err != nil {
		return nil, err
	}
	var spoken []delivery.Change
	changes := map[string]delivery.Change{}
	for i, t := range topics {
		changes[t.ID] = delivery.Change{Topic: t, Next: next[t.ID]}
		if i >= len(previews) || next[t.ID].Audience == record.User {
			spoken = append(spoken, changes[t.ID])
		}
	}
	for _, preview := range previews {
		p.describe(preview, changes[preview.Claims.Topic], changes[preview.Claims.ReplacedBy])
	}
	if len(spoken) == 0 {
		return []wire.ListenerSpeech{}, nil
	}
	return delivery.Together(spoken, p.author, time.Now(), p.zone), nil
}

// describe adds what would be said of one change.
func (p previewer) describe(out *wire.Preview, change, replacement delivery.Change) {
	c := out.Claims
	_, out.Blocked = draft.Blocking(out.Findings, c.AcceptWording)
	out.SameWords = change.SameWords(c, p.now)
	out.Findings, out.Listeners = append([]wire.Finding{}, out.Findings...), []wire.ListenerSpeech{}
	if c.Audience != record.User {
		return
	}
	name, review, changes := speech.Name(c.Topic, c.Title), speech.Line{}, []delivery.Change{change}
	if c.StaleAt(p.now) {
		review = speech.SayReviewDue(name, c.StaleAfter, p.now, p.zone)
	}
	answer := speech.Join(review, speech.SayAnswer(name, speech.WordsAt(c, p.now), c.EndsAt, p.now, p.zone))
	if c.ReplacedBy != "" {
		instead := replacement.Next
		if instead.Version == 0 {
			instead = replacement.Current.Claims
		}
		answer = speech.SayReplaced(name, c.Text, speech.Name(c.ReplacedBy, instead.Title), instead.At(p.now).Text)
		changes = append(changes, replacement)
	}
	out.Answer, out.Spoken = answer.Text, answer.Spoken
	out.Listeners = delivery.Together(changes, p.author, time.Now(), p.zone)
	for i, l := range out.Listeners {
		if l.Retraction != "" { // a device says its notes after the correction
			said := speech.Join(speech.Line{Text: l.Retraction, Spoken: l.Spoken}, review)
			out.Listeners[i].Speech, out.Listeners[i].Spoken = said.Text, said.Spoken
		}
	}
	for i, stage := range c.Stages {
		said := speech.SayStage(c, i, p.author, p.zone)
		out.Stages = append(out.Stages, wire.StageSpeech{From: stage.From, Text: stage.Text, Speech: said.Text, Spoken: said.Spoken})
	}
}
