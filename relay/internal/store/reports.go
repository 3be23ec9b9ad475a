package store

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// restoredField, in a patient's state, is when they were last restored from a backup.
const restoredField = "restored"

// Reports is what a patient's devices have said, and what the relay has kept of it.
type Reports struct {
	Devices    []Member             // revoked ones too, oldest first
	Receipts   map[string][]Receipt // by topic id, each listener's latest
	CopiedAt   map[string]time.Time // by device
	RestoredAt time.Time            // zero if never
	Callback   *wire.Callback       // the request for a call that is waiting, if any
	// Ledger returns a topic's record.
	Ledger func(topic string) ledger.Record
	// Requests returns what its revisions said of when to tell the patient.
	Requests func(topic string) ledger.Requests
}

// Reports reads them in two round trips.
func (s *Store) Reports(ctx context.Context, patient string) (r Reports, err error) {
	if r.Devices, err = s.AllDevices(ctx, patient); err != nil {
		return r, err
	}
	p := s.space(patient)
	present := make([]*redis.MapStringStringCmd, len(r.Devices))
	var tellings, running, requests *redis.MapStringStringCmd
	var state *redis.SliceCmd
	err = s.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, device := range r.Devices {
			present[i] = pipe.HGetAll(ctx, p.present(device.ID))
		}
		requests = pipe.HGetAll(ctx, p.requests())
		// After the receipts, so that none is read without the tellings that came with it.
		tellings, running, state = pipe.HGetAll(ctx, p.tellings()), pipe.HGetAll(ctx, p.instances()), pipe.HMGet(ctx, p.state(), restoredField, callbackField)
	})
	if err != nil {
		return r, err
	}
	restored := texts(state.Val())[0]
	r.Callback = s.openCallback(p, texts(state.Val())[1])
	r.RestoredAt, _ = time.Parse(time.RFC3339Nano, restored)
	r.Receipts, r.CopiedAt = map[string][]Receipt{}, map[string]time.Time{}
	var h ledger.Household
	for i, device := range r.Devices {
		h = append(h, device.Ledger())
		r.CopiedAt[device.ID] = s.openInstances(p, device.ID, running.Val()[device.ID]).CopiedAt
		for field, sealed := range present[i].Val() {
			for _, receipt := range s.openReceipts(p.present(device.ID), field, sealed).of(device.ID) {
				receipt.Restored = receipt.Since != restored
				r.Receipts[receipt.Topic] = append(r.Receipts[receipt.Topic], receipt)
			}
		}
	}
	r.Requests = func(topic string) ledger.Requests { return s.openRequests(p, s.topicName(p, topic), requests.Val()) }
	r.Ledger = func(topic string) ledger.Record {
		stored := s.openRecord(p, topic, tellings.Val()[s.topicName(p, topic)])
		if stored.seeded {
			stored.seed(h, r.Receipts[topic])
		}
		return stored.Record
	}
	return r, nil
}

// RevisionReceipts returns, by hash, how far these revisions got with each listener
// of these devices, in one round trip.
func (s *Store) RevisionReceipts(ctx context.Context, patient string, devices []Member, hashes ...record.Hash) (map[record.Hash][]Receipt, error) {
	out := map[record.Hash][]Receipt{}
	if len(hashes) == 0 {
		return out, nil
	}
	p, fields := s.space(patient), hashFields(hashes)
	replies := make([]*redis.SliceCmd, len(devices))
	err := s.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, device := range devices {
			replies[i] = pipe.HMGet(ctx, p.receipts(device.ID), fields...)
		}
	})
	if err != nil {
		return nil, err
	}
	for i, device := range devices {
		for j, sealed := range texts(replies[i].Val()) {
			for _, r := range s.openReceipts(p.receipts(device.ID), fields[j], sealed).of(device.ID) {
				out[r.Hash] = append(out[r.Hash], r)
			}
		}
	}
	return out, nil
}

func hashFields(hashes []record.Hash) []string {
	fields := make([]string, len(hashes))
	for i, hash := range hashes {
		fields[i] = string(hash)
	}
	return fields
}

// MarkRestored makes every receipt count as unconfirmed until its device sends it again.
func (s *Store) MarkRestored(ctx context.Context) error {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	for after, more := "", true; more; more = after != "" {
		names, err := s.listAfter(ctx, patientsKey, after)
		if err != nil {
			return fmt.Errorf("list patients: %w", err)
		}
		names, after = cutPage(names)
		var page errgroup.Group
		for _, name := range names {
			page.Go(func() error {
				var c change
				c.forbid(space(name).state(), patientField, "", errDone)
				c.do("HSET", space(name).state(), restoredField, now)
				s.lookAgain(&c, space(name))
				return s.commit(ctx, &c)
			})
		}
		if err := page.Wait(); err != nil {
			return err
		}
	}
	return nil
}
