package store

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// toldField, in a patient's state, changes whenever their streams have ledgers to read.
const toldField = "told"

// Ledger is what package ledger needs to know of a device.
func (m Member) Ledger() ledger.Device {
	return ledger.Device{ID: m.ID, Home: m.Home, For: m.For, Revoked: m.Revoked()}
}

// openHousehold passes over a damaged device, whose tellings then reach only itself.
func (s *Store) openHousehold(p space, stored map[string]string) (h ledger.Household) {
	for _, id := range slices.Sorted(maps.Keys(stored)) {
		var m Member
		if s.openJSON(p.devices(), id, stored[id], &m) == nil {
			h = append(h, m.Ledger())
		}
	}
	return h
}

// device returns f's reader, with the home that its connection named if none is stored yet.
func (f *Feed) device(h ledger.Household) ledger.Device {
	d := ledger.Device{ID: f.member}
	if i := slices.IndexFunc(h, func(o ledger.Device) bool { return o.ID == f.member }); i >= 0 {
		d = h[i]
	}
	d.Home = cmp.Or(d.Home, f.profile.Home)
	return d
}

// storedRecord is a topic's record, as it was read and as it now stands.
type storedRecord struct {
	ledger.Record
	name, sealed string
	// seeded means that none could be read, so it was made from the receipts: the
	// first release kept nothing else.
	seeded bool
	was    []byte
}

func (s *Store) openRecord(p space, topic, sealed string) *storedRecord {
	r := &storedRecord{name: s.topicName(p, topic), sealed: sealed}
	if sealed == "" || s.openJSON(p.tellings(), r.name, sealed, &r.Record) != nil {
		r.Record, r.seeded = ledger.Record{Topic: topic, Incomplete: sealed != ""}, true
	} else {
		r.was, _ = json.Marshal(r.Record)
	}
	return r
}

func (r *storedRecord) seed(h ledger.Household, receipts []Receipt) {
	for _, d := range h {
		for _, receipt := range receipts {
			if receipt.Device == d.ID {
				// No revision is looked up: a receipt that is owed nothing vouches for its own.
				r.Take(h, ledger.Report{Receipt: receipt.Receipt, From: d, Stored: func(t wire.Told) bool { return t.Hash == receipt.Hash }})
			}
		}
	}
}

// loadRecord opens a record that is about to be changed, and seeds it if need be.
func (s *Store) loadRecord(ctx context.Context, p space, h ledger.Household, topic, sealed string) (*storedRecord, error) {
	r := s.openRecord(p, topic, sealed)
	if !r.seeded {
		return r, nil
	}
	present := make([]*redis.SliceCmd, len(h))
	var head *redis.SliceCmd
	var called *redis.StringSliceCmd
	err := s.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, d := range h {
			present[i] = pipe.HMGet(ctx, p.present(d.ID), r.name)
		}
		head, called = pipe.HMGet(ctx, p.heads(), r.name), pipe.HKeys(ctx, p.handled())
	})
	if err == nil && len(called.Val()) > 0 {
		version, _ := parseHead(texts(head.Val())[0])
		err = s.seedCall(ctx, p, r, version, called.Val())
	}
	if err != nil {
		return nil, err
	}
	for i, d := range h {
		r.seed(h, s.openReceipts(p.present(d.ID), r.name, texts(present[i].Val())[0]).of(d.ID))
	}
	return r, nil
}

// seedCall makes a telling of the last call among a topic's recent revisions.
func (s *Store) seedCall(ctx context.Context, p space, r *storedRecord, head record.Version, called []string) error {
	var fields []string
	for v := head; v > 0 && len(fields) < pageSize; v-- {
		fields = append(fields, revisionField(r.name, v))
	}
	index, err := s.get(ctx, p.index(), fields...)
	for i := range index {
		if entry, _ := parseIndexEntry(index[i]); slices.Contains(called, string(entry.hash)) {
			calls, err := s.calls(ctx, p, entry.hash)
			if all := calls[entry.hash]; len(all) > 0 {
				r.AddCall(ledger.Settlement{Told: wire.Told{Version: head - record.Version(i), Hash: entry.hash, State: record.Active, At: all[len(all)-1].At}})
			}
			return err
		}
	}
	return err
}

// putRecord adds the record to c, if it has changed.
func (s *Store) putRecord(c *change, p space, r *storedRecord) (changed bool) {
	plain, _ := json.Marshal(r.Record)
	if changed = !slices.Equal(plain, r.was); changed {
		c.require(p.tellings(), r.name, r.sealed, errMoved)
		c.do("HSET", p.tellings(), r.name, s.seal(p.tellings(), r.name, plain))
	}
	return changed
}

// announceLedgers comes last in c, and has the patient's streams read their ledgers.
func (s *Store) announceLedgers(c *change, p space) {
	c.do("HSET", p.state(), toldField, telling.NewRun())
	c.announce(s.channel, string(p))
}

// Ledgers returns those of the device's ledgers that have changed since the last
// call on f, or all of them, and the newest instance of its home. Calls on one f do not overlap.
func (s *Store) Ledgers(ctx context.Context, f *Feed, all bool) (ledgers []wire.Ledger, instance string, err error) {
	p := f.space
	var stored, devices, requests *redis.MapStringStringCmd
	var running *redis.SliceCmd
	err = s.pipeline(ctx, func(pipe redis.Pipeliner) {
		stored, devices, running = pipe.HGetAll(ctx, p.tellings()), pipe.HGetAll(ctx, p.devices()), pipe.HMGet(ctx, p.instances(), f.member)
		requests = pipe.HGetAll(ctx, p.requests())
	})
	if err != nil {
		return nil, "", err
	}
	var records []ledger.Record
	var fields []string
	var read []uint32
	for name, sealed := range stored.Val() {
		sum := crc32.ChecksumIEEE([]byte(sealed))
		var r ledger.Record
		if read = append(read, sum); (all || !slices.Contains(f.ledgersRead, sum)) && s.openJSON(p.tellings(), name, sealed, &r) == nil {
			records = append(records, r)
			for _, t := range r.Open {
				fields = append(fields, revisionField(name, t.Version))
			}
		}
	}
	fields = slices.Compact(slices.Sorted(slices.Values(fields)))
	sealed, err := s.get(ctx, p.revisions(), fields...)
	if err != nil {
		return nil, "", err
	}
	revisions := map[record.Hash]Revision{}
	for i := range sealed {
		if r, ok := s.openRevision(p, fields[i], sealed[i]); ok {
			revisions[r.Hash] = r
		}
	}
	h := s.openHousehold(p, devices.Val())
	var reader Member
	_ = s.openJSON(p.devices(), f.member, devices.Val()[f.member], &reader) // if damaged, it is spared no backlog
	for _, r := range records {
		find := func(t wire.Told) (record.Claims, bool) {
			told, ok := revisions[t.Hash]
			return told.Claims, ok && told.Topic == r.Topic
		}
		backlog := r.Reach(h, reader.JoinedAt, func(t wire.Told) bool { _, ok := find(t); return ok })
		ledgers = append(ledgers, r.WithBacklog(r.For(h, f.device(h), find), backlog, s.openRequests(p, s.topicName(p, r.Topic), requests.Val()).Signed)...)
	}
	f.ledgersRead = read
	return ledgers, s.openInstances(p, f.member, texts(running.Val())[0]).newest(), nil
}
