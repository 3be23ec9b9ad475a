package alert

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unsay/unsay/relay/internal/care"
)

const (
	// tick is how often a node reads the worklist and renews its leases.
	tick = 2 * time.Second
	// grace is how long an outage, an empty worklist or another node's silence must last to be believed.
	grace       = 10 * time.Second
	repeatEvery = time.Hour
	lookTimeout = 30 * time.Second
	sendTimeout = 10 * time.Second
	maxBackOff  = time.Minute
	pingEvery   = time.Minute
)

var errWiped = errors.New("the store has lost its members")

// Store is the part of a store.Store that the nodes share.
type Store interface {
	Alerts(context.Context) ([]byte, error)
	ChangeAlerts(context.Context, func(old []byte) []byte) error
	HasMembers(context.Context) (bool, error)
}

// Config is what an Alerter is made of.
type Config struct {
	Plan
	Store Store
	Due   func(context.Context) (care.Due, error)
	Log   *slog.Logger
	// Link is the console's home page.
	Link string
	// Alone means that no other node can have the store open.
	Alone bool
}

// Alerter is one node's part in alerting. With no targets it only reports on the other nodes.
type Alerter struct {
	Config
	node  string // new at each start
	steps []*step
	// sent asks for the leases to be renewed early, since they carry news of each try.
	sent chan struct{}
	// blind means that the latest look failed, and partial that it may have missed rows.
	blind, partial atomic.Bool

	pingFailures atomic.Int64
}

// New returns an Alerter that does nothing until Run.
func New(cfg Config) *Alerter {
	a := &Alerter{Config: cfg, node: rand.Text(), sent: make(chan struct{}, 1)}
	for _, t := range cfg.Targets {
		a.steps = append(a.steps, &step{Target: t})
	}
	return a
}

// Run alerts until ctx ends. Each target has a goroutine, so none waits for another.
func (a *Alerter) Run(ctx context.Context) {
	if len(a.steps) == 0 {
		return
	}
	var running sync.WaitGroup
	var readers []chan look
	eachLook := func(act func(look)) {
		looks := make(chan look, 1)
		readers = append(readers, looks)
		running.Go(func() {
			for l := range looks {
				act(l)
			}
		})
	}
	for _, s := range a.steps {
		eachLook(func(l look) { a.serve(ctx, s, l) })
	}
	if a.Heartbeat != nil {
		var next time.Time
		eachLook(func(l look) { next = a.ping(ctx, l, next) })
	}
	a.renew(ctx)
	running.Go(func() { a.keepLeases(ctx) })

	for l := (look{}); ctx.Err() == nil; {
		l = a.look(ctx, l)
		for _, looks := range readers {
			select {
			case <-looks: // a reader that was busy gets only the latest
			default:
			}
			looks <- l
		}
		select {
		case <-ctx.Done():
		case <-time.After(max(tick, min(time.Since(l.at), grace))): // a long list must not take a whole core
		}
	}
	for _, looks := range readers {
		close(looks)
	}
	running.Wait()
	a.release(ctx)
}

// ping tells an outside monitor that alerting works, if it does, and returns when to do so next.
func (a *Alerter) ping(ctx context.Context, l look, next time.Time) time.Time {
	works := l.downSince.IsZero() && !l.Incomplete
	for _, s := range a.steps {
		works = works && !s.failing()
	}
	if !works || time.Now().Before(next) {
		return next
	}
	if err := a.Heartbeat(ctx); err != nil && ctx.Err() == nil {
		a.pingFailures.Add(1)
		a.Log.Error("the alert heartbeat was not accepted", "error", err)
		return time.Now().Add(grace)
	}
	return time.Now().Add(pingEvery)
}

// Meter is the part of metrics.Metrics that takes readings.
type Meter interface {
	Gauge(name, help string, read func() int, labels ...string)
	Counter(name, help string, read func() int, labels ...string)
}

// Measure adds the alerter's readings to m.
func (a *Alerter) Measure(m Meter) {
	count := func(n *atomic.Int64) func() int { return func() int { return int(n.Load()) } }
	m.Gauge("unsay_alert_targets", "This node's --alert flags.", func() int { return len(a.steps) })
	m.Counter("unsay_alert_heartbeat_failures_total", "Pings of --alert-heartbeat that failed.", count(&a.pingFailures))
	for _, s := range a.steps {
		m.Counter("unsay_alerts_sent_total", "Messages that a target accepted from this node.", count(&s.accepted), "target", s.Label)
		m.Counter("unsay_alert_failures_total", "Tries by this node that failed.", count(&s.refused), "target", s.Label)
		m.Gauge("unsay_alert_target_failing", "1 if the last try failed, on whichever node.", func() int {
			if s.failing() {
				return 1
			}
			return 0
		}, "target", s.Label)
	}
}
