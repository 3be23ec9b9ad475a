package share

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/unsay/unsay/relay/internal/cache"
)

const (
	// MaxTurns is how many of a member's turns may be running or waiting in one pool.
	MaxTurns = 128
	// maxDebt is under patience, so a member who does one thing at a time is never refused.
	maxDebt  = 8 * time.Second
	patience = 10 * time.Second
)

// ErrSpent means that a member is asking for more than their share.
var ErrSpent = errors.New("the member has used their share of this node")

// Terms are what a pool gives each member.
type Terms struct {
	Rate, Burst int64 // in bytes: each second, and at once
	// Fee is what a turn costs before anything is counted.
	Fee int64
	// Lanes is how many turns may run together while half the burst is left. After that it is one.
	Lanes int64
	// Crowding makes a turn cost once for each that the member has under way, up to this many.
	Crowding int64
}

// Pool is safe for concurrent use, and takes bounded memory.
type Pool struct {
	terms    Terms
	began    time.Time
	accounts *cache.Map[string, *account]
}

// NewPool returns a pool in which everyone has their whole burst.
func NewPool(terms Terms) *Pool {
	return &Pool{terms: terms, began: time.Now(), accounts: cache.New[string, *account](32768)}
}

type account struct {
	mu     sync.Mutex
	paidAt time.Duration // since the pool began: when the whole burst is back
	turns  int64
	gates  *gates // nil while there are no turns
}

// gates are passed in order. Only a member who has spent half the burst meets the second.
type gates struct{ lanes, single *semaphore.Weighted }

// Turn is one piece of a member's work.
type Turn struct {
	pool    *Pool
	account *account
	cost    atomic.Int64

	gates         *gates // nil unless it was queued
	inLane, alone bool   // which it has passed
}

func (p *Pool) worth(bytes int64) time.Duration {
	return time.Duration(float64(bytes) / float64(p.terms.Rate) * float64(time.Second))
}

// spent returns how long a's whole burst will take to come back.
func (p *Pool) spent(a *account) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.paidAt - time.Since(p.began)
}

// Tab returns a turn that never waits and has no fee, for work that must be done
// now but is the member's to pay for.
func (p *Pool) Tab(member string) *Turn {
	return &Turn{pool: p, account: p.accounts.Ensure(member, func() *account { return new(account) })}
}

// Begin waits for the member's turn, which the caller must End. It returns ErrSpent
// if they have too many, or after 10 s.
func (p *Pool) Begin(ctx context.Context, member string) (*Turn, error) {
	t := p.Tab(member)
	if !t.queue() {
		return nil, ErrSpent
	}
	if err := t.wait(ctx); err != nil {
		t.End()
		return nil, err
	}
	t.Add(int(p.terms.Fee))
	return t, nil
}

func (t *Turn) queue() bool {
	a := t.account
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.turns == MaxTurns {
		return false
	}
	if a.turns++; a.gates == nil {
		a.gates = &gates{semaphore.NewWeighted(t.pool.terms.Lanes), semaphore.NewWeighted(1)}
	}
	t.gates = a.gates
	return true
}

func (t *Turn) wait(ctx context.Context) error {
	p := t.pool
	burst := p.worth(p.terms.Burst)
	if t.inLane = t.gates.lanes.TryAcquire(1); t.inLane && p.spent(t.account) <= burst/2 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, ErrSpent)
	defer cancel()
	if t.inLane = t.inLane || t.gates.lanes.Acquire(ctx, 1) == nil; !t.inLane {
		return context.Cause(ctx)
	}
	if p.spent(t.account) <= burst/2 {
		return nil
	}
	if t.alone = t.gates.single.Acquire(ctx, 1) == nil; !t.alone {
		return context.Cause(ctx)
	}
	for debt := p.spent(t.account) - burst; debt > 0; debt = p.spent(t.account) - burst {
		select {
		case <-time.After(debt):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// Add counts bytes of work.
func (t *Turn) Add(bytes int) { t.cost.Add(int64(bytes)) }

// End charges the member for the turn. Call it once.
func (t *Turn) End() {
	p, a := t.pool, t.account
	a.mu.Lock()
	defer a.mu.Unlock()
	now, cost := time.Since(p.began), p.worth(t.cost.Load()*max(1, min(a.turns, p.terms.Crowding)))
	a.paidAt = min(max(a.paidAt, now)+cost, now+p.worth(p.terms.Burst)+maxDebt)
	if t.gates == nil {
		return
	}
	if t.alone {
		t.gates.single.Release(1)
	}
	if t.inLane {
		t.gates.lanes.Release(1)
	}
	if a.turns--; a.turns == 0 {
		a.gates = nil
	}
}

type turnKey struct{}

// Meter returns a context whose work counts towards t.
func (t *Turn) Meter(ctx context.Context) context.Context {
	return context.WithValue(ctx, turnKey{}, t)
}

// Count adds to the cost of ctx's turn. It calls bytes only if there is one.
func Count(ctx context.Context, bytes func() int) {
	if t, ok := ctx.Value(turnKey{}).(*Turn); ok {
		t.Add(bytes())
	}
}
