package care

import (
	"context"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

const maxNoteLength = 1000

// PassedOnError means that the words have changed since the ones that were passed on.
type PassedOnError struct{ Current store.Revision }

func (*PassedOnError) Error() string { return "the words passed on are not the current ones" }

// Handled records that a member told the patient of a topic's present words by other means.
func (s *Service) Handled(ctx context.Context, by store.Member, patient wire.Patient, topic string, req wire.HandledRequest) (d wire.Delivery, err error) {
	t, head, _, err := s.oneTopic(ctx, patient, topic)
	if err != nil {
		return d, err
	}
	if head.Audience == record.Assistant {
		return d, &record.FieldError{Field: "topic", Reason: "is a note for the assistant, which is never told to the patient"}
	}
	note := draft.Text(req.Note)
	if err := record.CheckText("note", note, maxNoteLength); err != nil {
		return d, err
	}
	if err := s.checkPassedOn(ctx, head, req.Hash); err != nil {
		return d, err
	}
	// Never before the change that it answers, whatever this node's clock says.
	now := time.Now().UTC()
	if changed := t.ChangedAt(now); changed.After(now) {
		now = changed
	}
	if req.Text != "" && !head.Unreadable && !speech.SameWords(req.Text, head.At(now).Text) {
		return d, &PassedOnError{head.Revision}
	}
	// On the origin, so that it outlasts re-confirmations and no other change.
	call, settlement := t.NewCall(wire.Handled{By: by.Label, ByID: by.ID, At: now, Note: note})
	if err := s.Store.PutCall(ctx, by.ID, head.Origin, call, settlement); err != nil {
		return d, err
	}
	t.Calls = append(t.Calls, call)
	t.Ledger.AddCall(settlement)
	return t.Delivery(now, s.OverdueAfter), nil
}

// checkPassedOn refuses a hash that names other words than the present ones.
func (s *Service) checkPassedOn(ctx context.Context, head store.Head, hash record.Hash) error {
	if hash == "" || hash == head.Hash || hash == head.Origin.Hash {
		return nil
	}
	recent, _, err := s.Store.History(ctx, head, "")
	if err != nil || slices.ContainsFunc(recent, func(r store.Revision) bool { return r.Hash == hash && r.Version > head.Origin.Version }) {
		return err
	}
	return &PassedOnError{head.Revision}
}
