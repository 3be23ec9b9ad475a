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

// reports is what a patient's devices have said. Read it before the heads, so that
// no receipt is for a revision newer than they are.
type reports struct {
	store.Reports
	patient  wire.Patient
	devices  []store.Member // the live ones
	diverged map[string][]wire.Divergence
}

func (s *Service) reports(ctx context.Context, patient wire.Patient) (r reports, err error) {
	r.patient = patient
	if r.Reports, err = s.Store.Reports(ctx, patient.ID); err != nil {
		return r, err
	}
	if r.devices = slices.DeleteFunc(slices.Clone(r.Devices), store.Member.Revoked); len(r.devices) > 0 {
		r.diverged, err = s.Store.Divergences(ctx, patient.ID)
	}
	return r, err
}

// byDevice deals receipts out to every device.
func (r reports) byDevice(receipts []store.Receipt) []delivery.Device {
	all := make([]delivery.Device, len(r.Devices))
	for i, m := range r.Devices {
		all[i] = delivery.Device{Device: m.Ledger(), Label: m.Label, JoinedAt: m.JoinedAt, CopiedAt: r.CopiedAt[m.ID], Announces: m.Has(wire.FeatureTell)}
		for _, receipt := range receipts {
			if receipt.Device == m.ID {
				all[i].Receipts = append(all[i].Receipts, delivery.Receipt{Receipt: receipt.Receipt, Recorded: receipt.Recorded, Restored: receipt.Restored})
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
	calls, err := s.Store.Calls(ctx, r.patient.ID, origins...)
	if err != nil {
		return nil, err
	}
	topics := make([]delivery.Topic, len(heads))
	for i, head := range heads {
		t := delivery.Topic{
			Patient: r.patient, ID: head.Topic, Current: head.Revision.Revision, Origin: head.Origin.Revision,
			Devices: r.byDevice(r.Receipts[head.Topic]), Ledger: r.Ledger(head.Topic), Diverged: r.diverged[head.Topic],
			Calls: calls[head.Origin.Hash], RestoredAt: r.RestoredAt, Requests: r.Requests(head.Topic),
		}
		for j, device := range r.Devices {
			t.Devices[j].TooOld = tooOld(device, head.Signed)
		}
		if err := s.addEarlier(ctx, &t, time.Now().Add(-s.OverdueAfter)); err != nil {
			return nil, err
		}
		topics[i] = t
	}
	return topics, nil
}

// addEarlier gives t the revisions that it wants in order to look back to since, and lacks.
func (s *Service) addEarlier(ctx context.Context, t *delivery.Topic, since time.Time) error {
	wanted := slices.Compact(slices.Sorted(slices.Values(append(t.Wanted(since), t.Asking(since)...))))
	wanted = slices.DeleteFunc(wanted, func(v record.Version) bool {
		return slices.ContainsFunc(t.Earlier, func(r record.Revision) bool { return r.Version == v })
	})
	earlier, err := s.Store.Revisions(ctx, t.Patient.ID, t.ID, wanted...)
	for _, revision := range earlier {
		if !revision.Unreadable {
			t.Earlier = append(t.Earlier, revision.Revision)
		}
	}
	return err
}
