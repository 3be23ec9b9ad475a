package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

var (
	firstSeed = flag.Uint64("ledger-seed", 1, "the first seed of the ledger's property test")
	seedCount = flag.Uint64("ledger-seeds", 4, "how many seeds it runs")
)

// A wording is a number that stands for a topic's words, or withdrawnWording.
type wording int

const withdrawnWording wording = 0

var (
	modelTopics = []string{"alpha", "bravo", "charlie"}
	modelPlaces = []string{1: "gate", 2: "shop", 3: "park"}
)

// words has no capital and no full stop, since revisions vary in both.
func (w wording) words(topic string) string { return topic + " walk to the " + modelPlaces[w] }

type modelServing struct {
	reply   int
	wording wording
}

// A ledgerModel is all that the guarantees say a device must remember.
type ledgerModel struct {
	current  map[string]wording // as far as the device can know
	servings map[string][]modelServing
}

// wrong lists the wordings of a topic that the listener may hold and should not.
func (m *ledgerModel) wrong(topic string) (wrong []wording) {
	for _, s := range m.servings[topic] {
		if s.wording != m.current[topic] {
			wrong = append(wrong, s.wording)
		}
	}
	return wrong
}

func (m *ledgerModel) report(reply int, outcome string) {
	for topic, servings := range m.servings {
		at := slices.IndexFunc(servings, func(s modelServing) bool { return s.reply == reply })
		switch {
		case at >= 0 && outcome == "finished":
			m.servings[topic] = servings[at:]
		case at >= 0 && outcome == "not_started":
			m.servings[topic] = slices.Delete(servings, at, at+1)
		}
	}
}

// A shuffle drives the binaries and the model in step.
type shuffle struct {
	*scene
	random     *rand.Rand
	model      ledgerModel
	atRelay    map[string]wording
	offline    bool
	reporting  bool
	replies    []rig.Reply
	unreported []int // indexes of replies
	retracted  int
}

// The marker is a topic that is never read. The log is ordered, so once the
// device has a revision of it, it has all that came before.
const markerTopic = "marker"

func TestOnlyWhatWasToldAndNeverMissedInAnyOrder(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := &shuffle{random: rand.New(rand.NewPCG(seed, 0)), atRelay: map[string]wording{}, reporting: seed&2 != 0}
			s.model.servings = map[string][]modelServing{}
			s.scene = ownScene(t, rig.Eras[seed&1], rig.RelayConfig{Flags: []string{"--write-burst", "1000"}}, fmt.Sprint("--playback-reports=", s.reporting))
			s.Publish(markerTopic, "Marker.")
			for _, topic := range modelTopics {
				s.write(topic, 1)
				s.write(topic, 2)
			}
			s.nothingOwed()
			s.host.Subscribe(s.URI(markerTopic))
			s.settle()

			for range 150 {
				s.step()
			}
			s.setOffline(false)
			s.check("the last read", s.host.Read(rig.Corrections), "", modelTopics...)
			if s.retracted == 0 {
				t.Error("this seed made no retraction, so it shows nothing")
			}
		})
	}
}

func (s *shuffle) step() {
	topic := modelTopics[s.random.IntN(len(modelTopics))]
	switch roll := s.random.IntN(100); {
	case roll < 30:
		s.write(topic, wording(s.random.IntN(len(modelPlaces))))
		s.settle()
	case roll < 45:
		s.check("read "+topic, s.read(topic), topic, topic)
	case roll < 55:
		s.check("ask "+topic, s.host.Ask(topic), topic, modelTopics...)
	case roll < 60:
		tool := []string{"list_topics", "whats_changed"}[roll%2]
		s.check(tool, s.host.Call(tool, nil), "", modelTopics...)
	case roll < 65:
		s.check("read the corrections", s.host.Read(rig.Corrections), "", modelTopics...)
	case roll < 68:
		s.t.Log("read an old version of", topic)
		// Offline, the device may not have it. Either way the model does not move.
		if reply, err := s.host.Host.Read(s.URI(topic) + "/v1"); err == nil || !s.offline {
			rigtest.Check(s.t, err)
			wantNoCorrection(s.t, reply)
		}
	case roll < 88:
		s.reportOne()
	case roll < 94:
		s.setOffline(!s.offline)
	case roll < 98:
		s.t.Log("kill the plugin")
		// A crash straight after a reply may repeat it, which no model can foresee.
		rigtest.Must(s.host.Session.ListResources(s.t.Context(), nil))(s.t)
		s.host.Restart()
		s.host.Subscribe(s.URI(markerTopic))
		s.settle()
	default:
		s.t.Log("kill the relay")
		rigtest.Check(s.t, s.relay.Restart())
		s.settle()
	}
}

