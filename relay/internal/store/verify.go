package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// maxFaults bounds the answer, and the work when a head or a log's end is nonsense.
const maxFaults = 1000

// logEntries returns, by seq, the entries from first to last that are in their place.
func (s *Store) logEntries(ctx context.Context, p space, v view, first, last uint64) (map[uint64]logEntry, error) {
	entries := map[uint64]logEntry{}
	for seq := first; seq <= last; seq += bucketSize - seq%bucketSize {
		members, err := query(ctx, s, func(pipe redis.Pipeliner) reply[[]redis.Z] { return pipe.ZRangeWithScores(ctx, p.log(v, seq), 0, -1) })
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", p.log(v, seq), err)
		}
		for _, member := range members {
			text, _ := member.Member.(string)
			if entry, ok := parseLogEntry(text); ok && float64(entry.seq) == member.Score && entry.seq >= first && entry.seq <= last {
				entries[entry.seq] = entry
			}
		}
	}
	return entries, nil
}

// verifier rechecks one patient, as they stood when it began.
type verifier struct {
	*Store
	p      space
	logged map[view]map[string]logEntry // by field, the entries that follow from the one before
	latest map[string]record.Version    // by topic name, the highest version in the logs
	faults []wire.Fault
}

func (v *verifier) fault(topic string, version record.Version, reason string) {
	if !v.full() {
		v.faults = append(v.faults, wire.Fault{Topic: topic, Version: version, Reason: reason})
	}
}

func (v *verifier) full() bool { return len(v.faults) >= maxFaults }

// Verify rechecks every signature and link of a patient's chains, and that the
// heads and both logs agree with them.
func (s *Store) Verify(ctx context.Context, patient string) (wire.Verification, error) {
	heads, end, err := s.snapshot(ctx, patient)
	if err != nil {
		return wire.Verification{}, err
	}
	v := &verifier{Store: s, p: s.space(patient), logged: map[view]map[string]logEntry{}, latest: map[string]record.Version{}, faults: []wire.Fault{}}
	var brokenLogs []view
	for _, view := range []view{allView, spokenView} {
		whole, err := v.readLog(ctx, view, end.of(view))
		if err != nil {
			return wire.Verification{}, err
		}
		if !whole {
			brokenLogs = append(brokenLogs, view)
		}
	}
	for name := range v.latest {
		if _, ok := heads[name]; !ok {
			heads[name] = Revision{}
		}
	}
	out := wire.Verification{Topics: len(heads)}
	for name, head := range heads {
		count, err := v.checkTopic(ctx, name, head)
		if err != nil {
			return wire.Verification{}, err
		}
		out.Revisions += count
	}
	if len(v.faults) == 0 {
		for _, view := range brokenLogs {
			v.fault("", 0, fmt.Sprintf("the log of %s topics does not lead to its recorded end: revisions are missing from it", view))
		}
	}
	slices.SortFunc(v.faults, func(a, b wire.Fault) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Version, b.Version))
	})
	out.OK, out.Faults = len(v.faults) == 0, v.faults
	return out, nil
}

func (v *verifier) readLog(ctx context.Context, view view, end point) (whole bool, err error) {
	v.logged[view] = map[string]logEntry{}
	var at point
	gaps := 0
	for first := uint64(1); first <= end.seq && gaps < maxFaults; first += bucketSize {
		last := min(first+bucketSize-1, end.seq)
		entries, err := v.logEntries(ctx, v.p, view, first, last)
		if err != nil {
			return false, err
		}
		for seq := first; seq <= last; seq++ {
			entry, found := entries[seq]
			// The entry after a gap cannot be checked, and is not to blame.
			if !found || at.seq == seq-1 && entry.point != at.after(entry.hash) {
				gaps++
				continue
			}
			name, version := splitRevisionField(entry.field)
			v.logged[view][entry.field], v.latest[name], at = entry, max(v.latest[name], version), entry.point
		}
	}
	return gaps == 0 && at == end, nil
}

// checkTopic returns how many revisions the topic should have.
func (v *verifier) checkTopic(ctx context.Context, name string, head Revision) (int, error) {
	last, topic, before := max(head.Version, v.latest[name]), head.Topic, len(v.faults)
	var prev record.Revision
	for first := record.Version(1); first <= last && !v.full(); first += pageSize {
		var fields []string
		for version := first; version <= last && len(fields) < pageSize; version++ {
			fields = append(fields, revisionField(name, version))
		}
		sealed, err := v.get(ctx, v.p.revisions(), fields...)
		if err != nil {
			return 0, err
		}
		index, err := v.get(ctx, v.p.index(), fields...)
		if err != nil {
			return 0, err
		}
		for i, field := range fields {
			r, reason := v.checkRevision(field, sealed[i], index[i], prev)
			version := first + record.Version(i)
			if prev, topic = r, cmp.Or(topic, r.Topic); reason != "" {
				v.fault(topic, version, reason)
			} else if version == last && (head.Version != last || head.Hash != r.Hash) {
				v.fault(topic, version, "the log ends with this revision, but the topic's head names another")
			}
		}
	}
	if len(v.faults) > before {
		return int(last), nil
	}
	known, err := v.topicRecord(ctx, v.p, name)
	if last == 0 {
		v.fault(topic, 1, "the topic has no head and no revision in the log")
	} else if known != (topicRecord{prev.Topic, prev.Audience}) {
		v.fault(topic, last, "the topic's own record is missing, does not unseal, or names another topic or audience")
	}
	return int(last), err
}

// checkRevision returns the revision, if it can be trusted to check the next one by, and what is wrong.
func (v *verifier) checkRevision(field, sealed, indexed string, prev record.Revision) (record.Revision, string) {
	if sealed == "" {
		return record.Revision{}, "it is missing from the store"
	}
	u, ok := v.unseal(v.p, field, sealed)
	if !ok {
		return record.Revision{}, "it does not unseal: the stored bytes were altered, or moved here from another place"
	}
	r, err := record.Open(u.envelope)
	if err != nil {
		return record.Revision{}, "it does not verify: " + err.Error()
	}
	if v.space(r.Patient) != v.p || revisionField(v.topicName(v.p, r.Topic), r.Version) != field {
		return record.Revision{}, "it was signed for another patient, topic or version"
	}
	if prev.Version != 0 || r.Version == 1 {
		if err := r.Follows(prev); err != nil {
			return record.Revision{}, "it breaks the chain: " + err.Error()
		}
	}
	index, _ := parseIndexEntry(indexed)
	if index.hash != r.Hash {
		return record.Revision{}, "its hash is not the one that was recorded when it was written"
	}
	for view, entries := range v.logged {
		entry, logged := entries[field]
		belongs := view == allView || r.Audience == record.User
		if logged != belongs || logged && (entry.hash != r.Hash || entry.point != index.of(view)) {
			return r, "its entry in the log is missing, altered or out of order"
		}
	}
	return r, ""
}
