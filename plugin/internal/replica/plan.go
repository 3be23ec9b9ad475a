// Package replica holds the device's verified copy of the care plan, and never
// lets it move to older words. Its methods are called inside statelog.Log.Do.
package replica

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unsay/unsay/internal/clock"
	"github.com/unsay/unsay/plugin/internal/statelog"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// keptVersions is how many replaced revisions of a topic stay on the device.
// Older ones are fetched when asked for, so that history costs it nothing.
const keptVersions = 16

// Sync is where the replica stands against the relay.
type Sync struct {
	// Patient guards against files left from another enrolment.
	Patient string      `json:"patient,omitempty"`
	Cursor  wire.Cursor `json:"cursor,omitempty"`
	// ConfirmedAt is when, by the relay's clock, the cursor was last known to be its head.
	ConfirmedAt time.Time `json:"confirmedAt,omitzero"`
	// Skew is the relay's clock minus the device's, at that moment.
	Skew time.Duration `json:"skew,omitempty"`
	// Uptime is the device's, no earlier than that moment.
	Uptime clock.Uptime `json:"uptime,omitzero"`
	// Rewound is one past the furthest position held before the relay's log was
	// reset. A cursor before it may belong to the history that was lost.
	Rewound uint64 `json:"rewound,omitempty"`
	// Suspect means that the file was damaged and has not been resynced, so a
	// topic may be older than what the listener was told.
	Suspect bool `json:"suspect,omitempty"`
}

// Plan is the replica.
type Plan struct {
	sync    *statelog.Table[Sync]
	topics  *statelog.Table[Topic]
	history *statelog.Table[Revision]
}

// New adds the replica's tables to l.
func New(l *statelog.Log) *Plan {
	return &Plan{
		sync:    statelog.NewTable[Sync](l, "sync"),
		topics:  statelog.NewTable[Topic](l, "topics"),
		history: statelog.NewTable[Revision](l, "history"),
	}
}

// Sync returns where the replica stands.
func (p *Plan) Sync() Sync { return p.sync.Get("") }

// Topic returns a topic; its ID is empty if there is none.
func (p *Plan) Topic(id string) Topic { return p.topics.Get(id) }

// Topics returns every topic, by id.
func (p *Plan) Topics() []Topic {
	ids := p.topics.Keys()
	topics := make([]Topic, len(ids))
	for i, id := range ids {
		topics[i] = p.topics.Get(id)
	}
	return topics
}

func historyKey(topic string, v record.Version) string { return fmt.Sprintf("%s/%d", topic, v) }

// Replaced returns an earlier revision, if the device still has it.
func (p *Plan) Replaced(topic string, v record.Version) (record.Revision, bool) {
	r := p.history.Get(historyKey(topic, v))
	return r.Revision, r.Version > 0
}

// Confirm records that the cursor was the relay's head at this time of the relay's.
func (p *Plan) Confirm(at time.Time, skew time.Duration) {
	s := p.Sync()
	s.ConfirmedAt, s.Skew, s.Uptime = at, skew, clock.Uptime{}
	for t := range p.topics.Rows() {
		if !t.NextStage().IsZero() { // only a stage needs it, and reading it takes time
			s.Uptime = clock.Up()
			break
		}
	}
	p.sync.Put("", s)
}

// Restart makes the next sync read the whole log again. Every topic is kept
// until then, and is judged against it as after a reset.
func (p *Plan) Restart(suspect bool) {
	s := p.Sync()
	s.rewind()
	s.Cursor, s.Suspect = "", s.Suspect || suspect
	p.sync.Put("", s)
}

func (s *Sync) rewind() {
	if at, err := s.Cursor.Position(); err == nil {
		s.Rewound = max(s.Rewound, at.Seq+1)
	}
}

// Advance starts the stages, and ends the instructions, whose dates the relay's clock has certainly
// passed. It reports whether any topic has stages, and the first that is still to start.
func (p *Plan) Advance(certain time.Time) (staged bool, next time.Time) {
	for t := range p.topics.Rows() {
		stage, ended := t.Head.StageAt(certain), t.Head.StateAt(certain) == record.Ended
		if t.Checked || len(t.Head.Stages) == 0 { // or else the first release may have ended a stand-in
			ended = ended || t.Ended
		}
		if stage > t.Head.Stage || ended != t.Ended {
			t.Line, t.Ended = t.advance(stage), ended
			p.topics.Put(t.ID, t)
		}
		if from := t.NextStage(); !from.IsZero() && (next.IsZero() || from.Before(next)) {
			next = from
		}
		staged = staged || len(t.Head.Stages) > 0
	}
	return staged, next
}

// Dispute marks these topics as disputed, and no others.
func (p *Plan) Dispute(ids []string) {
	for t := range p.topics.Rows() {
		if disputed := slices.Contains(ids, t.ID); disputed != t.Disputed {
			t.Disputed = disputed
			p.topics.Put(t.ID, t)
		}
	}
}

// Why a cursor cannot be used with ChangedSince.
var (
	ErrNotCursor = errors.New("it is not a cursor")
	ErrForeign   = errors.New("it belongs to another plan, or to a history that the relay no longer has")
	ErrAhead     = errors.New("it is ahead of the relay")
)

// ChangedSince returns the topics revised after since. Where it cannot be sure
// of since, it returns too many rather than too few.
func (p *Plan) ChangedSince(since wire.Cursor) ([]Topic, error) {
	if since == "" {
		return p.Topics(), nil
	}
	at, err := since.Position()
	if err != nil {
		return nil, ErrNotCursor
	}
	s := p.Sync()
	head, err := s.Cursor.Position()
	switch {
	case err != nil:
		return p.Topics(), nil
	case at.Log != head.Log, at.Seq == head.Seq && at != head:
		return nil, ErrForeign
	case at.Seq > head.Seq:
		return nil, ErrAhead
	}
	var changed []Topic
	for _, t := range p.Topics() {
		if at != head && (t.Seq > at.Seq || at.Seq < s.Rewound) {
			changed = append(changed, t)
		}
	}
	return changed, nil
}
