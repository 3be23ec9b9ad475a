package care

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

// rules must change whenever the same records would give another hint.
const rules = "1"

// everyone is the reader of the relay's own jobs.
var everyone = store.Member{Role: wire.Admin}

// hint is what is stored of a standing, beside the patient's own state, so that no node has
// to read every record when it starts. A write changes the mark in its own script, and so
// voids the hint: no crash, failover or restore can come between the two.
type hint struct {
	Mark  string    `json:"mark"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until,omitzero"` // zero for good
	// Noticed dates what has no date of its own. It is taken over from a hint that is void.
	Noticed time.Time `json:"noticed,omitzero"`
	counts
}

type counts struct {
	Waiting     bool `json:"waiting,omitempty"`
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	Damaged     bool `json:"damaged,omitempty"`
	Devices     int  `json:"devices,omitempty"`
	Overdue     int  `json:"overdue,omitempty"`
	ReviewsDue  int  `json:"reviewsDue,omitempty"`
}

func (h hint) holds(g store.Glance, now time.Time) bool {
	return h.Mark == g.Mark && !now.Before(h.From) && (h.Until.IsZero() || now.Before(h.Until))
}

func (h hint) agrees(o hint) bool { return h.counts == o.counts && h.Until.Equal(o.Until) }

// hintName keeps nodes with other rules or another limit from believing each other.
func (s *Service) hintName() string { return rules + ":" + s.OverdueAfter.String() }

// stored returns g's hint, and whether it holds.
func (s *Service) stored(g store.Glance) (h hint, holds bool) {
	holds = s.Store.OpenHint(g, &h) && h.holds(g, time.Now())
	return h, holds
}

// checked is a standing that held when the patient was glanced at.
type checked struct {
	standing
	glance store.Glance
}

// check returns how those of these patients who are the reader's stand now, and tells the
// index. It reads the whole record of up to atOnce at a time, where nothing known holds.
func (s *Service) check(ctx context.Context, reader store.Member, keys []string, atOnce int) (all []checked, err error) {
	defer func() {
		if err != nil && ctx.Err() == nil {
			s.index.doubt()
		}
	}()
	began := s.index.tick()
	glances, err := s.Store.Glances(ctx, reader, s.hintName(), keys...)
	if err != nil {
		return nil, err
	}
	all = make([]checked, 0, len(glances))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, g := range glances {
		if g.Gone {
			s.index.forget(g.Key, began)
		}
		if g.Gone || g.Hidden {
			continue
		}
		all = append(all, checked{glance: g})
		c := &all[len(all)-1]
		var known bool
		if c.standing, known = s.recall(g, began); !known {
			group.Go(func() (err error) {
				c.standing, err = s.reread(ctx, g, began, false)
				return err
			})
		}
	}
	return all, group.Wait()
}

// recall returns a standing that holds for g without reading the record, if there is one.
func (s *Service) recall(g store.Glance, began moment) (st standing, known bool) {
	e := s.index.entry(g.Key)
	h, holds := s.stored(g)
	switch {
	case e.suspect:
		return st, false
	case e.holds(g, time.Now()) && (!holds || h.agrees(e.hint) || e.save != saved):
		st = e.standing
	case holds && !h.Waiting:
		st.hint = h
	default:
		return st, false
	}
	s.index.settle(g.Key, began, st, needsSaving(st, h, holds))
	return st, true
}

// reread is readStanding for the index. Unless forced, it makes do with what another has just read.
func (s *Service) reread(ctx context.Context, g store.Glance, began moment, forced bool) (standing, error) {
	defer s.index.take(g.Key)()
	if !forced {
		if st, known := s.recall(g, began); known {
			return st, nil
		}
	}
	h, holds := s.stored(g)
	st, err := s.readStanding(ctx, g, cmp.Or(h.Noticed, s.index.entry(g.Key).Noticed))
	if err != nil {
		return st, err
	}
	// A failover could bring g's mark back, without the write that this reading saw.
	after, err := s.Store.Glances(ctx, everyone, s.hintName(), g.Key)
	if err != nil {
		return st, err
	}
	if after[0].Mark != g.Mark {
		s.index.changed(g.Key)
		return st, nil
	}
	s.index.acquit(g.Key)
	s.index.settle(g.Key, began, st, needsSaving(st, h, holds))
	return st, nil
}

func needsSaving(st standing, stored hint, holds bool) saving {
	switch {
	case !holds:
		return unsaved
	case !stored.agrees(st.hint):
		return contradicts
	}
	return saved
}
