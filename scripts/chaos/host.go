package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/wire"
)

type hostKind string

const (
	subscribing hostKind = "subscribing" // to each topic, and reads the one that is owed
	polling     hostKind = "polling"     // uses the tools alone
	reporting   hostKind = "reporting"   // subscribes to the corrections, and reports playback
)

// device is a kind of host, and whom it is for.
type device struct {
	room  string
	kind  hostKind
	whose wire.For
}

// host is a voice host with a device of its own. Its goroutine makes one call at
// a time; others reach it through do.
type host struct {
	world *world
	store *store
	device
	index         atomic.Int64 // in the history
	home          string       // as the history names it
	name, patient string
	config        rig.HostConfig
	clockFile     string
	link          *rig.Proxy
	random        *rand.Rand
	log           rig.Log // of plugins that have ended

	plugin      *rig.RawHost
	doomed      bool // its death is planned
	fileLimit   uint64
	asking      atomic.Bool // the listener is asking questions
	chores      chan func()
	quit, ended chan struct{}
	wake        chan struct{}
	answered    chan rig.Reply

	// A read may be refused from a wipe or a revocation until the next confirmed reply.
	mayLackPlan, revoked atomic.Bool
	uploaded             atomic.Int64 // the Covers of the latest history.Upload

	// What faults look at to see whether they bit.
	told, unconfirmed, withheld atomic.Int64
	faulty                      sync.Map // the kinds of fault in progress

	mu      sync.Mutex
	pending *pendingCall
	owed    map[string]bool // topics notified and not yet read; "" is the corrections
}

func (w *world) newHost(s *store, patient, name string, d device, seed uint64) (h *host, err error) {
	h = &host{
		world: w, store: s, device: d, name: name, home: name, patient: patient,
		random: rand.New(rand.NewPCG(seed, 0)), fileLimit: unlimited, owed: map[string]bool{},
		chores: make(chan func()), quit: make(chan struct{}), ended: make(chan struct{}), wake: make(chan struct{}, 1), answered: make(chan rig.Reply, 1),
	}
	h.clockFile = filepath.Join(w.dir, h.name+".clock")
	h.config = rig.HostConfig{
		Home: filepath.Join(w.dir, h.name), Era: rig.Eras[len(w.hosts)%len(rig.Eras)], Tap: h.hear,
		Binary: rig.ClockFaultPlugin, Env: []string{"UNSAY_CLOCK_FAULT_FILE=" + h.clockFile},
	}
	if d.kind == reporting {
		h.config.Flags = []string{"--playback-reports"}
	}
	if h.link, err = rig.StartProxy(pick(h.random, s.nodes).Addr); err != nil {
		return nil, err
	}
	h.link.Watch(h.watchUploads)
	return h, nil
}

func (w *world) addHost(s *store, patient string, d device) error {
	h, err := w.newHost(s, patient, patient+"-"+d.room, d, w.random.Uint64())
	if err != nil {
		return err
	}
	h.enter(nil)
	if err = h.join(); err == nil {
		err = h.launch()
	}
	if err != nil {
		h.link.Close()
		return err
	}
	w.hosts = append(w.hosts, h)
	go h.run()
	return nil
}

// enter starts a new part for h in the history.
func (h *host) enter(origin *history.Origin) {
	h.world.recorder.edit(func(all *history.History) {
		h.index.Store(int64(len(all.Hosts)))
		all.Hosts = append(all.Hosts, history.Host{
			Name: h.name, Store: h.store.name, Patient: h.patient, Home: h.home, For: string(h.whose),
			Subscribes: h.kind != polling, Reports: h.kind == reporting, Origin: origin, Born: h.world.recorder.now(),
		})
	})
}

func (h *host) edit(change func(*history.Host)) {
	h.world.recorder.edit(func(all *history.History) { change(&all.Hosts[h.index.Load()]) })
}

func (h *host) join() error {
	var invite string
	err := persist("invite a device", func() error {
		request := wire.InviteRequest{Role: wire.Device, Label: h.name, Patients: []string{h.patient}, For: h.whose}
		invitation, err := h.store.clinic.Admin.Invite(context.Background(), request)
		if err == nil {
			invite, err = h.link.Invite(invitation.URL)
		}
		return err
	})
	if err != nil {
		return err
	}
	return persist("join", func() error { return h.config.Binary.Join(h.config.Home, invite) })
}

func (h *host) close() {
	close(h.quit)
	<-h.ended
	h.bury()
	h.link.Close()
}

// do runs a chore between two of the host's calls.
func (h *host) do(chore func()) {
	done := make(chan struct{})
	select {
	case h.chores <- func() { chore(); close(done) }:
		<-done
	case <-h.ended:
	}
}

func (h *host) run() {
	defer close(h.ended)
	question := time.NewTimer(0)
	for {
		select {
		case <-h.quit:
			return
		case chore := <-h.chores:
			chore()
		case <-h.plugin.Done():
			if err := h.relaunch(); err != nil {
				h.world.fail(fmt.Errorf("%s: %w", h.name, err))
				return
			}
		case <-h.wake:
			h.react()
		case <-question.C:
			if h.asking.Load() {
				h.ask()
			}
			question.Reset(between(h.random, 50, 450))
		}
	}
}

// ask makes one call that the listener prompted.
func (h *host) ask() {
	topic := pick(h.random, spokenTopics)
	switch roll := h.random.IntN(100); {
	case roll < 3:
		h.speak(history.Event{Kind: history.Tool, Topic: internalTopic}, "get_instruction")
	case roll < 45 && h.kind != polling:
		h.speak(history.Event{Kind: history.Read, Topic: topic}, "")
	case roll < 75:
		h.speak(history.Event{Kind: history.Tool, Topic: topic}, "get_instruction")
	case roll < 90:
		h.speak(history.Event{Kind: history.Tool}, "whats_changed")
	default:
		h.speak(history.Event{Kind: history.Tool}, "list_topics")
	}
}

// react reads one thing that a notification said was owed.
func (h *host) react() {
	h.mu.Lock()
	for topic := range h.owed {
		delete(h.owed, topic)
		h.mu.Unlock()
		h.speak(history.Event{Kind: history.Read, Topic: topic}, "")
		h.rouse()
		return
	}
	h.mu.Unlock()
}

func (h *host) note(topic string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.owed[topic] = true
	h.rouse()
}

func (h *host) rouse() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// speak makes a call and, for a host that reports, says what became of the reply.
func (h *host) speak(e history.Event, tool string) {
	id, line := h.plugin.ReadRequest(h.uri(e.Topic))
	if e.Kind == history.Tool {
		arguments := map[string]any{}
		if e.Topic != "" {
			arguments["topic"] = e.Topic
		}
		id, line = h.plugin.ToolRequest(tool, arguments)
	}
	reply := h.call(e, id, line)
	if reply.PlaybackID == "" {
		return
	}
	playback := "finished"
	if h.asking.Load() && h.random.IntN(4) == 0 {
		playback = pick(h.random, []string{"interrupted", "not_started", ""})
	}
	if playback != "" {
		id, line = h.plugin.ToolRequest("report_playback", map[string]any{"id": reply.PlaybackID, "outcome": playback})
		h.call(history.Event{Kind: history.Report, Playback: playback}, id, line)
	}
	// Only an interruption is notified again. Otherwise the host knows what it left unsaid.
	if playback == "" || playback == "not_started" {
		h.note("")
	}
}

func (h *host) uri(topic string) string {
	if topic == "" {
		return rig.Corrections
	}
	return "care://" + h.patient + "/" + topic
}
