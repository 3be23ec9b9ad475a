package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// compatBuild names the programs to run. A nil one is today's.
type compatBuild struct{ relay, plugin, ctl *rig.Binary }

var compatRelease = compatBuild{rig.ReleasedRelay, rig.ReleasedPlugin, rig.ReleasedCtl}

// compatScene is a scene that was set up with unsayctl alone, which then writes as its surgeon.
type compatScene struct {
	*scene
	ctl rig.Ctl
}

func newCompatScene(t *testing.T, build compatBuild, config rig.RelayConfig, flags ...string) *compatScene {
	t.Helper()
	rigtest.NeedRelease(t)
	config.Binary = build.relay
	relay := rigtest.Relay(t, config)
	s := &compatScene{
		scene: &scene{Patient: rigtest.NewPatient(t, rigtest.Clinic(t, relay)), t: t, relay: relay, home: t.TempDir()},
		ctl:   rig.Ctl{Home: t.TempDir(), Binary: build.ctl},
	}
	s.run("join", rigtest.Must(relay.AdminInvite())(t))
	s.run("join", s.run("invite", "author", "--label", "Your surgeon", "--patient", s.ID))
	invite := s.run("invite", "device", "--label", rigtest.DeviceLabel, "--patient", s.ID)
	if build.plugin == nil {
		build.plugin = rig.PluginBinary
	}
	rigtest.Check(t, build.plugin.Join(s.home, invite))
	s.scene = s.start(rig.HostConfig{Binary: build.plugin, Flags: flags})
	return s
}

func (s *compatScene) run(args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(rigtest.Must(s.ctl.Run(args...))(s.t).Stdout)
}

func (s *compatScene) write(topic, text string) {
	s.t.Helper()
	s.run("publish", s.ID, topic, text)
}

// hear plays a reply to its end.
func (s *compatScene) hear(reply rig.Reply) rig.Reply {
	s.t.Helper()
	if reply.PlaybackID != "" {
		s.host.Report(reply.PlaybackID, "finished")
	}
	return reply
}

// become waits for a topic's status.
func (s *compatScene) become(topic string, want wire.Status) (d wire.Delivery) {
	s.t.Helper()
	if err := rig.Until(fmt.Sprint(topic, " to be ", want), func() bool {
		d = rigtest.Must(s.Author.TopicReceipts(s.t.Context(), s.ID, topic))(s.t)[0]
		return d.Status == want
	}); err != nil {
		s.t.Fatalf("%v; it is %s", err, asJSON(s.t, d))
	}
	return d
}

// swap has another build of the plugin take over the home.
func (s *compatScene) swap(plugin *rig.Binary) {
	s.t.Helper()
	rigtest.Check(s.t, s.host.Hangup())
	s.host.Binary = plugin
	s.host.Restart()
}

func TestCompatAllThatTheReleaseStoredOpens(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"embedded", "redis", "backup"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			config := rig.RelayConfig{KeyFile: filepath.Join(t.TempDir(), "relay.key")}
			if store == "redis" {
				config.Redis = rigtest.Redis(t, rig.RedisConfig{}).URL
			}
			s := newCompatScene(t, compatRelease, config)
			s.Publish("falls_risk", "Lives alone.", rig.Internal)
			s.write(woundCare, keepItDry)
			s.run("withdraw", s.ID, woundCare, mayShower)
			s.write(weight, noWeight)
			s.write(walking, toTheGate)
			wantWords(t, s.ask(weight), noWeight)
			wantWords(t, s.ask(walking), toTheGate)
			s.write(walking, toTheShop)
			s.become(woundCare, wire.StatusNotTold)
			s.become(weight, wire.StatusDelivered)
			s.become(walking, wire.StatusOwed)
			s.run("handled", s.ID, walking, "Spoke to her daughter.")
			former := rigtest.Must(s.Clinic.NewAuthor("A former nurse", s.ID))(t)
			rigtest.Check(t, s.Clinic.Revoke(former.ID))
			rigtest.Check(t, s.host.Hangup())
			facts := func() []string { return hostingFacts(t, s.Clinic.Admin.Client, s.ID) }
			want, call := facts(), s.become(walking, wire.StatusOwed).Handled

			backup := filepath.Join(t.TempDir(), "backup")
			if store == "backup" {
				rigtest.Must(s.relay.Run("backup", backup))(t)
				s.relay.Dir = t.TempDir()
			}
			s.relay.Kill()
			s.relay.Binary, s.ctl.Binary = nil, nil
			if store == "backup" {
				rigtest.Must(s.relay.Run("restore", backup))(t)
			}
			rigtest.Check(t, s.relay.Start())
			got := facts()
			if store == "backup" { // nothing is delivered after a restore, until the device has reported again
				delivered := func(fact string) bool { return strings.HasPrefix(fact, "delivery "+weight) }
				got, want = slices.DeleteFunc(got, delivered), slices.DeleteFunc(want, delivered)
			}
			wantEqual(t, "what is stored", strings.Join(got, "\n"), strings.Join(want, "\n"))
			kept := s.become(walking, wire.StatusOwed).Handled
			wantEqual(t, "the call", fmt.Sprint(kept.By, kept.At, kept.Note), fmt.Sprint(call.By, call.At, "Spoke to her daughter."))
			wantProblem(t, errorOf(former.Me(t.Context())), 401, 403)

			s.swap(nil)
			s.become(weight, wire.StatusDelivered)
			s.wantChange(s.call("whats_changed", nil), walking, toTheGate, toTheShop)
			s.become(walking, wire.StatusDelivered)
			s.write(weight, fullWeight)
			wantInOrder(t, s.wantChange(s.ask(weight), weight, noWeight, fullWeight), "Your surgeon")
			s.nothingOwed()
			s.run("verify", s.ID)
			wantInOrder(t, s.run("members"), "A former nurse")
		})
	}
}

