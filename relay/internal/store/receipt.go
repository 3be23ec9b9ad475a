package store

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var reportable = []wire.ReceiptState{
	wire.Received, wire.NotTold, wire.NotNeeded, wire.Given, wire.Played, wire.Interrupted, wire.Superseded, wire.Diverged,
}

func wellFormed(r wire.Receipt) bool {
	return record.ValidID(r.Topic) && record.ValidID(r.Listener) && r.Version > 0 && r.Hash.Valid() && possibleStage(r.Stage) &&
		slices.Contains(reportable, r.State) && encodable(r.At) && !slices.ContainsFunc(r.Told, malformedTold)
}

func possibleStage(n int) bool { return n >= 0 && n <= record.MaxStages }

func malformedTold(t wire.Told) bool {
	return !t.Hash.Valid() || !possibleStage(t.Stage) || !encodable(t.At) || t.State != record.Active && t.State != record.Ended && t.State != record.Withdrawn
}

func wellFormedLedger(l *wire.Ledger) bool {
	if len(l.Open) > telling.MaxOpen || len(l.Seen) > 4*telling.MaxOpen {
		return false
	}
	seen := telling.Seen(nil).Merge(l.Seen...)
	return !slices.ContainsFunc(seen, func(m wire.Mark) bool { return !telling.WellFormed(m.Run) || m.N < 1 }) &&
		!slices.ContainsFunc(l.Open, func(t wire.Telling) bool {
			return t.N < 1 || !seen.Covers(t.Run, t.N) || malformedTold(t.Told) || t.Evidence != "" && telling.Strength(t.Evidence) == 0 ||
				t.Device != "" && (t.Call || !isHex(t.Device, memberIDLength))
		})
}

// PutReceipts stores the receipts of the device that f belongs to, and in the same
// step what they show of its tellings. It writes nothing if they tell it nothing new.
// It drops one that is malformed, is about an internal or imaginary topic, or claims a divergence
// without the signed revision to show for it.
func (s *Store) PutReceipts(ctx context.Context, f *Feed, receipts []wire.Receipt) error {
	var kept []wire.Receipt
	proofs := map[string]proof{} // by topic
	for _, r := range receipts {
		r.Told = r.Told[max(0, len(r.Told)-ledger.MaxTold):]
		if !wellFormed(r) {
			continue
		}
		if r.Ledger != nil && !wellFormedLedger(r.Ledger) {
			r.Ledger = nil
		}
		if telling.Strength(r.Evidence) == 0 {
			r.Evidence = ""
		}
		best := proofs[r.Topic]
		if r.State == wire.Diverged {
			shown, err := s.genuine(ctx, f.space, r)
			if err != nil {
				return err
			} else if shown == noProof {
				continue
			}
			best = max(best, shown)
		}
		kept, proofs[r.Topic] = append(kept, r), best
	}
	kept, err := s.dropImaginary(ctx, f, kept, proofs)
	if err != nil {
		return err
	}
	blank := f.blank.Load()
	for batch := range slices.Chunk(kept, pageSize) {
		if err := retry(func() error { return s.putReceipts(ctx, f, batch, blank) }); err != nil {
			return err
		}
		f.blank.CompareAndSwap(blank, false)
	}
	return nil
}

// intake is what is stored about a batch of receipts. The lists run beside the batch.
type intake struct {
	names, present, past, tellings []string
	index                          map[string]string // by revision field
	household                      ledger.Household
	restored                       string
	copied                         bool
}

func (s *Store) readIntake(ctx context.Context, f *Feed, receipts []wire.Receipt) (in intake, err error) {
	p := f.space
	var hashes, fields []string
	for _, r := range receipts {
		name := s.topicName(p, r.Topic)
		in.names, hashes = append(in.names, name), append(hashes, string(r.Hash))
		fields = append(fields, revisionField(name, 1), revisionField(name, r.Version))
		for _, t := range r.Told {
			fields = append(fields, revisionField(name, t.Version))
		}
		if r.Ledger != nil {
			for _, t := range r.Ledger.Open {
				fields = append(fields, revisionField(name, t.Version))
			}
		}
	}
	fields = slices.Compact(slices.Sorted(slices.Values(fields)))
	var present, past, tellings, index, state, running *redis.SliceCmd
	var devices *redis.MapStringStringCmd
	err = s.pipeline(ctx, func(pipe redis.Pipeliner) {
		present, past = pipe.HMGet(ctx, p.present(f.member), in.names...), pipe.HMGet(ctx, p.receipts(f.member), hashes...)
		tellings, index = pipe.HMGet(ctx, p.tellings(), in.names...), pipe.HMGet(ctx, p.index(), fields...)
		state, running = pipe.HMGet(ctx, f.stateKey, restoredField), pipe.HMGet(ctx, p.instances(), f.member)
		devices = pipe.HGetAll(ctx, p.devices())
	})
	if err != nil {
		return in, err
	}
	in.present, in.past, in.tellings, in.index = texts(present.Val()), texts(past.Val()), texts(tellings.Val()), map[string]string{}
	for i, entry := range texts(index.Val()) {
		in.index[fields[i]] = entry
	}
	in.household, in.restored = s.openHousehold(p, devices.Val()), texts(state.Val())[0]
	in.copied = !s.openInstances(p, f.member, texts(running.Val())[0]).CopiedAt.IsZero()
	return in, nil
}

