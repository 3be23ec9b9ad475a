package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
)

const (
	warmUps = 100
	// pause lets the plugin settle its ledger, which it does after its reply.
	pause = time.Millisecond
	hop   = 100 * time.Millisecond
)

// latency times single writes, taking the systems and the plugin in turn.
func (b *bench) latency() error {
	b.say("timing %d deliveries and %d retractions", b.Writes, b.Retractions)
	timers := map[string]func() (time.Duration, error){}
	order := []string{"retraction"}
	for _, s := range b.systems {
		channels, err := s.channels(1, 1)
		if err != nil {
			return err
		}
		r, err := listen(channels[0])
		defer r.close()
		if err != nil {
			return err
		}
		order, timers[s.name()] = append(order, s.name()), func() (time.Duration, error) { return r.timeWrite(s.url()) }
	}
	h, err := b.newHost(nil)
	if err != nil {
		return err
	}
	defer h.close()
	timers["retraction"] = func() (time.Duration, error) { return h.timeRetraction(b.unsay.url()) }

	times, shuffler := map[string]sample{}, rand.New(rand.NewPCG(1, 1))
	for i := range warmUps + b.Writes {
		// In a fixed cycle, one system would always pay for what another left behind.
		shuffler.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
		for _, name := range order {
			if name == "retraction" && len(times[name]) == b.Retractions {
				continue
			}
			took, err := timers[name]()
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if name == "retraction" {
				time.Sleep(pause)
			}
			if i >= warmUps {
				times[name] = append(times[name], ms(took))
			}
		}
	}

	delivery := b.compare("delivery_p95", "Write to websocket frame, p95", "ms", atMost(1.15), func(s system) float64 { return times[s.name()].at(95) })
	b.compare("delivery_p50", "Write to websocket frame, median", "ms", target{}, func(s system) float64 { return times[s.name()].at(50) })
	retraction := row{Key: "retraction_p95", Measure: "Write to retraction, p95, against the peer's delivery", Unit: "ms", Unsay: times["retraction"].at(95), Peers: delivery.Peers}
	b.addRatio(retraction, atMost(2.5), lowest(retraction.Peers))
	b.addWindow("retractions_in_window", "Retractions inside a 3.4 s speech window", times["retraction"])
	return nil
}

func (b *bench) addWindow(key, measure string, times sample) {
	inside := 0
	for _, t := range times {
		if t <= ms(speechWindow) {
			inside++
		}
	}
	b.add(row{Key: key, Measure: measure, Unit: fmt.Sprintf("of %d", len(times)), Unsay: float64(inside)}, atLeast(float64(len(times))))
}

func (h *host) timeRetractions(n int, url string) (times sample, err error) {
	for i := range 1 + n { // the first opens the author's connection
		time.Sleep(pause)
		took, err := h.timeRetraction(url)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			times = append(times, ms(took))
		}
	}
	return times, nil
}

// distance puts the author and the device each a slow link away from the relay.
func (b *bench) distance() error {
	b.say("timing %d retractions over slow links", b.FarWrites)
	link, err := rig.StartProxy(b.unsay.node.Addr)
	if err != nil {
		return err
	}
	defer link.Close()
	h, err := b.newHost(link)
	if err != nil {
		return err
	}
	defer h.close()
	link.SetDelay(hop)
	times, err := h.timeRetractions(b.FarWrites, link.URL)
	if err == nil {
		b.add(row{Key: "far_retraction_p95", Measure: "Write to retraction, p95, with 100 ms each way on both hops", Unit: "ms", Unsay: times.at(95)}, atMost(215))
	}
	return err
}
