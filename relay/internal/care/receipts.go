package care

import (
	"context"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/delivery"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// oneTopic is topics for a single topic, which must exist.
func (s *Service) oneTopic(ctx context.Context, patient wire.Patient, id string) (t delivery.Topic, head store.Head, err error) {
	r, err := s.reports(ctx, patient)
	if err != nil {
		return t, head, err
	}
	if head, err = s.Store.Head(ctx, patient.ID, id); err != nil {
		return t, head, err
	}
	topics, err := s.topics(ctx, r, head)
	if err != nil {
		return t, head, err
	}
	return topics[0], head, nil
}

// TopicReceipts returns a page of a topic's revisions, newest first. It says who was
// told what, so it includes revoked devices.
func (s *Service) TopicReceipts(ctx context.Context, patient wire.Patient, topic, page string) (all []wire.Delivery, next string, err error) {
	t, head, err := s.oneTopic(ctx, patient, topic)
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
	members, err := s.Store.AllDevices(ctx, patient.ID)
	if err != nil {
		return nil, "", err
	}
	receipts, err := s.Store.RevisionReceipts(ctx, patient.ID, members, hashes...)
	if err != nil {
		return nil, "", err
	}
	calls, err := s.Store.Handled(ctx, patient.ID, hashes...)
	if err != nil {
		return nil, "", err
	}
	revoked := slices.DeleteFunc(slices.Clone(members), func(m store.Member) bool { return !m.Revoked() })
	for i, r := range revisions {
		d := t.Past(r.Revision, origins[i].Revision, byDevice(members, receipts[r.Hash]), callOn(calls, r.Hash))
		if r.Version == head.Version {
			d = t.Delivery(time.Now(), s.OverdueAfter)
			d.Receipts = append(d.Receipts, delivery.Record(byDevice(revoked, receipts[r.Hash]))...)
		}
		all = append(all, d)
	}
	return all, next, nil
}
