package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/wire"
)

// uploadWait is how long a host keeps quiet for its reports to be stored.
const uploadWait = 1500 * time.Millisecond

// watchUploads notes each ack on one connection. A device sends no report while
// one is unanswered, so each holds all that it did before the previous ack.
func (h *host) watchUploads() func(fromRelay []byte) {
	index, previous := h.index.Load(), h.world.recorder.now()
	return func(fromRelay []byte) {
		if !bytes.Contains(fromRelay, []byte(`"type":"ack"`)) {
			return
		}
		h.world.recorder.edit(func(all *history.History) {
			now, uploads := h.world.recorder.now(), &all.Hosts[index].Uploads
			if n := len(*uploads); n == 0 || (*uploads)[n-1].Covers < previous {
				*uploads = append(*uploads, history.Upload{Covers: previous, Stored: now})
				h.uploaded.Store(int64(previous))
			}
			previous = now
		})
	}
}

// linger sometimes waits for the relay to store all that the host has said. Call it inside do.
func (i *injection) linger(h *host) {
	if i.random.IntN(3) == 0 {
		return
	}
	for since := i.recorder.now(); h.uploaded.Load() < int64(since) && i.recorder.now() < since+uploadWait; {
		i.hold(10, 20)
	}
}

// halt kills the plugin, and returns the moment that its files now stand for. Call it inside do.
func (h *host) halt() (origin history.Origin) {
	h.crash()
	h.world.recorder.edit(func(all *history.History) {
		origin.Host = int(h.index.Load())
		origin.Events = len(all.Hosts[origin.Host].Events)
	})
	return origin
}

// succeed ends a halted host's part in the history, and starts it as another.
func (h *host) succeed(origin *history.Origin) error {
	h.edit(func(past *history.Host) { past.Ended = h.world.recorder.now() })
	h.enter(origin)
	h.revoked.Store(false)
	h.mayLackPlan.Store(true)
	return h.launch()
}

// image copies the home, as a power cut would leave it.
func (h *host) image(to string) (origin history.Origin, err error) {
	h.do(func() {
		origin = h.halt()
		err = errors.Join(copyHome(to, h.config.Home), h.launch())
	})
	origin.Kept = true
	return origin, err
}

func copyHome(to, from string) error {
	return errors.Join(os.RemoveAll(to), os.MkdirAll(to, 0o700), os.CopyFS(to, os.DirFS(from)))
}

// wipe deletes or empties the ledger's file, or deletes all but the enrolment.
func (i *injection) wipe(h *host) (err error) {
	h.do(func() {
		i.linger(h)
		i.Bit = h.told.Load() > 0
		origin, state := h.halt(), filepath.Join(h.config.Home, "state.log")
		_, missing := os.Stat(state)
		switch roll := i.random.IntN(3); {
		case roll == 0 && missing == nil:
			origin.Damaged, err = true, os.Remove(state)
		case roll == 1 && missing == nil:
			origin.Damaged, err = true, os.Truncate(state, 0)
		default:
			files, _ := filepath.Glob(filepath.Join(h.config.Home, "*"))
			for _, file := range files {
				if filepath.Base(file) != enrolmentFile {
					err = errors.Join(err, os.RemoveAll(file))
				}
			}
		}
		err = errors.Join(err, h.succeed(&origin))
	})
	return err
}

func (i *injection) rollBack(h *host) error {
	image := h.config.Home + "-image"
	defer os.RemoveAll(image)
	origin, err := h.image(image)
	if err != nil {
		return err
	}
	i.watch(h.told.Load)(600, 1500)
	h.do(func() {
		i.linger(h)
		h.halt()
		err = errors.Join(copyHome(h.config.Home, image), h.succeed(&origin))
	})
	return err
}

// clone runs a copy of the home beside the original for a while, on a link of its own.
func (i *injection) clone(h *host) error {
	twin, err := i.newHost(h.store, h.patient, h.name+"-copy", h.device, i.random.Uint64())
	if err != nil {
		return err
	}
	defer twin.link.Close()
	twin.home = h.home
	defer os.RemoveAll(twin.config.Home)
	origin, err := h.image(twin.config.Home)
	if err != nil {
		return err
	}
	file := filepath.Join(twin.config.Home, enrolmentFile)
	enrolment, err := os.ReadFile(filepath.Clean(file))
	if err != nil {
		return err
	}
	twin.enter(&origin)
	twin.mayLackPlan.Store(true)
	if err := errors.Join(os.WriteFile(file, bytes.ReplaceAll(enrolment, []byte(h.link.URL), []byte(twin.link.URL)), 0o600), twin.launch()); err != nil {
		return err
	}
	twin.asking.Store(true)
	go twin.run()
	i.watch(twin.told.Load)(800, 2000)
	twin.asking.Store(false)
	twin.do(func() { i.linger(twin) })
	twin.close()
	twin.edit(func(past *history.Host) { past.Ended = i.recorder.now() })
	_, _ = h.log.Write([]byte(twin.log.String()))
	return nil
}

const enrolmentFile = "device.json"

// revoke ends a device's membership, half the time where it cannot hear of that, and
// then enrols the same home again, or a new one.
func (i *injection) revoke(h *host, replace bool) error {
	// A failover or restore that undid a step would leave a device that no relay knows.
	i.membership.RLock()
	defer i.membership.RUnlock()
	var enrolment struct{ Member string }
	data, err := os.ReadFile(filepath.Join(h.config.Home, enrolmentFile))
	if err = errors.Join(err, json.Unmarshal(data, &enrolment)); err != nil {
		return err
	}
	h.do(func() {
		if i.linger(h); i.random.IntN(2) == 0 {
			h.link.Refuse()
		}
		i.Bit = h.told.Load() > 0
		h.revoked.Store(true)
		h.mayLackPlan.Store(true)
		h.edit(func(now *history.Host) { now.Revoked = i.recorder.now() })
		err = persist("revoke the device", func() error { return h.store.clinic.Revoke(enrolment.Member) })
		h.edit(func(now *history.Host) { now.Barred = i.recorder.now() })
	})
	if err != nil {
		return err
	}
	i.hold(500, 1500)
	h.do(func() {
		origin := new(h.halt())
		if h.link.Heal(); replace {
			origin, h.home, err = nil, fmt.Sprint(h.name, " from ", i.recorder.now()), os.RemoveAll(h.config.Home)
		}
		err = errors.Join(err, h.join(), h.succeed(origin))
	})
	if replace && (h.whose != wire.ForPatient || h.kind == reporting) {
		i.stranded.Store(enrolment.Member, true)
	}
	if err != nil || !replace || h.whose == wire.ForPatient {
		return err
	}
	// No other device can take back what this one said, so a clinician does.
	i.hold(300, 800)
	for _, topic := range spokenTopics {
		err = errors.Join(err, persist("telephone the patient", func() error { return i.telephone(h.store, h.patient, topic) }))
	}
	return err
}

// persist tries again while other faults are in the way.
func persist(what string, try func() error) (err error) {
	if rig.Until(what, func() bool { err = try(); return err == nil }) != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}
