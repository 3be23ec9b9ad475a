package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/scripts/internal/rig"
)

const outageLength = 50 * time.Millisecond

// outage cuts pub/sub, publishes one last revision in the gap, and then keeps silent.
func (b *bench) outage() error {
	systems := b.systems
	if b.PeerPatience == 0 {
		systems = systems[:1]
	}
	b.say("cutting pub/sub")
	// The peers take most of a minute, nearly all of it idle, so all go at once.
	worst := make([]float64, len(systems))
	err := each(len(systems), len(systems), func(i int) error {
		trials, patience := 1, b.PeerPatience
		if i == 0 {
			trials, patience = b.Outages, rig.Patience
		}
		times, err := timeOutages(systems[i], trials, patience)
		if err == nil {
			worst[i] = slices.Max(times)
		}
		return err
	})
	result := row{Key: "outage_recovery", Measure: "Last revision after a 50 ms pub/sub outage, worst", Unit: "ms", Unsay: worst[0], Peers: map[string]float64{}}
	for i, s := range systems[1:] {
		result.Peers[s.name()] = worst[1+i]
	}
	b.add(result, atMost(250))
	return err
}

func timeOutages(s system, trials int, patience time.Duration) (times sample, err error) {
	channels, err := s.channels(1, 1)
	if err != nil {
		return nil, err
	}
	r, err := listen(channels[0])
	defer r.close()
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	control := redis.NewClient(&redis.Options{Addr: s.redis().Addr, PoolSize: 1})
	defer control.Close()
	for range trials {
		time.Sleep(330 * time.Millisecond) // out of step with the relay's sweep
		if _, err := r.timeWrite(s.url()); err != nil {
			return nil, err
		}
		// Open connections carry on; the subscriber cannot get a new one.
		if err := errors.Join(control.ConfigSet(ctx, "maxclients", "1").Err(), control.ClientKillByFilter(ctx, "TYPE", "pubsub").Err()); err != nil {
			return nil, err
		}
		began := time.Now()
		err := publish(r, s.url())
		time.Sleep(outageLength - time.Since(began))
		if err := errors.Join(err, control.ConfigSet(ctx, "maxclients", "1000").Err()); err != nil {
			return nil, err
		}
		at, err := await(r.arrivals, patience, s.name()+"'s last revision")
		if err != nil {
			return nil, err
		}
		times = append(times, ms(at.Sub(began)))
	}
	return times, nil
}
