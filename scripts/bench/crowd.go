package main

import (
	"errors"
	"fmt"
	"time"
)

// crowd connects many devices, each with a patient of its own, to one system at a time.
func (b *bench) crowd() error {
	channels, memory, recovery := map[system][]channel{}, map[string]sample{}, map[string]sample{}
	for _, s := range b.systems {
		b.say("enrolling %d devices with %s", b.Devices, s.name())
		var err error
		if channels[s], err = s.channels(b.Devices, writers); err != nil {
			return err
		}
	}
	for round := range b.Restarts {
		for _, s := range b.systems {
			b.say("connecting them to %s, and restarting it", s.name())
			var observe func([]*reader) error
			if round == 0 && s == system(b.unsay) {
				observe = b.observeCrowd
			}
			kib, seconds, err := b.connectAndRestart(s, channels[s], observe)
			if err != nil {
				return fmt.Errorf("%s: %w", s.name(), err)
			}
			memory[s.name()], recovery[s.name()] = append(memory[s.name()], kib), append(recovery[s.name()], seconds)
		}
	}
	b.compare("idle_memory", fmt.Sprintf("Memory for each idle device, at %d", b.Devices), "KiB", atMost(0.3), func(s system) float64 { return memory[s.name()].at(50) })
	b.compare("restart_recovery", fmt.Sprintf("%d devices caught up after a restart", b.Devices), "s", atMost(0.75), func(s system) float64 { return recovery[s.name()].at(50) })
	return b.reportingCrowd(channels[b.unsay])
}

func (b *bench) connectAndRestart(s system, channels []channel, observe func([]*reader) error) (kibEach, seconds float64, err error) {
	// A new process, since an old one would reuse memory that it had already taken.
	s.kill()
	if err := s.start(); err != nil {
		return 0, 0, err
	}
	time.Sleep(b.Settle / 5)
	base := residentKiB(s.process())
	readers, err := listenAll(channels)
	if err == nil {
		time.Sleep(b.Settle)
		kibEach = (residentKiB(s.process()) - base) / float64(len(channels))
	}
	if err == nil && observe != nil {
		err = observe(readers)
	}
	s.kill()
	closeAll(readers)
	if err != nil {
		return 0, 0, err
	}

	if err := s.elsewhere(func(url string) error {
		return each(len(channels), writers, func(i int) error { return publish(channels[i], url) })
	}); err != nil {
		return 0, 0, err
	}
	began := time.Now()
	if err := s.start(); err != nil {
		return 0, 0, err
	}
	readers, err = listenAll(channels)
	seconds = time.Since(began).Seconds()
	defer closeAll(readers)
	for _, r := range readers {
		if err == nil && r.messages.Load() != 1 {
			err = errors.New("a device did not get the one revision that it missed")
		}
	}
	return kibEach, seconds, err
}

// addIdleCPU first lets the worklist read the patients who have just changed, which is not idling.
func (b *bench) addIdleCPU(key, with string) error {
	if _, err := b.unsay.indexed(); err != nil {
		return err
	}
	relay, store := b.unsay.process(), b.unsay.store.Process
	relayCPU, storeCPU, window := cpuTime(relay), cpuTime(store), b.Idle/2
	time.Sleep(window)
	b.add(row{Key: key + "_relay_cpu", Measure: "Relay CPU" + with, Unit: "% of a core", Unsay: share(cpuTime(relay)-relayCPU, window)}, target{})
	b.add(row{Key: key + "_redis_cpu", Measure: "Redis CPU" + with, Unit: "% of a core", Unsay: share(cpuTime(store)-storeCPU, window)}, target{})
	return nil
}

// observeCrowd measures the relay while the idle devices are connected.
func (b *bench) observeCrowd([]*reader) error {
	idle := fmt.Sprintf(", with %d idle devices", b.Devices)
	if err := b.addIdleCPU("idle", idle); err != nil {
		return err
	}
	h, err := b.newHost(nil)
	if err != nil {
		return err
	}
	defer h.close()
	times, err := h.timeRetractions(b.Retractions, b.unsay.url())
	if err == nil {
		b.add(row{Key: "crowded_retraction_p95", Measure: "Write to retraction, p95" + idle, Unit: "ms", Unsay: times.at(95)}, target{})
		b.addWindow("crowded_retractions_in_window", "Retractions inside the window"+idle, times)
	}
	return err
}
