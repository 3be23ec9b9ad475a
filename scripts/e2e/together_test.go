package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// togetherDrafts gives the topics step_0, step_1 and so on the same words, so their versions keep in step.
func togetherDrafts(p *rigtest.Patient, count int, text string) (drafts []record.Claims) {
	for i := range count {
		drafts = append(drafts, p.Author.Draft(p.ID, fmt.Sprint("step_", i), text))
	}
	return drafts
}

func (s *scene) publishTogether(count int, text string) {
	s.t.Helper()
	rigtest.Must(s.Author.PublishTogether(togetherDrafts(s.Patient, count, text)...))(s.t)
}

// heldTogether returns the one version at which the device lists all of those topics.
func (s *scene) heldTogether(count int) int {
	s.t.Helper()
	versions := map[float64]int{}
	listings, _ := s.host.Call("list_topics", nil).Structured["topics"].([]any)
	for _, listing := range listings {
		version, _ := listing.(map[string]any)["version"].(float64)
		versions[version]++
	}
	for version, topics := range versions {
		if topics == count {
			return int(version)
		}
	}
	s.t.Fatalf("the device holds part of a set: topics by version are %v", versions)
	return 0
}

func eachPlugin(t *testing.T, test func(t *testing.T, plugin *rig.Binary)) {
	t.Parallel()
	for name, plugin := range map[string]*rig.Binary{"today's plugin": rig.PluginBinary, "released plugin": rig.ReleasedPlugin} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rigtest.NeedRelease(t)
			test(t, plugin)
		})
	}
}

// joinedBy starts a device of this build on one node.
func joinedBy(t *testing.T, plugin *rig.Binary, p *rigtest.Patient, node *rig.Relay) *scene {
	t.Helper()
	s := &scene{Patient: p, t: t, relay: node, link: rigtest.Proxy(t, node.Addr), home: t.TempDir()}
	rigtest.Check(t, plugin.Join(s.home, p.Invite(s.link)))
	return s.start(rig.HostConfig{Binary: plugin})
}

func TestTogetherOrNotAtAllWhenTheLinkBreaksBetweenPages(t *testing.T) {
	eachPlugin(t, func(t *testing.T, plugin *rig.Binary) {
		const count, twoPages = wire.MaxSetRevisions, 600 << 10
		relay, _ := commonRelay(t)
		s := joinedBy(t, plugin, commonPatient(t), relay)
		s.publishTogether(count, toTheGate)
		s.publishTogether(count, toTheShop)
		s.host.Sync()
		wantWords(t, s.ask("step_0"), toTheShop)

		// The next set crosses a bucket of the log, and its envelopes would not fit in one frame.
		long := strings.Repeat("𠜎", 3840)
		var passed atomic.Int64
		s.link.Watch(func() func([]byte) {
			return func(data []byte) {
				if before := passed.Add(int64(len(data))) - int64(len(data)); before <= twoPages && passed.Load() > twoPages {
					s.link.Refuse()
				}
			}
		})
		s.link.Cut()
		s.host.Sync()
		s.publishTogether(count, long)
		rigtest.Until(t, "two pages to pass", func() bool { return passed.Load() > twoPages })
		wantEqual(t, "the version while the rest is missing", s.heldTogether(count), 2)
		s.host.Restart()
		wantEqual(t, "the version after a crash", s.heldTogether(count), 2)

		s.link.Heal()
		s.wantChange(s.ask("step_0"), "step_0", toTheShop, long)
		wantEqual(t, "the version at last", s.heldTogether(count), 3)
	})
}

