package care

import (
	"context"

	"github.com/unsay/unsay/relay/internal/delivery"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// reports is what a patient's live devices have said, by topic id. Read it before
// the heads, so that no receipt is for a revision newer than they are.
type reports struct {
	patient  wire.Patient
	devices  []store.Member
	receipts map[string][]store.Receipt
	diverged map[string][]wire.Divergence
}

func (s *Service) reports(ctx context.Context, patient wire.Patient) (r reports, err error) {
	r.patient = patient
	if r.devices, err = s.Store.Devices(ctx, patient.ID); err != nil || len(r.devices) == 0 {
		return r, err
	}
	if r.receipts, err = s.Store.PresentReceipts(ctx, patient.ID, r.devices); err != nil {
		return r, err
	}
	r.diverged, err = s.Store.Divergences(ctx, patient.ID)
	return r, err
}

func byDevice(members []store.Member, receipts []store.Receipt) []delivery.Device {
	all := make([]delivery.Device, len(members))
	for i, m := range members {
		all[i] = delivery.Device{ID: m.ID, Label: m.Label, JoinedAt: m.JoinedAt}
		if m.Revoked() {
			all[i].Label += " (revoked)"
		}
		for _, r := range receipts {
			if r.Device == m.ID {
				all[i].Receipts = append(all[i].Receipts, r.Receipt)
			}
		}
	}
	return all
}

// topics gathers what package delivery needs for each head. The head of a topic
// that has no revision names only the topic.
func (s *Service) topics(ctx context.Context, r reports, heads ...store.Head) ([]delivery.Topic, error) {
	origins := make([]record.Hash, len(heads))
	for i, head := range heads {
		origins[i] = head.Origin.Hash
	}
	calls, err := s.Store.Handled(ctx, r.patient.ID, origins...)
	if err != nil {
		return nil, err
	}
	topics := make([]delivery.Topic, len(heads))
	for i, head := range heads {
		t := delivery.Topic{
			Patient: r.patient, ID: head.Topic, Current: head.Revision.Revision, Origin: head.Origin.Revision,
			Devices: byDevice(r.devices, r.receipts[head.Topic]), Diverged: r.diverged[head.Topic], Handled: callOn(calls, head.Origin.Hash),
		}
		for j, device := range r.devices {
			t.Devices[j].TooOld = tooOld(device, head.Signed)
		}
		if wanted := t.Wanted(); len(wanted) > 0 {
			earlier, err := s.Store.Revisions(ctx, r.patient.ID, t.ID, wanted...)
			if err != nil {
				return nil, err
			}
			for _, revision := range earlier {
				if !revision.Unreadable {
					t.Earlier = append(t.Earlier, revision.Revision)
				}
			}
		}
		topics[i] = t
	}
	return topics, nil
}

func callOn(calls map[record.Hash]wire.Handled, hash record.Hash) *wire.Handled {
	if call, ok := calls[hash]; ok {
		return &call
	}
	return nil
}
