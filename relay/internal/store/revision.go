package store

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

//go:embed plan.lua
var planSource string

var planScript = &backend.Script{Name: "plan", Source: planSource}

// Revision is a stored revision.
type Revision struct {
	record.Revision
	// Introduced is the version that brought in these words and this state: the
	// revision's own, unless it is a re-confirmation.
	Introduced record.Version
	// Unreadable means that it is missing or damaged. Only Patient, Topic, Audience
	// and Version are set, and for a head Hash, so that it can be replaced.
	Unreadable bool
}

// Describe spells out r as it stands at now.
func (r Revision) Describe(now time.Time) wire.Revision {
	if r.Unreadable {
		return wire.Revision{Topic: r.Topic, Version: r.Version, Hash: r.Hash, Audience: r.Audience, Unreadable: true}
	}
	d := wire.Describe(r.Revision, now)
	d.Reconfirms = r.Introduced != 0 && r.Introduced != r.Version
	return d
}

// DescribeIfAny is Describe, or nil for the head of a topic that has no revision.
func (r Revision) DescribeIfAny(now time.Time) *wire.Revision {
	if r.Version == 0 {
		return nil
	}
	return new(r.Describe(now))
}

// Head is a topic's current revision.
type Head struct {
	Revision
	// Origin introduced the present words. It is the head itself if that is no
	// re-confirmation, or if the earlier revision is unreadable.
	Origin Revision
}

// Plan is a patient's heads at one instant.
type Plan struct {
	Heads []Head // by topic id, internal topics too
	// The cursors of that instant, for readers with and without internal topics.
	AllCursor, SpokenCursor wire.Cursor
}

// topicRecord names a topic even when its revisions cannot.
type topicRecord struct {
	ID       string          `json:"id"`
	Audience record.Audience `json:"audience"`
}

// unsealed is a stored revision whose envelope has not been parsed, which is all
// that a delivery needs.
type unsealed struct {
	topicRecord
	introduced record.Version
	envelope   string
}

func (s *Store) sealRevision(p space, field string, r Revision) string {
	return s.seal(p.revisions(), field, fmt.Appendf(make([]byte, 0, len(r.Raw)+96), "%s %s %d %s", r.Audience, r.Topic, r.Introduced, r.Raw))
}

func (s *Store) unseal(p space, field, sealed string) (unsealed, bool) {
	plain, err := s.keys.Open(slot(p.revisions(), field), sealed)
	parts := strings.SplitN(string(plain), " ", 4)
	if err != nil || len(parts) != 4 {
		return unsealed{}, false
	}
	introduced, _ := strconv.Atoi(parts[2])
	return unsealed{topicRecord{parts[1], record.Audience(parts[0])}, record.Version(introduced), parts[3]}, true
}

func (s *Store) openRevision(p space, field, sealed string) (Revision, bool) {
	u, ok := s.unseal(p, field, sealed)
	if !ok {
		return Revision{}, false
	}
	r, err := record.Decode(u.envelope)
	return Revision{Revision: r, Introduced: u.introduced}, err == nil
}

func unreadable(patient string, topic topicRecord, version record.Version, hash record.Hash) Revision {
	r := Revision{Unreadable: true}
	r.Patient, r.Topic, r.Audience, r.Version, r.Hash = patient, topic.ID, topic.Audience, version, hash
	return r
}

// topicRecord returns the zero record if the stored one is missing or damaged.
func (s *Store) topicRecord(ctx context.Context, p space, name string) (topic topicRecord, err error) {
	sealed, err := s.get(ctx, p.topics(), name)
	if err == nil {
		_ = s.openJSON(p.topics(), name, sealed[0], &topic)
	}
	return topic, err
}

// Revisions returns the given versions of a topic, which should not be past its head.
func (s *Store) Revisions(ctx context.Context, patient, topic string, versions ...record.Version) ([]Revision, error) {
	p := s.space(patient)
	name := s.topicName(p, topic)
	fields := make([]string, len(versions))
	for i, version := range versions {
		fields[i] = revisionField(name, version)
	}
	sealed, err := s.get(ctx, p.revisions(), fields...)
	if err != nil {
		return nil, err
	}
	out := make([]Revision, len(versions))
	for i, field := range fields {
		var ok bool
		if out[i], ok = s.openRevision(p, field, sealed[i]); !ok {
			known, err := s.topicRecord(ctx, p, name)
			if err != nil {
				return nil, err
			}
			out[i] = unreadable(patient, topicRecord{topic, known.Audience}, versions[i], "")
		}
	}
	return out, nil
}

