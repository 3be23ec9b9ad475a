package main

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
)

const writers = 32

// throughput gives each system a short round in turn, since the machine's speed drifts.
func (b *bench) throughput() error {
	b.say("writing with %d authors, for %d rounds", writers, b.Rounds)
	readers, rates, costs := map[system][]*reader{}, map[string]sample{}, map[string]sample{}
	for _, s := range b.systems {
		channels, err := s.channels(writers, writers)
		if err == nil {
			readers[s], err = listenAll(channels)
		}
		defer closeAll(readers[s])
		if err != nil {
			return err
		}
	}
	for round := range b.Rounds {
		for i := range b.systems {
			s := b.systems[(round+i)%len(b.systems)]
			rate, cost, err := b.flood(s, readers[s])
			if err != nil {
				return fmt.Errorf("%s: %w", s.name(), err)
			}
			rates[s.name()], costs[s.name()] = append(rates[s.name()], rate), append(costs[s.name()], cost)
		}
	}
	b.compare("writes_per_second", "Writes a second, 32 authors (only Unsay's are signed)", "a second", atLeast(0.6), func(s system) float64 { return rates[s.name()].at(50) })
	b.compare("cpu_per_write", "Server CPU for each of those writes", "µs", atMost(1.7), func(s system) float64 { return costs[s.name()].at(50) })
	return nil
}

// flood writes to every channel at once for a round, and waits for each delivery.
func (b *bench) flood(s system, readers []*reader) (perSecond, cpuMicros float64, err error) {
	delivered := func() (n int64) {
		for _, r := range readers {
			n += r.messages.Load()
		}
		return n
	}
	var written atomic.Int64
	before, cpu, began := delivered(), cpuTime(s.process()), time.Now()
	err = each(len(readers), len(readers), func(i int) error {
		for time.Since(began) < b.Round {
			if err := publish(readers[i], s.url()); err != nil {
				return err
			}
			written.Add(1)
		}
		return nil
	})
	took := time.Since(began)
	if err == nil {
		err = rig.Until("every write to be delivered once", func() bool { return delivered()-before == written.Load() })
	}
	n := float64(written.Load())
	return n / took.Seconds(), float64((cpuTime(s.process()) - cpu).Microseconds()) / n, err
}
