package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// The actions of audit events.
const (
	ActionPublish      = "publish"
	ActionHandled      = "handled"
	ActionInvite       = "invite"
	ActionJoin         = "join"
	ActionGrant        = "grant"
	ActionUngrant      = "ungrant"
	ActionRevoke       = "revoke"
	ActionAddPatient   = "add_patient"
	ActionEditPatient  = "edit_patient"
	ActionErasePatient = "erase_patient"
	ActionDischarge    = "discharge"
	ActionReadmit      = "readmit"
	ActionCancelInvite = "cancel_invite"
	ActionRename       = "rename"
	ActionOwn          = "own"

	ActionRequestCallback = "request_callback"
	ActionAnswerCallback  = "called_back"

	ActionUnreadable = "unreadable" // stands in for an event that is damaged
)

// MaxRefusals is how many refusals each audit trail keeps. They are counted
// apart from other events, so no flood of them pushes one of those out.
const MaxRefusals = 1000

const eventIDLength = 24

// note adds an event to a change, and to the trail's list at orderKey.
func (s *Store) note(c *change, p space, orderKey string, event wire.AuditEvent) {
	event.At = time.Now().UTC()
	id := fmt.Sprintf("%016x%08x", event.At.UnixNano(), rand.Uint32())
	c.do("HSET", p.audit(), id, s.sealJSON(p.audit(), id, event))
	c.do("ZADD", orderKey, "0", id)
}

// Audit records an event that no other write does: a refusal or an invite. It goes
// to its patient's trail or, without their id, to the general one if there is no such patient.
func (s *Store) Audit(ctx context.Context, event wire.AuditEvent) error {
	if event.Patient != "" {
		if err := s.audit(ctx, s.space(event.Patient), event); !errors.Is(err, ErrNotFound) {
			return err
		}
		event.Patient, event.Topic = "", ""
	}
	if event.Subject.Role == wire.Device {
		event.Subject.Label = "" // it often names its patient, and this trail outlasts them
	}
	return s.audit(ctx, directory, event)
}

func (s *Store) audit(ctx context.Context, p space, event wire.AuditEvent) error {
	var c change
	if p != directory {
		c.requirePatient(p)
	}
	if event.Refused == "" {
		s.note(&c, p, p.events(), event)
		return s.commit(ctx, &c)
	}
	surplus, err := query(ctx, s, func(pipe redis.Pipeliner) reply[[]string] { return pipe.ZRange(ctx, p.refusals(), 0, -MaxRefusals) })
	if err != nil {
		return fmt.Errorf("read %s: %w", p.refusals(), err)
	}
	s.note(&c, p, p.refusals(), event)
	for _, id := range surplus {
		c.do("HDEL", p.audit(), id)
		c.do("ZREM", p.refusals(), id)
	}
	return s.commit(ctx, &c)
}

// trailPlace is how far a reader has got: what remains is the log up to seq, and
// the events before an id.
type trailPlace struct {
	seq    uint64
	before string
}

func parseTrailPlace(page string) (trailPlace, error) {
	if page == "" {
		return trailPlace{math.MaxInt64, strings.Repeat("f", eventIDLength)}, nil
	}
	number, before, _ := strings.Cut(page, ".")
	seq, err := strconv.ParseUint(number, 10, 63)
	if err != nil || !isHex(before, eventIDLength) {
		return trailPlace{}, ErrBadPage
	}
	return trailPlace{seq, before}, nil
}

