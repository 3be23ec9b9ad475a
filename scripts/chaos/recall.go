package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	recallTopic = "tablets"
	// bystanders have no plan. Up to a page of patients, a relay would do without its index.
	bystanders = 100
)

// recalled have no device, so only a call settles them. The first waits through every fault of a round.
var recalled = []string{"recalled-a", "recalled-b", "recalled-c", "recalled-d", "recalled-e"}

// pharmacist makes a store's urgent changes, and the calls about them. One goroutine at a time uses it.
type pharmacist struct {
	*rig.Author
	world *world
	store *store
}

// addPharmacist leaves its patients settled, with a topic that no restore can take away.
func (w *world) addPharmacist(s *store) (err error) {
	for _, patient := range recalled {
		err = errors.Join(err, s.clinic.AddPatient(patient))
	}
	for i := 0; s == w.redis && i < bystanders && err == nil; i++ {
		err = s.clinic.AddPatient(fmt.Sprint("bystander-", i))
	}
	if err != nil {
		return err
	}
	s.pharmacist = &pharmacist{world: w, store: s}
	if s.pharmacist.Author, err = s.clinic.NewAuthor("Your pharmacist", recalled...); err != nil {
		return err
	}
	for _, patient := range recalled {
		s.pharmacist.act(patient, false)
	}
	s.pharmacist.callAll()
	return w.failure()
}

func (p *pharmacist) run(ctx context.Context, random *rand.Rand) {
	waiting := map[string]bool{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(between(random, 500, 3000)):
		}
		if patient := pick(random, recalled[1:]); !waiting[patient] || random.IntN(2) == 0 {
			p.act(patient, waiting[patient])
			waiting[patient] = !waiting[patient]
		}
	}
}

func (p *pharmacist) callAll() {
	for _, patient := range recalled {
		p.act(patient, true)
	}
}

// act recalls a patient's tablets, or records the call about that, through each node in turn.
func (p *pharmacist) act(patient string, call bool) {
	ctx, w := context.Background(), p.world
	r := history.Recall{Store: p.store.name, Patient: patient, Call: call, Invoked: w.recorder.now()}
	w.fail(persist("recall "+patient+", or call them", func() error {
		batch := w.exercises.Add(1)
		via := p.Via(p.store.nodes[int(batch)%len(p.store.nodes)].URL)
		err := via.Refresh(patient)
		if err == nil && call {
			_, err = via.Handled(ctx, patient, recallTopic, wire.HandledRequest{Hash: via.Draft(patient, recallTopic, "").Prev, Note: "Telephoned."})
		} else if err == nil {
			_, err = via.Publish(patient, recallTopic, fmt.Sprintf("Stop taking the tablets in box %d.", batch), rig.Tell(record.TellNow))
		}
		return err
	}))
	r.Returned = w.recorder.now()
	w.recorder.edit(func(h *history.History) { h.Recalls = append(h.Recalls, r) })
}

// awaitAlerts returns once they have come or are late, and then settles the recalled patients.
func (w *world) awaitAlerts(healed history.Time) {
	for _, s := range w.stores() {
		_ = rig.Until("an alert", func() (done bool) { // the checker judges its absence
			w.recorder.edit(func(h *history.History) {
				for _, page := range s.pager.Pages()[s.pagesRead:] {
					if s.pagesRead++; page.Type == "worklist.waiting" || page.Type == "worklist.clear" {
						received := page.Received.Sub(w.recorder.began)
						h.Alerts = append(h.Alerts, history.Alert{
							Store: s.name, Read: received - page.Received.Sub(page.Timestamp), Received: received,
							Clear: page.Type == "worklist.clear", Patients: page.Data.Patients, Urgent: page.Data.Reasons["urgent"],
						})
					}
				}
				_, done = h.Alerted(s.name, healed)
			})
			return done || w.recorder.now() > healed+history.AlertWithin
		})
		s.pharmacist.callAll()
	}
}

// loseIndex deletes the worklist's stored hints, and closes the subscriptions that keep each node's own list whole.
func (i *injection) loseIndex() error {
	const script = `local n = 0
for _, key in ipairs(redis.call('KEYS', 'unsay:*:state')) do
  for _, field in ipairs(redis.call('HKEYS', key)) do
    if field:sub(1, 4) == 'due:' then n = n + redis.call('HDEL', key, field) end
  end
end
return n`
	deleted, err := i.sentinel.Primary.Do("EVAL", script, 0).Int()
	i.Bit = deleted > 0
	return errors.Join(err, i.sentinel.Primary.Do("CLIENT", "KILL", "TYPE", "pubsub").Err())
}
