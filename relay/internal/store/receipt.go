package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// What one device can make the store hold. Receipts for revisions are bounded by
// the revisions there are, and those for lost topics by MaxTopics.
const (
	MaxListeners = 16 // for each topic; the longest silent one that is owed nothing makes room
	MaxTold      = 16 // for each receipt; the newest are kept
)

// Receipt is a stored receipt. Held is left out: see Divergences.
type Receipt struct {
	wire.Receipt
	Device string
	Label  string // the device's
}

// PresentReceipts returns, by topic id, the highest-Seq receipt of each listener
// of these devices, in one round trip.
func (s *Store) PresentReceipts(ctx context.Context, patient string, devices []Member) (map[string][]Receipt, error) {
	p := s.space(patient)
	replies := make([]*redis.MapStringStringCmd, len(devices))
	err := s.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, device := range devices {
			replies[i] = pipe.HGetAll(ctx, p.present(device.ID))
		}
	})
	if err != nil {
		return nil, err
	}
	out := map[string][]Receipt{}
	for i, device := range devices {
		for field, sealed := range replies[i].Val() {
			for _, r := range s.openReceipts(p.present(device.ID), field, sealed).list {
				out[r.Topic] = append(out[r.Topic], Receipt{r, device.ID, device.Label})
			}
		}
	}
	return out, nil
}

// RevisionReceipts returns, by hash, each listener's receipt for these
// revisions from these devices, in one round trip.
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
			for _, r := range s.openReceipts(p.receipts(device.ID), fields[j], sealed).list {
				out[r.Hash] = append(out[r.Hash], Receipt{r, device.ID, device.Label})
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

// receiptSet is one stored value: a receipt for each listener.
type receiptSet struct {
	key, field, sealed string
	list               []wire.Receipt // by listener
	changed            bool
}

// openReceipts takes a damaged value for an empty one. That shows as "not
// received", which is safe, and the device's next report mends it.
func (s *Store) openReceipts(key, field, sealed string) *receiptSet {
	set := &receiptSet{key: key, field: field, sealed: sealed}
	if sealed != "" {
		_ = s.openJSON(key, field, sealed, &set.list)
	}
	return set
}

func bySeq(a, b wire.Receipt) int { return cmp.Compare(a.Seq, b.Seq) }

func (set *receiptSet) merge(r wire.Receipt) {
	r.Held = ""
	i := slices.IndexFunc(set.list, func(old wire.Receipt) bool { return old.Listener == r.Listener })
	if i < 0 && len(set.list) == MaxListeners {
		for j, old := range set.list {
			if i < 0 || set.list[i].Owed && !old.Owed || set.list[i].Owed == old.Owed && old.Seq < set.list[i].Seq {
				i = j
			}
		}
		if set.list[i].Owed && !r.Owed {
			return
		}
	}
	switch {
	case i < 0:
		set.list = append(set.list, r)
	case r.Seq > set.list[i].Seq:
		set.list[i] = r
	default:
		return
	}
	set.changed = true
	slices.SortFunc(set.list, func(a, b wire.Receipt) int { return cmp.Compare(a.Listener, b.Listener) })
}

var reportable = []wire.ReceiptState{
	wire.Received, wire.NotTold, wire.NotNeeded, wire.Given, wire.Played, wire.Interrupted, wire.Superseded, wire.Diverged,
}

func wellFormed(r wire.Receipt) bool {
	return record.ValidID(r.Topic) && record.ValidID(r.Listener) && r.Version > 0 && r.Hash.Valid() &&
		slices.Contains(reportable, r.State) && encodable(r.At) &&
		!slices.ContainsFunc(r.Told, func(t wire.Told) bool {
			return !t.Hash.Valid() || !encodable(t.At) || t.State != record.Active && t.State != record.Ended && t.State != record.Withdrawn
		})
}

// PutReceipts stores the receipts of the device that f belongs to. It writes
// nothing if they tell it nothing new. It drops one that is malformed, is about an
// internal topic, or claims a divergence without the signed revision to show for it.
func (s *Store) PutReceipts(ctx context.Context, f *Feed, receipts []wire.Receipt) error {
	var kept []wire.Receipt
	for _, r := range receipts {
		r.Told = r.Told[max(0, len(r.Told)-MaxTold):]
		if !wellFormed(r) {
			continue
		}
		if r.State == wire.Diverged {
			if ok, err := s.genuine(ctx, f.space, r); err != nil {
				return err
			} else if !ok {
				continue
			}
		}
		kept = append(kept, r)
	}
	for batch := range slices.Chunk(kept, pageSize) {
		if err := retry(func() error { return s.putReceipts(ctx, f, batch) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) putReceipts(ctx context.Context, f *Feed, receipts []wire.Receipt) error {
	p := f.space
	presentKey, pastKey := p.present(f.member), p.receipts(f.member)
	var names, hashes, indexFields []string
	for _, r := range receipts {
		name := s.topicName(p, r.Topic)
		names, hashes = append(names, name), append(hashes, string(r.Hash))
		indexFields = append(indexFields, revisionField(name, 1), revisionField(name, r.Version))
	}
	var presentCmd, pastCmd, indexCmd *redis.SliceCmd
	var topicsCmd *redis.IntCmd
	err := s.pipeline(ctx, func(pipe redis.Pipeliner) {
		presentCmd, pastCmd = pipe.HMGet(ctx, presentKey, names...), pipe.HMGet(ctx, pastKey, hashes...)
		indexCmd, topicsCmd = pipe.HMGet(ctx, p.index(), indexFields...), pipe.HLen(ctx, presentKey)
	})
	if err != nil {
		return err
	}
	present, past, index, topics := texts(presentCmd.Val()), texts(pastCmd.Val()), texts(indexCmd.Val()), topicsCmd.Val()

	sets := map[string]*receiptSet{} // by field: a topic's name is shorter than a hash
	open := func(key, field, sealed string) *receiptSet {
		if sets[field] == nil {
			sets[field] = s.openReceipts(key, field, sealed)
		}
		return sets[field]
	}
	divergences := map[string]*divergenceChange{} // by topic name
	for i, r := range receipts {
		first, known := parseIndexEntry(index[2*i])
		isNew := present[i] == "" && sets[names[i]] == nil
		if known && first.spoken.seq == 0 || !known && isNew && topics >= MaxTopics {
			continue
		}
		if isNew {
			topics++
		}
		set := open(presentKey, names[i], present[i])
		if divergences[names[i]] == nil {
			divergences[names[i]] = &divergenceChange{was: set.divergence()}
		}
		set.merge(r)
		divergences[names[i]].follow(set, r)
		if entry, _ := parseIndexEntry(index[2*i+1]); entry.hash == r.Hash {
			open(pastKey, hashes[i], past[i]).merge(r)
		}
	}

	var c change
	for _, set := range sets {
		if set.changed {
			c.require(set.key, set.field, set.sealed, errMoved)
			c.do("HSET", set.key, set.field, s.sealJSON(set.key, set.field, set.list))
		}
	}
	if len(c.commands) == 0 {
		return nil
	}
	for name, divergence := range divergences {
		if err := s.recordDivergence(ctx, &c, f, name, divergence); err != nil {
			return err
		}
	}
	c.requirePatient(p)
	c.require(f.stateKey, f.grantField, f.proof, ErrNotFound)
	return s.commit(ctx, &c)
}