func TestCompatTheReleaseAndTodaysBuildWorkTogether(t *testing.T) {
	t.Parallel()
	for name, build := range map[string]compatBuild{
		"released plugin and unsayctl": {plugin: rig.ReleasedPlugin, ctl: rig.ReleasedCtl},
		"released plugin":              {plugin: rig.ReleasedPlugin},
		"released relay":               {relay: rig.ReleasedRelay},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newCompatScene(t, build, rig.RelayConfig{Flags: []string{"--overdue-after", "1ms"}}, "--playback-reports")
			s.run("patient", "add", "bob", "--name", "Bob Example (fictional)", "--timezone", "Europe/London")
			wantInOrder(t, s.run("patient", "list"), "Bob Example")
			s.write(walking, toTheGate)
			wantWords(t, s.hear(s.ask(walking)), toTheGate)
			s.become(walking, wire.StatusDelivered)

			s.follow(walking)
			wantInOrder(t, s.run("publish", s.ID, walking, toTheShop, "--dry-run"), stopPhrase, quoted(toTheGate), quoted(toTheShop))
			s.write(walking, toTheShop)
			s.host.NextUpdate(rig.Corrections)
			s.become(walking, wire.StatusOwed)
			wantInOrder(t, s.run("overdue"), rig.PatientName)
			s.run("handled", s.ID, walking, "Telephoned.")
			wantAbsent(t, s.run("overdue"), rig.PatientName)
			s.wantChange(s.hear(s.host.Read(rig.Corrections)), walking, toTheGate, toTheShop)
			wantEqual(t, "the receipt", s.become(walking, wire.StatusDelivered).Receipts[0].State, wire.Played)
			wantInOrder(t, s.run("receipts", s.ID), rigtest.DeviceLabel)

			s.run("confirm", s.ID, walking, "--stale-after", "2099-01-01")
			s.nothingOwed()
			s.run("withdraw", s.ID, walking)
			wantRetraction(t, s.hear(s.call("whats_changed", nil)), s.URI(walking), quoted(toTheShop), "withdrawn")
			s.become(walking, wire.StatusDelivered)
			wantInOrder(t, s.run("history", s.ID, walking), toTheShop, toTheGate)
			s.run("verify", s.ID)
			s.run("revoke", rigtest.DeviceLabel)
			rigtest.Until(t, "the device to learn of it", func() bool { return strings.Contains(s.host.Ask(walking).Text, "revoked") })
		})
	}
}

func TestCompatAReleasedPluginAndTodaysShareAHome(t *testing.T) {
	t.Parallel()
	for name, plugins := range map[string][2]*rig.Binary{
		"made by the release": {rig.ReleasedPlugin, nil},
		"made today":          {nil, rig.ReleasedPlugin},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newCompatScene(t, compatBuild{plugin: plugins[0]}, rig.RelayConfig{})
			s.tell(walking, toTheGate)
			// The words come back, so that what either remembers of an earlier turn would mislead it.
			words := []string{toTheGate, toTheShop, toThePark, toTheGate, toTheShop, toTheGate, toThePark}
			for turn := 1; turn < len(words); turn++ {
				s.swap(plugins[turn%2])
				s.nothingOwed()
				s.Publish(walking, words[turn])
				if turn > 4 { // the one that receives a change leaves its correction to the other
					s.become(walking, wire.StatusOwed)
					s.swap(plugins[(turn+1)%2])
				}
				retraction := s.wantChange(s.call("whats_changed", nil), walking, words[turn-1], words[turn])
				wantEqual(t, "the wordings quoted", strings.Count(retraction, "“"), 2)
				s.become(walking, wire.StatusDelivered)
			}
			s.nothingOwed()
			wantAbsent(t, s.host.Log.String(), "damaged", "deleted")
		})
	}
}
