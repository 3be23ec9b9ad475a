package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/wire"
)

// A card is a fault that a lane can play.
type card struct {
	kind   history.FaultKind
	inject func(*injection) error
}

// Faults in one lane follow each other, and the lanes overlap.
var (
	redisLane = []card{
		{history.KillRedis, (*injection).killRedis},
		{history.KillPubSub, (*injection).killPubSub},
		{history.RedisHole, (*injection).redisHole},
		{history.OutOfMemory, (*injection).outOfMemory},
		{history.Failover, (*injection).failover},
		{history.Restore, (*injection).restore},
		{history.LostIndex, (*injection).loseIndex},
	}
	relayLane = []card{
		{history.KillRelay, (*injection).killRelay},
		{history.JournalFull, (*injection).journalFull},
	}
	deviceLane = []card{
		onHost(history.KillPlugin, (*injection).killPlugin),
		onHost(history.DeviceHole, (*injection).deviceHole),
		onHost(history.LedgerFull, (*injection).ledgerFull),
		onHost(history.ClockIsWrong, (*injection).wrongClock),
	}
	homeLane = []card{
		onHost(history.Revoke, func(i *injection, h *host) error { return i.revoke(h, false) }),
		onHost(history.Replace, func(i *injection, h *host) error { return i.revoke(h, true) }),
		onHost(history.Wipe, (*injection).wipe),
		onHost(history.Clone, (*injection).clone),
		onHost(history.RollBack, (*injection).rollBack),
		onHost(history.Telephone, (*injection).telephoneAround),
	}
)

// onHost favours a host that is already suffering another kind of fault.
func onHost(kind history.FaultKind, inject func(*injection, *host) error) card {
	return card{kind, func(i *injection) error {
		for {
			h := pick(i.random, i.hosts)
			suffering := false
			h.faulty.Range(func(any, any) bool { suffering = true; return false })
			if !suffering && i.random.IntN(4) > 0 {
				continue
			}
			if _, taken := h.faulty.LoadOrStore(kind, true); !taken {
				defer h.faulty.Delete(kind)
				i.Target = h.name
				return inject(i, h)
			}
		}
	}}
}

// play deals a lane's cards once, in a random order, each after a number of
// writes and a pause of up to calm milliseconds.
func (w *world) play(ctx context.Context, lane []card, random *rand.Rand, writes, calm int) {
	for _, index := range random.Perm(len(lane)) {
		due := w.writes.Load() + int64(writes)
		_ = rig.Until("writes", func() bool { return w.writes.Load() >= due || ctx.Err() != nil }) // too few is a gap in the result
		select {
		case <-ctx.Done():
			return
		case <-time.After(between(random, calm/2, calm)):
		}
		i := &injection{w, history.Fault{Kind: lane[index].kind, Target: w.redis.name, Start: w.recorder.now()}, random}
		if err := lane[index].inject(i); err != nil {
			w.fail(fmt.Errorf("%s: %w", i.Kind, err))
		}
		if i.End == 0 {
			i.End = w.recorder.now()
		}
		w.recorder.edit(func(h *history.History) { h.Faults = append(h.Faults, i.Fault) })
	}
}

// round lasts while each fault of Redis is played once. Writes and questions then
// stop while other faults are still in force, so that last messages are lost,
// and the hosts must come right with no further traffic. spacing is the number of
// writes between two faults of Redis, which keeps a slow machine from doing nothing else.
func (w *world) round(number, spacing int) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var busy sync.WaitGroup
	for _, h := range w.hosts {
		h.asking.Store(true)
	}
	for _, s := range w.stores() {
		random := w.newRandom()
		s.pharmacist.act(recalled[0], false)
		busy.Go(func() { s.pharmacist.run(ctx, random) })
	}
	for _, a := range w.authors {
		busy.Go(func() { a.run(ctx) })
	}
	for _, a := range w.oneAuthorEach() {
		random := w.newRandom()
		busy.Go(func() { w.watchDeliveries(ctx, a, random) })
	}
	for _, lane := range [][]card{relayLane, deviceLane, deviceLane, homeLane} {
		random := w.newRandom()
		busy.Go(func() {
			for ctx.Err() == nil {
				w.play(ctx, lane, random, spacing/len(lane), 3600/len(lane))
			}
		})
	}
	w.play(ctx, redisLane, w.newRandom(), spacing, 1000)
	stop()
	for _, h := range w.hosts {
		h.asking.Store(false)
	}
	busy.Wait()
	if err := w.failure(); err != nil {
		return err
	}
	return w.checkpoint(number)
}