func (s *shuffle) write(topic string, w wording) {
	if w == withdrawnWording && s.atRelay[topic] == w {
		return
	}
	s.t.Logf("write %s = %d", topic, w)
	s.atRelay[topic] = w
	switch {
	case w == withdrawnWording:
		s.Withdraw(topic, "")
	case s.random.IntN(2) == 0:
		s.Publish(topic, w.words(topic)+".")
	default:
		s.Publish(topic, strings.ToUpper(w.words(topic)))
	}
}

func (s *shuffle) settle() {
	if !s.offline {
		s.push(markerTopic, "Marker.")
		s.model.current = maps.Clone(s.atRelay)
	}
}

func (s *shuffle) setOffline(offline bool) {
	s.t.Log("offline:", offline)
	if s.offline = offline; offline {
		s.link.Refuse()
	} else {
		s.link.Heal()
	}
	s.settle()
}

func (s *shuffle) reportOne() {
	if len(s.unreported) == 0 {
		return
	}
	at := len(s.unreported) - 1 - s.random.IntN(min(3, len(s.unreported)))
	reply, outcome := s.unreported[at], []string{"finished", "finished", "interrupted", "not_started"}[s.random.IntN(4)]
	s.t.Logf("report reply %d as %s", reply, outcome)
	s.unreported = slices.Delete(s.unreported, at, at+1)
	s.host.Report(s.replies[reply].PlaybackID, outcome)
	s.model.report(reply, outcome)
}

// check compares a reply with the model, and then updates the model. asked is the
// topic whose words were asked for, if any. It must correct any of scope that is owed.
func (s *shuffle) check(what string, reply rig.Reply, asked string, scope ...string) {
	s.t.Helper()
	id := len(s.replies)
	s.replies = append(s.replies, reply)
	s.t.Logf("reply %d: %s", id, what)
	carried := false
	for _, topic := range modelTopics {
		var wrong []wording
		if slices.Contains(scope, topic) {
			wrong = s.model.wrong(topic)
		}
		current, retraction := s.model.current[topic], ""
		for _, c := range reply.Corrections {
			if c.URI == s.URI(topic) {
				retraction = c.Retraction
				s.retracted++
			}
		}
		if (retraction != "") != (len(wrong) > 0) {
			s.t.Fatalf("%s is at %d, the wordings to take back are %v, and the reply is:\n%s", topic, current, wrong, reply.Text)
		}
		served := topic == asked || len(wrong) > 0
		for w := wording(1); int(w) < len(modelPlaces); w++ {
			says := func(text string) bool { return strings.Contains(strings.ToLower(text), w.words(topic)) }
			want := slices.Contains(wrong, w) || served && w == current
			if says(reply.Text) != want || retraction != "" && says(retraction) != want {
				s.t.Fatalf("%s is at %d and the wordings to take back are %v, so quoting %q should be %v:\n%s", topic, current, wrong, w.words(topic), want, reply.Text)
			}
		}
		if served {
			carried = true
			s.model.servings[topic] = append(s.model.servings[topic], modelServing{id, current})
		}
	}
	if len(reply.Corrections) > 0 {
		wantPrefix(s.t, reply.Text, stopPhrase)
	}
	if s.offline && reply.Structured != nil {
		wantEqual(s.t, "confirmed, while offline", reply.Confirmed, false)
	}
	wantEqual(s.t, "whether there is a playback id", reply.PlaybackID != "", carried && s.reporting)
	if !s.reporting {
		s.model.report(id, "finished")
	} else if carried {
		s.unreported = append(s.unreported, id)
	}
}
