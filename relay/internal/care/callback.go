package care

import (
	"context"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// RequestCallback puts a device's patient on the worklist. A topic that cannot be
// found costs the request only its topic.
func (s *Service) RequestCallback(ctx context.Context, device store.Member, topic string) (wire.CallbackReceipt, error) {
	if topic != "" {
		if head, err := s.Store.Head(ctx, device.Patient, topic); err != nil || head.Audience != record.User {
			topic = ""
		}
	}
	waiting, err := s.Store.RequestCallback(ctx, device, topic)
	return wire.CallbackReceipt{Since: waiting.Since}, err
}

// AnswerCallback records that a member telephoned as asked. It tells no words: that is Handled.
func (s *Service) AnswerCallback(ctx context.Context, by store.Member, patient wire.Patient, answer wire.CallbackAnswer) (wire.Callback, error) {
	note := draft.Text(answer.Note)
	if err := record.CheckText("note", note, maxNoteLength); err != nil {
		return wire.Callback{}, err
	}
	return s.Store.AnswerCallback(ctx, by.ID, patient.ID, answer.ID, wire.Handled{By: by.Label, ByID: by.ID, At: time.Now().UTC(), Note: note})
}

// callbackItem is due from the first ask. It has no hash, since answering it tells no words.
func callbackItem(c chart, now time.Time) wire.WorklistItem {
	item := wire.WorklistItem{Reason: wire.ReasonCallback, Since: c.Callback.Since, DueAt: c.Callback.Since, Callback: c.Callback}
	if item.Since.IsZero() {
		item.Detail = "Someone asked for a call, and the relay cannot read who, when or what about."
	}
	if n := len(c.Callback.Topics); n > 0 {
		item.Topic = c.Callback.Topics[n-1]
	}
	for _, t := range c.topics {
		if t.ID == item.Topic && t.Current.Raw != "" {
			item.Title, item.State, item.Text, item.Author = t.Current.Title, t.Current.StateAt(now), t.Current.Text, t.Origin.Author
			item.AuthorID = t.Origin.AuthorID
		}
	}
	return item
}