// checkpoint resolves divergence as a clinician would, waits for the relays to
// show every change delivered to the subscribed hosts, audits every host, and waits for the alerts.
func (w *world) checkpoint(number int) error {
	point := history.Checkpoint{Healed: w.recorder.now()}
	w.awaitStages()
	orphans := history.Orphans(w.recorder.snapshot())
	_ = rig.Until("delivery", func() bool { point.Outstanding = w.outstanding(false, orphans); return len(point.Outstanding) == 0 })
	point.At = w.recorder.now()
	for _, s := range w.stores() {
		for _, patient := range s.patients {
			var err error
			// A connection to Redis that was black-holed may fail one more call.
			if rig.Until("the history", func() bool { err = w.readBack(s, patient, &point); return err == nil }) != nil {
				return err
			}
		}
	}
	var audits sync.WaitGroup
	for _, h := range w.hosts {
		audits.Go(func() { h.do(func() { h.audit(number) }) })
	}
	audits.Wait()
	if len(point.Outstanding) == 0 {
		_ = rig.Until("receipts", func() bool { point.Outstanding = w.outstanding(true, orphans); return len(point.Outstanding) == 0 })
	}
	point.Done = w.recorder.now()
	w.awaitAlerts(point.Healed)
	w.recorder.edit(func(h *history.History) { h.Checkpoints = append(h.Checkpoints, point) })
	return w.failure()
}

// audit asks for the first time since the faults ended, and again until the device can confirm.
func (h *host) audit(number int) {
	h.world.fail(rig.Until(h.name+" to confirm its plan after healing", func() bool {
		before := h.unconfirmed.Load()
		h.speak(history.Event{Kind: history.Tool, Checkpoint: number}, "whats_changed")
		return h.unconfirmed.Load() == before && !h.mayLackPlan.Load()
	}))
}

func (w *world) oneAuthorEach() []*author {
	return slices.CompactFunc(slices.Clone(w.authors), func(a, b *author) bool { return a.patient == b.patient })
}

// outstanding lists what the relays show as undelivered. Until the polling hosts
// have asked, a correction may be owed to them. It telephones about orphans.
func (w *world) outstanding(asked bool, orphans map[[2]string]bool) (all []string) {
	for _, a := range w.oneAuthorEach() {
		deliveries, err := w.deliveries(a, a.store.nodes[0])
		if err != nil {
			all = append(all, err.Error())
		}
		for _, d := range deliveries {
			if len(d.Diverged) > 0 && !asked {
				a.revise(d.Topic, a.newWords(d.Topic))
			}
			if len(d.Diverged) > 0 {
				all = append(all, fmt.Sprintf("%s of %s is diverged", d.Topic, d.Patient))
			}
			// A call leaves lost words to a home that still lists them, so those of a vanished copy can need a second.
			key := [2]string{d.Patient, d.Topic}
			uncalled, orphaned := orphans[key]
			again := orphaned && asked && slices.ContainsFunc(d.Receipts, func(r wire.DeviceState) bool { return r.Owed })
			if d.Status == wire.StatusOwed && (uncalled || again) && w.telephone(a.store, d.Patient, d.Topic) == nil {
				orphans[key] = false
			}
			// A call never makes a change delivered.
			if called := d.Status == wire.StatusOwed && d.Handled != nil; asked && !called && d.Status != wire.StatusDelivered && d.Status != wire.StatusNotTold {
				all = append(all, fmt.Sprintf("%s of %s is %s at version %d", d.Topic, d.Patient, d.Status, d.Version))
			}
			for _, r := range d.Receipts {
				polls := slices.ContainsFunc(w.hosts, func(h *host) bool { return h.name == r.Label && h.kind == polling })
				if _, stranded := w.stranded.Load(r.Device); stranded && r.Owed {
					_ = w.telephone(a.store, d.Patient, d.Topic) // tried again if it fails
				}
				if r.State == wire.Pending || r.Owed && (asked || !polls) {
					all = append(all, fmt.Sprintf("%s version %d is %s for %s (owed: %v)", d.Topic, d.Version, r.State, r.Label, r.Owed))
				}
			}
		}
	}
	return all
}

// readBack adds a patient's whole history to a checkpoint, or nothing on an error.
func (w *world) readBack(s *store, patient string, point *history.Checkpoint) error {
	ctx := context.Background()
	var stored []history.Stored
	for _, topic := range append([]string{internalTopic}, spokenTopics...) {
		revisions, err := s.clinic.Admin.History(ctx, patient, topic)
		for _, r := range revisions {
			id, unsigned := w.recorder.identify(r.Envelope)
			stored, err = append(stored, history.Stored{ID: id, Hash: string(r.Hash)}), errors.Join(err, unsigned)
		}
		if err != nil {
			return err
		}
	}
	verification, err := s.clinic.Admin.Verify(ctx, patient)
	if err != nil {
		return err
	}
	point.Stored = append(point.Stored, stored...)
	for _, fault := range verification.Faults {
		point.Damaged = append(point.Damaged, fmt.Sprintf("%s of %s does not verify at version %d: %s", fault.Topic, patient, fault.Version, fault.Reason))
	}
	return nil
}