// currents returns these topics' heads at one instant: the zero Revision for a topic that has none.
func (s *Store) currents(ctx context.Context, patient string, topics ...string) ([]Revision, error) {
	p, names := s.space(patient), make([]string, len(topics))
	for i, topic := range topics {
		names[i] = s.topicName(p, topic)
	}
	heads, err := s.get(ctx, p.heads(), names...)
	if err != nil {
		return nil, err
	}
	var fields []string
	for i, head := range heads {
		if version, _ := parseHead(head); version > 0 {
			fields = append(fields, revisionField(names[i], version))
		}
	}
	sealed, err := s.get(ctx, p.revisions(), fields...)
	if err != nil {
		return nil, err
	}
	out := make([]Revision, len(topics))
	for i, head := range heads {
		version, hash := parseHead(head)
		if version == 0 {
			continue
		}
		r, ok := s.openRevision(p, fields[0], sealed[0])
		fields, sealed = fields[1:], sealed[1:]
		if !ok || r.Hash != hash {
			known, err := s.topicRecord(ctx, p, names[i])
			if err != nil {
				return nil, err
			}
			r = unreadable(patient, topicRecord{topics[i], cmp.Or(r.Audience, known.Audience)}, version, hash)
		}
		out[i] = r
	}
	return out, nil
}

func (s *Store) current(ctx context.Context, patient, topic string) (Revision, error) {
	heads, err := s.currents(ctx, patient, topic)
	if err != nil {
		return Revision{}, err
	}
	if heads[0].Version == 0 {
		return Revision{}, ErrNotFound
	}
	return heads[0], nil
}

// Head returns a topic's current revision, or ErrNotFound.
func (s *Store) Head(ctx context.Context, patient, topic string) (Head, error) {
	r, err := s.current(ctx, patient, topic)
	if err != nil {
		return Head{}, err
	}
	heads := []Head{{r, r}}
	err = s.findOrigins(ctx, s.space(patient), heads)
	return heads[0], err
}

func (s *Store) findOrigins(ctx context.Context, p space, heads []Head) error {
	var fields []string
	var reconfirmed []*Head
	for i, h := range heads {
		if !h.Unreadable && h.Introduced != h.Version {
			fields = append(fields, revisionField(s.topicName(p, h.Topic), h.Introduced))
			reconfirmed = append(reconfirmed, &heads[i])
		}
	}
	sealed, err := s.get(ctx, p.revisions(), fields...)
	for i := range sealed {
		if origin, ok := s.openRevision(p, fields[i], sealed[i]); ok {
			reconfirmed[i].Origin = origin
		}
	}
	return err
}

// History returns a page of the topic's revisions, newest first, and the token
// of the next page if there is one. The empty token is the first page.
func (s *Store) History(ctx context.Context, head Head, page string) (revisions []Revision, next string, err error) {
	from := head.Version
	if page != "" {
		n, err := strconv.ParseUint(page, 10, 31)
		if err != nil || n == 0 {
			return nil, "", ErrBadPage
		}
		from = min(from, record.Version(n))
	}
	var versions []record.Version
	for ; from > 0 && len(versions) < pageSize; from-- {
		versions = append(versions, from)
	}
	if from > 0 {
		next = strconv.Itoa(int(from))
	}
	revisions, err = s.Revisions(ctx, head.Patient, head.Topic, versions...)
	return revisions, next, err
}

// snapshot returns the heads by topic name. A damaged topic may have no id.
func (s *Store) snapshot(ctx context.Context, patient string) (map[string]Revision, ends, error) {
	p := s.space(patient)
	reply, err := s.backend.Read(ctx, planScript, []string{p.state(), p.topics(), p.heads(), p.revisions()})
	if err != nil {
		return nil, ends{}, fmt.Errorf("read a plan: %w", err)
	}
	answer := texts(reply)
	end, ok := parseEnds(answer[0], answer[1])
	if !ok {
		return nil, ends{}, fmt.Errorf("read %s: %w", p.state(), ErrDamaged)
	}
	heads := map[string]Revision{}
	for row := range slices.Chunk(answer[2:], 4) {
		name := row[0]
		version, hash := parseHead(row[2])
		r, ok := s.openRevision(p, revisionField(name, version), row[3])
		if !ok || r.Hash != hash {
			topic := topicRecord{r.Topic, r.Audience}
			_ = s.openJSON(p.topics(), name, row[1], &topic)
			r = unreadable(patient, topic, version, hash)
		}
		heads[name] = r
	}
	return heads, end, nil
}

// Plan returns every topic's head.
func (s *Store) Plan(ctx context.Context, patient string) (Plan, error) {
	heads, end, err := s.snapshot(ctx, patient)
	if err != nil {
		return Plan{}, err
	}
	p := s.space(patient)
	plan := Plan{
		AllCursor:    s.logID(p, allView).at(end.all).Cursor(),
		SpokenCursor: s.logID(p, spokenView).at(end.spoken).Cursor(),
	}
	for _, r := range heads {
		plan.Heads = append(plan.Heads, Head{r, r})
	}
	slices.SortFunc(plan.Heads, func(a, b Head) int { return cmp.Compare(a.Topic, b.Topic) })
	return plan, s.findOrigins(ctx, p, plan.Heads)
}