func TestTogetherOrNotAtAllWhileSetsArePushed(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		node, plugin *rig.Binary
		deaf         bool
	}{
		"today's builds":  {plugin: rig.PluginBinary},
		"released plugin": {plugin: rig.ReleasedPlugin},
		"released node":   {plugin: rig.PluginBinary, node: rig.ReleasedRelay},
		"no pub/sub":      {plugin: rig.PluginBinary, deaf: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rigtest.NeedRelease(t)
			const count, sets = 12, 12
			server := rigtest.Redis(t, rig.RedisConfig{})
			config := rig.RelayConfig{Redis: server.URL, KeyFile: filepath.Join(t.TempDir(), "relay.key")}
			ada := rigtest.NewPatient(t, rigtest.Clinic(t, rigtest.Relay(t, config)))
			config.Binary = tt.node
			s := joinedBy(t, tt.plugin, ada, rigtest.Relay(t, config))
			s.publishTogether(count, toTheGate)
			s.host.Sync()
			if tt.deaf {
				defer refuseSubscriptions(t, server, 2)()
			}
			// A device with no plugin sees each frame, so it cannot miss a moment between two.
			bare := rigtest.Must(ada.Clinic.NewDevice("Tablet", ada.ID, false))(t).Client
			bare.URL = s.relay.URL
			stream := rigtest.Must(bare.Stream(t.Context(), ""))(t)
			defer stream.Close()

			var author sync.WaitGroup
			defer author.Wait()
			author.Go(func() {
				for i := range sets - 1 {
					note := ada.Author.Draft(ada.ID, "note", "Anxious.", rig.Internal)
					if _, err := ada.Author.PublishTogether(append(togetherDrafts(ada, count, fmt.Sprintf("Take %d steps.", i+2)), note)...); err != nil {
						t.Error(err)
						_ = stream.Close()
					}
				}
			})
			rigtest.Until(t, "the last set", func() bool { return s.heldTogether(count) == sets })
			for received := 0; received < count*sets; {
				frame := rigtest.Must(stream.Read())(t)
				if received += len(frame.Revisions); !frame.More && received%count != 0 {
					t.Fatalf("a frame with no more to come ends after %d revisions", received)
				}
			}
		})
	}
}

func TestTogetherOrNotAtAllAcrossACrashAndARestore(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, server *rig.Redis) {
		const count = 20
		config.KeyFile, config.Flags = filepath.Join(t.TempDir(), "relay.key"), []string{"--write-rate", "10000"}
		s := ownScene(t, rig.Modern, config)
		s.publishTogether(count, toTheGate)
		stored := func() int {
			t.Helper()
			got := rigtest.Must(s.Author.Verify(t.Context(), s.ID))(t)
			if !got.OK || got.Revisions%count != 0 {
				t.Fatalf("the relay holds part of a set: %+v", got)
			}
			return got.Revisions / count
		}

		backup := filepath.Join(t.TempDir(), "backup")
		var author sync.WaitGroup
		var acknowledged atomic.Int64
		var unanswered []record.Claims
		author.Go(func() {
			for err := error(nil); err == nil; acknowledged.Add(1) {
				unanswered = togetherDrafts(s.Patient, count, fmt.Sprintf("Take %d steps.", acknowledged.Load()+2))
				_, err = s.Author.PublishTogether(unanswered...)
			}
		})
		rigtest.Until(t, "some sets", func() bool { return acknowledged.Load() > 0 })
		_, err := s.relay.Run("backup", backup)
		s.relay.Kill()
		author.Wait()
		rigtest.Check(t, err)
		rigtest.Check(t, s.relay.Start())
		stored()
		rigtest.Must(s.Author.PublishTogether(unanswered...))(t)
		wantEqual(t, "the sets stored", stored(), int(acknowledged.Load())+1)
		s.host.Sync()
		wantEqual(t, "the device's version", s.heldTogether(count), stored())

		rigtest.Check(t, s.host.Hangup())
		s.relay.Kill()
		if s.relay.Dir = t.TempDir(); server != nil {
			rigtest.Check(t, server.Do("FLUSHALL").Err())
		}
		rigtest.Must(s.relay.Run("restore", backup))(t)
		rigtest.Check(t, s.relay.Start())
		fresh := s.start(rig.HostConfig{Home: s.Enrol(nil)})
		fresh.host.Sync()
		wantEqual(t, "the version after the restore", fresh.heldTogether(count), stored())
	})
}