// Trail returns a page of a patient's audit trail, or with no patient of the
// general one, newest first. Accepted revisions are read from the log itself, so
// they cost a write nothing and cannot be missing.
func (s *Store) Trail(ctx context.Context, patient, page string) (events []wire.AuditEvent, next string, err error) {
	at, err := parseTrailPlace(page)
	if err != nil {
		return nil, "", err
	}
	p := directory
	if patient != "" {
		p = s.space(patient)
	}
	ids, noted, err := s.notedEvents(ctx, p, at.before)
	if err != nil {
		return nil, "", err
	}
	state, err := s.get(ctx, p.state(), string(allView))
	if err != nil {
		return nil, "", err
	}
	end, _ := parsePoint(state[0])
	at.seq = min(at.seq, end.seq)
	writes, err := s.writeEvents(ctx, patient, at.seq)
	if err != nil {
		return nil, "", err
	}
	for len(events) < pageSize && len(noted)+len(writes) > 0 {
		if len(writes) == 0 || len(noted) > 0 && noted[0].At.After(writes[0].At) {
			events, at.before = append(events, noted[0]), ids[0]
			noted, ids = noted[1:], ids[1:]
		} else {
			events, writes = append(events, writes[0]), writes[1:]
			at.seq--
		}
	}
	if len(noted) > 0 || at.seq > 0 {
		next = strconv.FormatUint(at.seq, 10) + "." + at.before
	}
	return events, next, s.spellOut(ctx, events)
}

// spellOut says whom each event's ids stand for. That is not stored with it, so that it goes with an erasure.
func (s *Store) spellOut(ctx context.Context, events []wire.AuditEvent) error {
	var ids, keys []string
	for _, e := range events {
		ids = append(ids, e.Actor, e.Member)
	}
	members, err := s.Identify(ctx, ids)
	if err != nil {
		return err
	}
	concerns := func(e wire.AuditEvent) string { return s.Key(cmp.Or(e.Patient, members[e.Member].Patient)) }
	for _, e := range events {
		keys = append(keys, concerns(e))
	}
	patients, err := s.patientsByKey(ctx, Member{Role: wire.Admin}, keys)
	for i, e := range events {
		e.By, e.Subject = members[e.Actor].Who(), cmp.Or(e.Subject, members[e.Member].Who())
		patient := patients[concerns(e)]
		e.Patient, e.PatientName = cmp.Or(e.Patient, patient.ID), patient.Name
		events[i] = e
	}
	return err
}

// notedEvents returns over a page of events, if there are that many, newest first.
func (s *Store) notedEvents(ctx context.Context, p space, before string) (ids []string, events []wire.AuditEvent, err error) {
	var listed []string
	for _, key := range []string{p.events(), p.refusals()} {
		some, err := query(ctx, s, func(pipe redis.Pipeliner) reply[[]string] {
			return pipe.ZRevRangeByLex(ctx, key, &redis.ZRangeBy{Min: "-", Max: "(" + before, Count: pageSize + 1})
		})
		if err != nil {
			return nil, nil, fmt.Errorf("read %s: %w", key, err)
		}
		listed = append(listed, some...)
	}
	slices.Sort(listed)
	slices.Reverse(listed)
	sealed, err := s.get(ctx, p.audit(), listed...)
	for i := range sealed {
		if sealed[i] == "" {
			continue // a refusal that has just made room for another
		}
		var event wire.AuditEvent
		if s.openJSON(p.audit(), listed[i], sealed[i], &event) != nil {
			nanos, _ := strconv.ParseInt(listed[i][:min(16, len(listed[i]))], 16, 64)
			event = wire.AuditEvent{At: time.Unix(0, nanos).UTC(), Action: ActionUnreadable}
		}
		ids, events = append(ids, listed[i]), append(events, event)
	}
	return ids, events, err
}

// writeEvents returns one event for each of up to a page of revisions, from seq down.
func (s *Store) writeEvents(ctx context.Context, patient string, seq uint64) ([]wire.AuditEvent, error) {
	p, count := s.space(patient), min(seq, pageSize)
	entries, err := s.logEntries(ctx, p, allView, seq-count+1, seq)
	if err != nil {
		return nil, err
	}
	fields := make([]string, count)
	for i := range count {
		fields[i] = entries[seq-i].field
	}
	sealed, err := s.get(ctx, p.revisions(), fields...)
	events := make([]wire.AuditEvent, len(sealed))
	at := time.Now().UTC()
	for i := range sealed {
		r, ok := s.openRevision(p, fields[i], sealed[i])
		var version record.Version
		if _, version = splitRevisionField(fields[i]); ok {
			at = r.WrittenAt // a damaged revision is dated by the one after it
		}
		events[i] = wire.AuditEvent{At: at, Action: ActionPublish, Actor: r.AuthorID, Patient: patient, Topic: r.Topic, Version: version}
	}
	return events, err
}