// topicIntake is one topic's part of the change.
type topicIntake struct {
	present    *receiptSet
	record     *storedRecord
	divergence divergenceChange
}

func (s *Store) putReceipts(ctx context.Context, f *Feed, receipts []wire.Receipt, blank bool) error {
	p := f.space
	in, err := s.readIntake(ctx, f, receipts)
	if err != nil {
		return err
	}
	topics, past := map[string]*topicIntake{}, map[record.Hash]*receiptSet{}
	for i, r := range receipts {
		name := in.names[i]
		t := topics[name]
		if t == nil {
			if first, known := parseIndexEntry(in.index[revisionField(name, 1)]); known && first.spoken.seq == 0 {
				continue
			}
			t = &topicIntake{present: s.openReceipts(p.present(f.member), name, in.present[i])}
			if t.record, err = s.loadRecord(ctx, p, in.household, r.Topic, in.tellings[i]); err != nil {
				return err
			}
			t.divergence.was, topics[name] = t.present.divergence(), t
		}
		stored := func(told wire.Told) bool {
			entry, _ := parseIndexEntry(in.index[revisionField(name, told.Version)])
			return entry.hash == told.Hash
		}
		kept := Receipt{Receipt: r, Recorded: r.Ledger != nil, Since: in.restored}
		kept.Held, kept.Ledger = "", nil
		// A ledger counts whatever its Seq: a copy of the home numbers its own.
		if before, present := t.present.keepLatest(kept); present && r.State != wire.Superseded || r.Ledger != nil {
			t.record.Take(in.household, ledger.Report{Receipt: r, From: f.device(in.household), Stored: stored, Before: before.Told, Blank: blank})
		}
		t.divergence.follow(t.present, r)
		if stored(wire.Told{Version: r.Version, Hash: r.Hash}) {
			if past[r.Hash] == nil {
				past[r.Hash] = s.openReceipts(p.receipts(f.member), string(r.Hash), in.past[i])
			}
			if r.State == wire.Interrupted && Playing(r) {
				kept.State = wire.Playing // it may yet turn out never to have started
			}
			past[r.Hash].keepFurthest(kept)
		}
	}

	var c change
	putSet := func(set *receiptSet) {
		if set.changed {
			c.require(set.key, set.field, set.sealed, errMoved)
			c.do("HSET", set.key, set.field, s.sealJSON(set.key, set.field, set.list))
		}
	}
	for _, set := range past {
		putSet(set)
	}
	news := false
	for name, t := range topics {
		putSet(t.present)
		if s.putRecord(&c, p, t.record) {
			// A lone device with one folder has just said all that it would be told.
			news = news || len(in.household) > 1 || in.copied || t.record.seeded && len(t.record.Open) > 0
		}
		news = news || t.divergence.was != t.divergence.now && len(in.household) > 1
		if err := s.recordDivergence(ctx, &c, f, name, &t.divergence); err != nil {
			return err
		}
	}
	if len(c.commands) == 0 {
		return nil
	}
	if news {
		s.announceLedgers(&c, p)
	} else {
		s.lookAgain(&c, p)
	}
	c.requirePatient(p)
	c.require(f.stateKey, f.grantField, f.proof, ErrNotFound)
	return s.commit(ctx, &c)
}

// Playing reports whether a receipt's own home has a reply that its host has yet to report on.
func Playing(r wire.Receipt) bool {
	return r.Ledger != nil && slices.ContainsFunc(r.Ledger.Open, func(t wire.Telling) bool { return t.Playing && t.Device == "" })
}
