package main

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// plugin measures a device whose patient has the longer history.
func (b *bench) plugin() error {
	b.say("launching the plugin %d times, then leaving it idle", b.Launches)
	p, err := b.unsay.patientWithHistory(b.History)
	if err != nil {
		return err
	}
	home, err := b.enrol(p, nil)
	if err != nil {
		return err
	}
	var handshakes sample
	var peak float64
	for i := range b.Launches {
		h, err := launch(p, home)
		if err != nil {
			return err
		}
		handshakes = append(handshakes, ms(h.handshake))
		if err = h.tell(); err == nil && i == b.Launches-1 {
			err = b.watchIdle(h)
		}
		peak = max(peak, peakKiB(h.Process))
		if h.close(); err != nil {
			return err
		}
	}
	b.add(row{Key: "plugin_handshake", Measure: "Plugin: launch to handshake, worst", Unit: "ms", Unsay: slices.Max(handshakes)}, atMost(50))
	b.add(row{Key: "plugin_memory", Measure: "Plugin: peak memory, its first sync included", Unit: "MiB", Unsay: peak / 1024}, atMost(25))
	return nil
}

func (b *bench) watchIdle(h *host) error {
	time.Sleep(500 * time.Millisecond) // for its receipts
	before := cpuTime(h.Process)
	time.Sleep(b.Idle)
	b.add(row{Key: "plugin_idle_cpu", Measure: "Plugin: idle CPU", Unit: "% of a core", Unsay: share(cpuTime(h.Process)-before, b.Idle)}, atMost(0.5))
	reply, err := h.ask()
	if err == nil && !strings.HasPrefix(reply.text, h.told) {
		err = errors.New("after idling, the plugin said: " + reply.text)
	}
	return err
}
