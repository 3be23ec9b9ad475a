package e2e

import (
	"cmp"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// A fictional plan. No wording contains another, so a search finds only its own.
const (
	weight        = "weight_bearing"
	noWeight      = "Non-weight-bearing on the operated leg."
	partialWeight = "Partial weight-bearing on the operated leg."
	toeTouch      = "Toe-touch weight-bearing on the operated leg."
	fullWeight    = "Full weight-bearing as tolerated."

	walking    = "walking"
	toTheGate  = "Walk to the gate and back."
	toTheShop  = "Walk as far as the shop."
	toThePark  = "Walk once round the park."
	woundCare  = "wound_care"
	keepItDry  = "Keep the dressing dry."
	mayShower  = "You may take a shower."
	stopPhrase = "Wait — "
)

// A scene is a patient with one device, whose link to the relay can be broken.
type scene struct {
	*rigtest.Patient
	t     *testing.T
	relay *rig.Relay
	link  *rig.Proxy
	home  string
	host  *rigtest.Host
}

// newScene uses the common relay, and starts a host with these flags for serve.
func newScene(t *testing.T, era rig.Era, flags ...string) *scene {
	t.Helper()
	relay, clinic := commonRelay(t)
	return enrolled(t, relay, clinic).start(rig.HostConfig{Era: era, Flags: flags})
}

// ownScene is newScene on a relay that the test may stop.
func ownScene(t *testing.T, era rig.Era, config rig.RelayConfig, flags ...string) *scene {
	t.Helper()
	relay := rigtest.Relay(t, config)
	return enrolled(t, relay, rigtest.Clinic(t, relay)).start(rig.HostConfig{Era: era, Flags: flags})
}

// enrolled returns a scene with no host yet.
func enrolled(t *testing.T, relay *rig.Relay, clinic *rig.Clinic) *scene {
	t.Helper()
	s := &scene{Patient: rigtest.NewPatient(t, clinic), t: t, relay: relay, link: rigtest.Proxy(t, relay.Addr)}
	s.home = s.Enrol(s.link)
	return s
}

// start returns the scene with a new host on the same home, unless config names another.
func (s *scene) start(config rig.HostConfig) *scene {
	s.t.Helper()
	other := *s
	config.Home = cmp.Or(config.Home, s.home)
	other.home, other.host = config.Home, rigtest.StartHost(s.t, config)
	return &other
}

// eachStore runs test on the embedded store and on a real Redis, which is nil for the first.
func eachStore(t *testing.T, test func(t *testing.T, config rig.RelayConfig, server *rig.Redis)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, rig.RelayConfig{}, nil)
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		server := rigtest.Redis(t, rig.RedisConfig{})
		test(t, rig.RelayConfig{Redis: server.URL}, server)
	})
}

// call returns the first result that either checked with the relay or corrects
// something. A busy machine can miss the plugin's one second, and it then says so.
func (s *scene) call(tool string, args map[string]any) (reply rig.Reply) {
	s.t.Helper()
	rigtest.Until(s.t, "a confirmed answer from "+tool, func() bool {
		if reply.PlaybackID != "" {
			s.host.Report(reply.PlaybackID, "not_started")
		}
		reply = s.host.Call(tool, args)
		return reply.Confirmed || len(reply.Corrections) > 0
	})
	return reply
}

func (s *scene) ask(topic string) rig.Reply {
	s.t.Helper()
	return s.call("get_instruction", map[string]any{"topic": topic})
}

func (s *scene) read(topic string) rig.Reply {
	s.t.Helper()
	return s.host.Read(s.URI(topic))
}

// tell publishes words and has the listener ask for them and hear them out.
func (s *scene) tell(topic, text string, options ...rig.Option) rig.Reply {
	s.t.Helper()
	s.Publish(topic, text, options...)
	reply := s.ask(topic)
	wantInOrder(s.t, reply.Text, text)
	if reply.PlaybackID != "" {
		s.host.Report(reply.PlaybackID, "finished")
	}
	return reply
}

// follow subscribes to topics and to the corrections, when none is owed.
func (s *scene) follow(topics ...string) {
	s.t.Helper()
	wantNoCorrection(s.t, s.call("list_topics", nil))
	s.host.Subscribe(rig.Corrections)
	for _, topic := range topics {
		s.host.Subscribe(s.URI(topic))
	}
}

// push publishes to a followed topic, and waits for the host to be notified.
func (s *scene) push(topic, text string, options ...rig.Option) rig.Update {
	s.t.Helper()
	s.Publish(topic, text, options...)
	return s.host.NextUpdate(s.URI(topic))
}

// notified counts the updates of uri, after a round trip that flushes any on their way.
func (s *scene) notified(uri string) (count int) {
	s.t.Helper()
	rigtest.Must(s.host.Session.ListResources(s.t.Context(), nil))(s.t)
	for _, update := range s.host.Updates() {
		if update.URI == uri {
			count++
		}
	}
	return count
}

// nothingOwed tries every path that could carry a correction, but for those that give a topic's words.
func (s *scene) nothingOwed() {
	s.t.Helper()
	wantNoCorrection(s.t, s.call("list_topics", nil))
	wantNoCorrection(s.t, s.call("whats_changed", nil))
	wantNoCorrection(s.t, s.host.Read(rig.Corrections))
}

// soon is a date far enough ahead for a write to land first, and near enough to wait for.
func soon() time.Time { return time.Now().Add(3 * time.Second).Truncate(time.Second) }

// waitPast allows for the plugin's estimate of the relay's clock, which lags by a trip.
func waitPast(date time.Time) { time.Sleep(time.Until(date) + 300*time.Millisecond) }
