package care

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

// PreviewSet turns one patient's rows into the claims of a change set, and shows what
// would be said. What is wrong with the rows is in the answer, and is no error.
func (s *Service) PreviewSet(ctx context.Context, author store.Member, patient wire.Patient, table wire.SetDraft) (wire.SetPreview, error) {
	out := wire.SetPreview{Patient: patient, Changes: []wire.SetChange{}, Unchanged: []wire.SetSkip{}}
	p, err := s.newPreviewer(ctx, author, patient)
	if err != nil {
		return out, err
	}
	stored, err := s.Store.Plan(ctx, patient.ID)
	if err != nil {
		return out, err
	}
	out.Time = p.now
	plan := draft.Plan{Patient: patient.ID, Diverged: p.diverged, Zone: p.zone, Now: p.now}
	for _, head := range stored.Heads {
		plan.Heads, p.heads[head.Topic] = append(plan.Heads, head.Revision.Revision), head
	}
	changes, faults := draft.Table(table, plan)
	out.Faults = append([]wire.RowFault{}, faults...)
	for _, change := range changes {
		if err := s.addChange(ctx, p, &out, change); err != nil {
			return out, err
		}
	}
	previews, steps := make([]*wire.Preview, len(out.Changes)), make([]store.Step, len(out.Changes))
	for i := range out.Changes {
		previews[i] = &out.Changes[i].Preview
		steps[i] = store.Step{Head: p.heads[previews[i].Claims.Topic].Claims, Next: previews[i].Claims}
	}
	if _, err := s.Store.RoomForAll(ctx, steps...); errors.Is(err, store.ErrTooManyTopics) {
		out.Faults = append(out.Faults, wire.RowFault{Detail: fmt.Sprintf(
			"the patient would have over %d topics, or %d with those that are withdrawn; withdraw some that no longer apply", store.MaxTopics, store.MaxTopicsEver)})
	} else if err != nil {
		return out, err
	}
	slices.SortStableFunc(out.Faults, func(a, b wire.RowFault) int { return cmp.Compare(a.Line, b.Line) })
	out.Listeners, err = s.addSpeech(ctx, p, previews...)
	for i, l := range out.Listeners {
		out.Listeners[i].Speech = l.Retraction
	}
	return out, err
}

func (s *Service) addChange(ctx context.Context, p previewer, out *wire.SetPreview, c draft.Change) error {
	skip := wire.SetSkip{Topic: c.Base.Topic, Lines: c.Lines, Reason: c.Skip, Findings: c.Findings}
	if c.Skip == "" {
		preview, err := s.fit(ctx, p, c.Claims)
		if old, ok := errors.AsType[*TooOldError](err); ok {
			out.Faults = append(out.Faults, wire.RowFault{Line: c.Lines[len(c.Lines)-1], Column: "from", Code: "device_too_old", Detail: old.Stages()})
			return nil
		}
		if errors.Is(err, store.ErrReplacementUnsaid) {
			out.Faults = append(out.Faults, wire.RowFault{Line: c.Lines[0], Column: "replaced by", Detail: "replaced by " + store.ErrReplacementUnsaid.Reason})
			return nil
		} else if err != nil {
			return err
		}
		preview.Findings = append(c.Findings, preview.Findings...)
		// A title that an old device keeps out would otherwise be written at every run.
		if !draft.Same(preview.Claims, c.Base.Current.Claims, p.now) {
			out.Changes = append(out.Changes, wire.SetChange{Lines: c.Lines, Preview: preview})
			return nil
		}
		skip.Reason, skip.Findings = draft.SkipSame, preview.Findings
	}
	head := p.heads[c.Base.Topic]
	skip.Current, skip.Replacement = head.DescribeIfAny(p.now), p.heads[head.ReplacedBy].DescribeIfAny(p.now)
	out.Unchanged = append(out.Unchanged, skip)
	return nil
}

// Stages words the refusal for an author, whose draft can meet it only by having stages.
func (e *TooOldError) Stages() string {
	return fmt.Sprintf("The Unsay on %s is too old to follow stages. Upgrade and restart it there, or publish each stage on its day.", strings.Join(e.Devices, " and "))
}
