package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

const (
	// handOverAfter is how long a node may fail to reach a target before another tries its own way there.
	handOverAfter = 2 * time.Minute
	// listedFor allows for the nodes' clocks to differ.
	listedFor = 3 * grace
	keptFor   = 7 * 24 * time.Hour
)

// lease says which node sends to a target. They are by target, since nodes' flags can differ.
type lease struct {
	Node      string    `json:"node,omitempty"` // empty once given up
	RenewedAt time.Time `json:"renewedAt,omitzero"`
	Kind      string    `json:"kind"`
	Label     string    `json:"label"`
	After     int       `json:"after"`
	standing
}

// leases are by target id. What cannot be read is no lease, so someone takes it.
type leases map[string]lease

func parseLeases(stored []byte) leases {
	var all leases
	if json.Unmarshal(stored, &all) != nil || all == nil {
		return leases{}
	}
	return all
}

// turn is whether this node sends to a target. It keeps quiet only while it sees
// another renewing the lease, and it times that on its own clock.
type turn struct {
	sends bool
	rival lease // the last that another node wrote
	// heardAt is when that last changed, and soundAt when it was last new or not failing.
	heardAt, soundAt time.Time
}

func (a *Alerter) keepLeases(ctx context.Context) {
	for ticks := time.Tick(tick); ; a.renew(ctx) {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		case <-a.sent:
		}
	}
}

// renew takes or renews each lease that no other node is keeping. A store that refuses
// the write stops nothing: every node then sends, which is better than none.
func (a *Alerter) renew(ctx context.Context) {
	if a.blind.Load() {
		return // the leases lapse, for a node that can read
	}
	ctx, cancel := context.WithTimeout(ctx, grace/2)
	defer cancel()
	_ = a.Store.ChangeAlerts(ctx, func(stored []byte) []byte {
		all, now := parseLeases(stored), time.Now()
		for _, s := range a.steps {
			if l, mine := s.claim(a, all[s.id], now); mine {
				all[s.id] = l
			}
		}
		maps.DeleteFunc(all, func(_ string, l lease) bool { return l.Node != a.node && now.Sub(l.RenewedAt) > keptFor })
		changed, _ := json.Marshal(all) // plain structs
		return changed
	})
	for _, s := range a.steps {
		s.takeTurn(a)
	}
}

// claim notes the stored lease, and returns the one that this node should put in its place.
func (s *step) claim(a *Alerter, stored lease, now time.Time) (l lease, mine bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored.Node == a.node {
		s.rival.Node = ""
	} else {
		if s.heardAt.IsZero() { // so that a node which keeps restarting still gets its turn
			s.heardAt = earliest(now, stored.RenewedAt)
		} else if !stored.RenewedAt.Equal(s.rival.RenewedAt) {
			s.heardAt = now
		}
		if stored.Node != s.rival.Node || stored.Error == "" {
			s.soundAt = now
		}
		s.rival = stored
	}
	if s.rivalSendsLocked(a, now) {
		return l, false
	}
	switch l = s.leaseLocked(a.node); {
	case a.Alone: // renewing would only wear the disk
	case a.partial.Load(): // it sends what it has, and lets a node that has it all take over
		l.RenewedAt = stored.RenewedAt
	default:
		l.RenewedAt = now.UTC()
	}
	return l, true
}

func (s *step) rivalSendsLocked(a *Alerter, now time.Time) bool {
	return !a.Alone && s.rival.Node != "" && now.Sub(s.heardAt) < grace && now.Sub(s.soundAt) < handOverAfter
}

func (s *step) leaseLocked(node string) lease {
	l := lease{Node: node, Kind: s.Kind, Label: s.Label, After: int(s.After.Seconds()), standing: s.own}
	if !s.sends {
		l.standing = s.rival.standing
		l.Open = l.Open || l.Error != "" // there must be something to send, to find out that it works again
	}
	return l
}

// takeTurn starts or stops sending. Either way it forgets what it told.
func (s *step) takeTurn(a *Alerter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sends := !s.rivalSendsLocked(a, time.Now())
	if sends == s.sends {
		return
	}
	if s.own = (standing{}); sends {
		s.own = s.leaseLocked(a.node).standing
	}
	s.sends, s.told, s.backOff, s.retryAt = sends, nil, 0, time.Time{}
}

// release saves another node the wait.
func (a *Alerter) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = a.Store.ChangeAlerts(ctx, func(stored []byte) []byte { // otherwise they lapse
		all := parseLeases(stored)
		for _, s := range a.steps {
			if s.mu.Lock(); all[s.id].Node == a.node {
				l := s.leaseLocked("")
				l.RenewedAt = time.Now().UTC()
				all[s.id] = l
			}
			s.mu.Unlock()
		}
		changed, _ := json.Marshal(all)
		return changed
	})
}

// Status describes the targets of every running node.
func (a *Alerter) Status(ctx context.Context) (wire.Alerting, error) {
	stored, err := a.Store.Alerts(ctx)
	if err != nil {
		return wire.Alerting{}, err
	}
	all, running := parseLeases(stored), leases{}
	for id, l := range all {
		if !a.Alone && l.Node != "" && time.Since(l.RenewedAt) < listedFor {
			running[id] = l
		}
	}
	for _, s := range a.steps {
		s.mu.Lock()
		l := s.leaseLocked(a.node)
		if !s.sends {
			l.standing = all[s.id].standing
		}
		s.mu.Unlock()
		running[s.id] = l
	}
	status := wire.Alerting{Configured: len(running) > 0, Targets: []wire.AlertTarget{}}
	for _, id := range slices.Sorted(maps.Keys(running)) {
		l := running[id]
		status.Targets = append(status.Targets, wire.AlertTarget{
			Kind: l.Kind, Label: l.Label, After: l.After, LastSentAt: l.LastSentAt, Failing: l.Error != "", FailingSince: l.FailingSince, Error: l.Error,
		})
	}
	slices.SortStableFunc(status.Targets, func(x, y wire.AlertTarget) int {
		return cmp.Or(cmp.Compare(x.After, y.After), cmp.Compare(x.Label, y.Label))
	})
	return status, nil
}
