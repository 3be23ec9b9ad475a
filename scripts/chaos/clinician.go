package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/shared/wire"
)

// watchDeliveries reads a patient's deliveries again and again, from any node, and records those that say delivered.
func (w *world) watchDeliveries(ctx context.Context, a *author, random *rand.Rand) {
	for ctx.Err() == nil {
		_, _ = w.deliveries(a, pick(random, a.store.nodes)) // it fails when a fault is in the way
		time.Sleep(between(random, 40, 160))
	}
}

func (w *world) deliveries(a *author, via *node) ([]wire.Delivery, error) {
	invoked := w.recorder.now()
	all, err := a.Via(via.URL).Receipts(context.Background(), a.patient)
	returned := w.recorder.now()
	w.recorder.edit(func(h *history.History) {
		for _, d := range all {
			if d.Status == wire.StatusDelivered {
				h.Deliveries = append(h.Deliveries, history.Delivery{Patient: a.patient, Topic: d.Topic, Hash: string(d.Hash), Stage: d.Stage, Invoked: invoked, Returned: returned})
			}
		}
	})
	return all, err
}

// telephoneAround rings a patient about every topic, mostly while their devices are
// cut off, so that the call is all that they hear of its words.
func (i *injection) telephoneAround(about *host) error {
	for _, h := range i.hosts {
		if h.patient == about.patient && h.whose != wire.ForCarer && i.random.IntN(8) > 0 {
			h.link.Refuse()
			defer h.link.Heal()
		}
	}
	for _, topic := range spokenTopics {
		i.hold(100, 400)
		i.Bit = i.telephone(about.store, about.patient, topic) == nil || i.Bit
	}
	i.hold(300, 900)
	return nil
}

// telephone records a call with a topic's present words. It is refused if they change meanwhile.
func (w *world) telephone(s *store, patient, topic string) error {
	ctx, admin := context.Background(), s.clinic.Admin
	plan, err := admin.Plan(ctx, patient)
	if err != nil {
		return err
	}
	for _, r := range plan.Topics {
		if r.Topic != topic {
			continue
		}
		call := history.Call{Store: s.name, Patient: patient, Topic: topic, Words: wordsIn(r), Invoked: w.recorder.now()}
		_, err := admin.Handled(ctx, patient, topic, wire.HandledRequest{Hash: r.Hash, Text: r.Text, Note: "Telephoned about " + internalTopic + "."})
		call.Returned = w.recorder.now()
		// The answer is read after the call is stored, so even a 503 may follow one.
		if call.Outcome, _ = outcomeOf(err); call.Outcome != history.Refused {
			if err != nil {
				call.Outcome = history.Unknown
			}
			w.recorder.edit(func(h *history.History) { h.Calls = append(h.Calls, call) })
		}
		return err
	}
	return fmt.Errorf("the plan of %s lacks %s", patient, topic)
}
