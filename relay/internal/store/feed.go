package store

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// pageBytes, plus one longest revision, is well inside wire.MaxFrameBytes.
const pageBytes = 256 << 10

//go:embed changes.lua
var changesSource string

var changesScript = &backend.Script{Name: "changes", Source: changesSource}

var errForeign = errors.New("not a point of this log")

// Feed is one member's view of one patient's log.
type Feed struct {
	space   space
	view    view
	log     logID
	role    wire.Role
	member  string
	profile wire.Profile
	// Kept ready, because each sweep asks for them.
	stateKey, grantField, proof string

	// blank means that the whole log has been asked for since the last receipts.
	blank       atomic.Bool
	ledgersRead []uint32 // a checksum of each record

	// Sent, if set, returns where the frames sent to the reader end.
	Sent    func() wire.Position
	rewound atomic.Bool
	// Dropped counts the times that receipts about a topic that does not exist were dropped.
	Dropped atomic.Int64
}

// Feed returns m's view of a patient's log. Each use of it checks m's grant.
func (s *Store) Feed(m Member, patient string) *Feed {
	p, v := s.space(patient), viewOf(m.SeesInternal())
	return &Feed{
		space: p, view: v, log: s.logID(p, v), role: m.Role, member: m.ID, profile: m.Profile,
		stateKey: p.state(), grantField: grantField(m.ID), proof: s.proof(p, m.ID),
	}
}

// Has reports whether the connection that f serves supports a feature.
func (f *Feed) Has(feature wire.Feature) bool { return f.profile.Has(feature) }

// Profile is what the connection that f serves said of itself.
func (f *Feed) Profile() wire.Profile { return f.profile }

// Member is the id of f's reader.
func (f *Feed) Member() string { return f.member }

// Subject is the Subject of the news that concerns f.
func (f *Feed) Subject() string { return string(f.space) }

// Changes returns one page of the log after since, and where the page ends, which is
// never inside a change set.
func (s *Store) Changes(ctx context.Context, f *Feed, since wire.Cursor) (wire.Changes, wire.Position, error) {
	page, seen := s.Stretch(ctx, f, since)
	end, set := seen.End, ""
	for i, known := len(page.Revisions)-1, !page.More; i >= 0 && !known; i-- {
		set, known = setOf(page.Revisions[i])
	}
	for seen.Err == nil && page.More && set != "" {
		var next wire.Changes
		if next, seen = s.Stretch(ctx, f, page.Cursor); next.Reset {
			return page, end, fmt.Errorf("read a log: %w", errContended)
		}
		for i, entry := range next.Revisions {
			if other, known := setOf(entry); known && other != set {
				return page, end, seen.Err
			}
			end = f.log.at(seen.points[i])
			page.Revisions, page.Cursor = append(page.Revisions, entry), end.Cursor()
		}
		page.More = next.More
	}
	return page, end, seen.Err
}

// setOf returns the change set of an entry, which is not known of a damaged one.
func setOf(entry wire.Entry) (set string, known bool) {
	var e record.Envelope
	err := json.Unmarshal([]byte(entry.Envelope), &e)
	return e.Set, err == nil
}

// Stretch returns one page for a stream, with what else was seen at that instant. It
// fits a frame, so with More it may end inside a change set: a device waits for the last.
func (s *Store) Stretch(ctx context.Context, f *Feed, since wire.Cursor) (wire.Changes, Sighting) {
	if since == "" {
		f.blank.Store(true)
	}
	var seen Sighting
	page := wire.Changes{From: since}
	var from point
	if since != "" {
		position, err := since.Position()
		if page.Reset = err != nil || position.Log != f.log; !page.Reset {
			from = point{position.Seq, position.Digest}
		}
	}
	to, err := s.readLog(ctx, f, from, &page, &seen)
	if errors.Is(err, errForeign) {
		page.Reset = true
		to, err = s.readLog(ctx, f, point{}, &page, &seen)
	}
	page.Cursor = f.log.at(to).Cursor()
	seen.End, seen.Err = f.log.at(to), err
	return page, seen
}

