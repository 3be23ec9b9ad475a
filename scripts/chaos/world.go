package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/wire"
)

const internalTopic, quietTopic = "handover", "washing"

var spokenTopics = []string{"walking", "stairs", "sleeping", quietTopic}

// households lists each patient's devices.
var households = map[string][]device{
	"patient-a": {{"subscribing", subscribing, ""}, {"polling", polling, ""}, {"reporting", reporting, ""}},
	"patient-b": {{"kitchen", reporting, wire.ForPatient}, {"bedroom", reporting, wire.ForPatient}, {"carer", polling, wire.ForCarer}},
	"patient-c": {{"kitchen", reporting, wire.ForPatient}, {"bedroom", subscribing, wire.ForPatient}, {"carer", subscribing, wire.ForCarer}},
	"patient-d": {{"kitchen", reporting, wire.ForPatient}, {"bedroom", polling, wire.ForPatient}, {"carer", reporting, wire.ForCarer}, {"subscribing", subscribing, ""}},
}

// node is a relay. Whoever stops or starts it holds its lock.
type node struct {
	sync.Mutex
	*rig.Relay
	name        string
	unreachable atomic.Int64 // writes that got no answer
}

// store is one deployment: two nodes on Redis, or one with its journal.
type store struct {
	name     string
	nodes    []*node
	clinic   *rig.Clinic
	patients []string
	failed   atomic.Int64 // writes that got a 5xx

	pharmacist *pharmacist
	pager      *rig.Pager
	pagesRead  int
}

// world is all that a run starts.
type world struct {
	dir             string
	recorder        *recorder
	random          *rand.Rand // seeds the others
	sentinel        *rig.Sentinel
	redis, embedded *store
	authors         []*author
	hosts           []*host
	heads           sync.Map     // by patient and topic: the head that an author saw last
	writes          atomic.Int64 // acknowledged so far
	exercises       atomic.Int64 // numbers each new wording
	membership      sync.RWMutex // held by a failover or restore, and for reading while a device is revoked
	stranded        sync.Map     // replaced members whose words only a call may settle: they had no household, or may have gone mid-reply

	mu       sync.Mutex
	failures []error // of the run itself, as opposed to violations
}

func newWorld(dir string, seed uint64) *world {
	return &world{
		dir: dir, random: rand.New(rand.NewPCG(seed, 0)),
		recorder: &recorder{began: time.Now(), history: history.History{Seed: seed}, byJWS: map[string]history.ID{}},
		redis:    &store{name: "redis", patients: []string{"patient-a", "patient-b", "patient-c"}},
		embedded: &store{name: "embedded", patients: []string{"patient-d"}},
	}
}

func (w *world) newRandom() *rand.Rand { return rand.New(rand.NewPCG(w.random.Uint64(), 0)) }

func (w *world) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && len(w.failures) < 50 {
		w.failures = append(w.failures, err)
	}
}

func (w *world) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.failures...)
}

func (w *world) stores() []*store { return []*store{w.redis, w.embedded} }

func (w *world) nodes() []*node { return slices.Concat(w.redis.nodes, w.embedded.nodes) }

func (w *world) start() (err error) {
	if err := limitFileSize(os.Getpid(), unlimited); err != nil {
		return err
	}
	if w.sentinel, err = rig.StartSentinel(filepath.Join(w.dir, "redis")); err != nil {
		return err
	}
	onRedis := rig.RelayConfig{Redis: w.sentinel.URL, KeyFile: filepath.Join(w.dir, "relay.key")}
	if err := w.startStore(w.redis, onRedis, "node-1", "node-2"); err != nil {
		return err
	}
	return w.startStore(w.embedded, rig.RelayConfig{}, "node-embedded")
}

func (w *world) startStore(s *store, config rig.RelayConfig, names ...string) (err error) {
	s.pager = rig.StartPager()
	config.Env, config.Flags = s.pager.Env, []string{"--overdue-after", history.DueAfter.String(), "--alert", "0s=" + s.pager.URL}
	for _, name := range names {
		config.Dir = filepath.Join(w.dir, name)
		relay, err := rig.StartRelay(config)
		if err != nil {
			return err
		}
		s.nodes = append(s.nodes, &node{Relay: relay, name: name})
	}
	if s.clinic, err = s.nodes[0].Clinic(); err != nil {
		return err
	}
	for _, patient := range s.patients {
		if err := s.clinic.AddPatient(patient); err != nil {
			return err
		}
		for _, topic := range spokenTopics {
			if err := w.addAuthor(s, patient, topic); err != nil {
				return err
			}
		}
		for _, topic := range append([]string{internalTopic}, spokenTopics...) {
			if a := w.authors[len(w.authors)-1]; !a.publish(topic, a.newWords(topic)) {
				return errors.Join(errors.New("the first writes failed, before any fault"), w.failure())
			}
		}
		for _, d := range households[patient] {
			if err := w.addHost(s, patient, d); err != nil {
				return err
			}
		}
	}
	return w.addPharmacist(s)
}

func (w *world) close() {
	for _, h := range w.hosts {
		h.close()
	}
	for _, n := range w.nodes() {
		n.Close()
	}
	for _, s := range w.stores() {
		if s.pager != nil {
			s.pager.Close()
		}
	}
	if w.sentinel != nil {
		w.sentinel.Close()
	}
}

// save leaves the history and the logs for whoever looks into a failure.
func (w *world) save() error {
	data, err := json.Marshal(w.recorder.snapshot())
	files := map[string]string{"history.json": string(data)}
	for _, n := range w.nodes() {
		files[n.name+".log"] = n.Log.String()
	}
	for _, h := range w.hosts {
		files[h.name+".log"] = h.log.String()
	}
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
	}
	if err != nil {
		return fmt.Errorf("save the history: %w", err)
	}
	return nil
}

// between returns a random duration, given in milliseconds.
func between(random *rand.Rand, least, most int) time.Duration {
	return time.Duration(least)*time.Millisecond + time.Duration(random.Int64N(int64(most-least)*int64(time.Millisecond)))
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
