package care

import (
	"context"
	"time"

	"github.com/unsay/unsay/relay/internal/delivery"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// oneTopic is topics for a single topic, which must exist.
func (s *Service) oneTopic(ctx context.Context, patient wire.Patient, id string) (t delivery.Topic, head store.Head, r reports, err error) {
	if r, err = s.reports(ctx, patient); err != nil {
		return t, head, r, err
	}
	if head, err = s.Store.Head(ctx, patient.ID, id); err != nil {
		return t, head, r, err
	}
	topics, err := s.topics(ctx, r, head)
	if err != nil {
		return t, head, r, err
	}
	return topics[0], head, r, nil
}

// TopicReceipts returns a page of a topic's revisions, newest first. It says who was
// told what, so it includes revoked devices.
func (s *Service) TopicReceipts(ctx context.Context, patient wire.Patient, topic, page string) (all []wire.Delivery, next string, err error) {
	t, head, reports, err := s.oneTopic(ctx, patient, topic)
	if err != nil || head.Audience == record.Assistant {
		return nil, "", err
	}
	revisions, next, err := s.Store.History(ctx, head, page)
	if err != nil {
		return nil, "", err
	}
	hashes, introduced := make([]record.Hash, len(revisions)), make([]record.Version, len(revisions))
	for i, r := range revisions {
		hashes[i], introduced[i] = r.Hash, r.Introduced
	}
	origins, err := s.Store.Revisions(ctx, patient.ID, topic, introduced...)
	if err != nil {
		return nil, "", err
	}
	receipts, err := s.Store.RevisionReceipts(ctx, patient.ID, reports.Devices, hashes...)
	if err != nil {
		return nil, "", err
	}
	for i, origin := range origins {
		hashes[i] = origin.Hash
	}
	calls, err := s.Store.Calls(ctx, patient.ID, hashes...)
	if err != nil {
		return nil, "", err
	}
	present := t.Delivery(time.Now(), s.OverdueAfter)
	for i, r := range revisions {
		past := delivery.Past{Revision: r.Revision, Origin: origins[i].Revision, Devices: reports.byDevice(receipts[r.Hash]), Calls: calls[origins[i].Hash]}
		all = append(all, t.History(past, present))
	}
	return all, next, nil
}