func (s *Store) readLog(ctx context.Context, f *Feed, at point, page *wire.Changes, seen *Sighting) (point, error) {
	p := f.space
	reply, err := s.backend.Read(ctx, changesScript,
		[]string{f.stateKey, p.revisions(), p.log(f.view, at.seq), p.log(f.view, at.seq+1)},
		f.grantField, string(f.view), at.String(), strconv.FormatUint(at.seq, 10), strconv.Itoa(pageBytes))
	if err != nil {
		return point{}, fmt.Errorf("read a log: %w", err)
	}
	answer := texts(reply)
	seen.Told, seen.Restored = answer[3], answer[4]
	end, err := f.end(answer)
	if err != nil || at == end {
		return at, err
	}
	if entry, _ := parseLogEntry(answer[5]); at != entry.point || at.seq >= end.seq && at != (point{}) {
		return point{}, errForeign
	}
	for row := range slices.Chunk(answer[6:], 2) {
		entry, _ := parseLogEntry(row[0])
		if entry.point != at.after(entry.hash) || at == end {
			break
		}
		if err := s.addEntry(ctx, f, entry, row[1], page, seen); err != nil {
			return point{}, err
		}
		at = entry.point
	}
	if len(page.Revisions) == 0 {
		if at, err = s.bridgeGap(ctx, f, at, page, seen); err != nil {
			return point{}, err
		}
	}
	page.More = at != end
	return at, nil
}

// end reads a reply that starts with the grant, the erased flag and the log's end.
func (f *Feed) end(answer []string) (point, error) {
	if err := checkGrant(f.role, f.proof, answer[0], answer[1]); err != nil {
		return point{}, err
	}
	end, ok := parsePoint(answer[2])
	if !ok {
		return point{}, fmt.Errorf("read %s: %w", f.stateKey, ErrDamaged)
	}
	return end, nil
}

// bridgeGap finds the revision after at in the index, when the log has lost its
// entry. To skip it would hide a change, and to stop would hold up every topic.
func (s *Store) bridgeGap(ctx context.Context, f *Feed, at point, page *wire.Changes, seen *Sighting) (point, error) {
	index, err := s.getAll(ctx, f.space.index())
	if err != nil {
		return point{}, err
	}
	bySeq := map[uint64]logEntry{}
	for field, value := range index {
		entry, _ := parseIndexEntry(value)
		bySeq[entry.of(f.view).seq] = logEntry{entry.of(f.view), entry.hash, field}
	}
	// It goes one further, so that the page ends on an entry that the log can vouch for.
	for bytes := 0; bytes < pageBytes; {
		entry := bySeq[at.seq+1]
		if entry.point != at.after(entry.hash) {
			break
		}
		sealed, err := s.get(ctx, f.space.revisions(), entry.field)
		if err == nil {
			err = s.addEntry(ctx, f, entry, sealed[0], page, seen)
		}
		if err != nil {
			return point{}, err
		}
		at, bytes = entry.point, bytes+max(len(sealed[0]), 256)
	}
	if len(page.Revisions) == 0 {
		return point{}, fmt.Errorf("read %s: %w", f.space.log(f.view, at.seq+1), ErrDamaged)
	}
	return at, nil
}

func (s *Store) addEntry(ctx context.Context, f *Feed, entry logEntry, sealed string, page *wire.Changes, seen *Sighting) (err error) {
	name, version := splitRevisionField(entry.field)
	u, ok := s.unseal(f.space, entry.field, sealed)
	if !ok {
		if u.topicRecord, err = s.topicRecord(ctx, f.space, name); err != nil {
			return err
		}
	}
	if u.ID == "" || f.view == spokenView && u.Audience != record.User {
		return fmt.Errorf("read %s %s: %w", f.space.revisions(), entry.field, ErrDamaged)
	}
	if record.HashOf(u.envelope) != entry.hash {
		u.envelope = ""
	}
	page.Revisions = append(page.Revisions, wire.Entry{Topic: u.ID, Version: version, Envelope: u.envelope})
	seen.points = append(seen.points, entry.point)
	return nil
}

// Sighting is where a feed's log ends, or why that could not be read.
type Sighting struct {
	End wire.Position
	// Told changes when there are ledgers to read, and Restored with each restore.
	Told, Restored string
	Err            error // ErrRevoked, ErrNotFound or a fault

	points []point // of a page's entries
}

// Sweep reads the end of each feed, and its reader's grant, in one round trip.
func (s *Store) Sweep(ctx context.Context, feeds []*Feed) []Sighting {
	replies := make([]*redis.SliceCmd, len(feeds))
	// One shard's failure must not hide the others' answers, so each reply is judged alone.
	failure := s.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, f := range feeds {
			replies[i] = pipe.HMGet(ctx, f.stateKey, f.grantField, erasedField, string(f.view), toldField, restoredField)
		}
	})
	out := make([]Sighting, len(feeds))
	for i, f := range feeds {
		if replies[i] == nil { // refused before anything was queued
			out[i].Err = fmt.Errorf("sweep: %w", failure)
			continue
		}
		values, err := replies[i].Result()
		if err != nil || len(values) != 5 {
			out[i].Err = fmt.Errorf("sweep: %w", errors.Join(failure, err))
			continue
		}
		answer := texts(values)
		end, err := f.end(answer)
		out[i] = Sighting{End: f.log.at(end), Told: answer[3], Restored: answer[4], Err: err}
	}
	return out
}
