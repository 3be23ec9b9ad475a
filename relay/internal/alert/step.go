package alert

import (
	"context"
	"crypto/rand"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

// step is a target, and how it stands with this node.
type step struct {
	Target
	accepted, refused atomic.Int64

	mu sync.Mutex
	turn
	own    standing
	told   subjects // of the last alert that it accepted, those that still wait
	toldAt time.Time
	// outageOpen means that it may have heard of this node's outage, and not of its end.
	outageOpen   bool
	outageToldAt time.Time

	tried   message // the last, if it failed
	backOff time.Duration
	retryAt time.Time
}

// standing is what outlasts a change of node. Losing it can cost an all-clear, and never an alert.
type standing struct {
	// Open means that the target may have had an alert, and no all-clear since.
	Open         bool      `json:"open,omitempty"`
	LastSentAt   time.Time `json:"lastSentAt,omitzero"`
	FailingSince time.Time `json:"failingSince,omitzero"`
	Error        string    `json:"error,omitempty"`
}

// subject is a row or, with a reason, one of its items that cannot wait for the next repeat.
type subject struct {
	row    string
	reason wire.Reason
	which  string
}

type subjects map[subject]bool

// reached returns what has been due for a step's length of time.
func (l look) reached(after time.Duration) subjects {
	all := subjects{}
	for _, row := range l.Rows {
		if !l.lasted(l.dueSince[row.Key], after) {
			continue
		}
		all[subject{row: row.Key}] = true
		for _, item := range row.Items {
			switch item.Reason {
			case wire.ReasonUrgent:
				all[subject{row.Key, item.Reason, item.Topic + " " + string(item.Hash)}] = true
			case wire.ReasonCallback:
				all[subject{row.Key, item.Reason, item.Since.UTC().String()}] = true
			}
		}
	}
	return all
}

// serve sends a target whatever a look calls for.
func (a *Alerter) serve(ctx context.Context, s *step, l look) {
	m, due := s.next(l, a.Link)
	if !due || ctx.Err() != nil {
		return
	}
	err := s.send(ctx, m)
	if err != nil && ctx.Err() != nil {
		return
	}
	if s.record(m, err); err != nil {
		s.refused.Add(1)
		a.Log.Error("an alert was not accepted, and will be tried again", "target", s.Label, "type", m.Type, "error", err)
	} else {
		s.accepted.Add(1)
		a.Log.Info("sent an alert", "target", s.Label, "type", m.Type, "patients", m.Data.Patients)
	}
	select {
	case a.sent <- struct{}{}:
	default:
	}
}

// next returns the message to send now, if there is one.
func (s *step) next(l look, link string) (m message, due bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	down, reached := !l.downSince.IsZero(), l.reached(s.After)
	if !down {
		maps.DeleteFunc(s.told, func(about subject, _ bool) bool { return !reached[about] })
	}
	switch {
	case time.Now().Before(s.retryAt):
		return m, false
	case down: // every node speaks for itself, since none can know what the others see
		if !l.lasted(l.downSince, max(grace, s.After)) || l.at.Sub(s.outageToldAt) < repeatEvery {
			return m, false
		}
		m, s.outageOpen = storeDown(l, link), true
	case s.outageOpen:
		m, s.outageToldAt = storeBack(l, link), time.Time{}
	case !s.sends:
		return m, false
	case len(reached) > 0 && (s.hasNewsLocked(reached) || l.at.Sub(s.toldAt) >= repeatEvery):
		m, s.own.Open = waiting(l, link), true
		m.about = reached
	case s.own.Open && l.lasted(l.clearSince, grace):
		m = allClear(l, link)
	default:
		return m, false
	}
	// A receiver may drop an id that it has seen, so only a retry that adds nothing keeps one.
	if m.id = s.tried.id; m.Type != s.tried.Type || !maps.Equal(m.about, s.tried.about) {
		m.id = "msg_" + rand.Text()
	}
	return m, true
}

// hasNewsLocked reports whether the last alert no longer stands for what waits. It does
// not once all its rows are gone: whoever dealt with them has stopped looking.
func (s *step) hasNewsLocked(reached subjects) bool {
	for about := range reached {
		if about.reason != "" && !s.told[about] {
			return true
		}
	}
	return len(s.told) == 0 || s.own.Error != ""
}

func (s *step) record(m message, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if err != nil {
		s.backOff = min(max(2*s.backOff, tick), maxBackOff)
		s.tried, s.retryAt = m, now.Add(s.backOff)
		s.own.FailingSince, s.own.Error = earliest(now.UTC(), s.own.FailingSince), err.Error()
		return
	}
	s.tried, s.backOff = message{}, 0
	s.own = standing{Open: s.own.Open, LastSentAt: now.UTC()}
	switch m.Type {
	case typeWaiting:
		s.told, s.toldAt = m.about, m.Timestamp
	case typeClear:
		s.own.Open = false
	case typeStoreDown:
		s.outageToldAt = m.Timestamp
	case typeStoreBack:
		s.outageOpen, s.told = false, nil
	}
}

func (s *step) failing() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return (s.sends || s.outageOpen) && s.own.Error != "" || !s.sends && s.rival.Error != ""
}
