package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func journalOf(relay *rig.Relay) string { return filepath.Join(relay.Dir, "journal") }

// ownPatient is a patient on a relay that the test may stop.
func ownPatient(t *testing.T, config rig.RelayConfig) (*rig.Relay, *rigtest.Patient) {
	t.Helper()
	relay := rigtest.Relay(t, config)
	return relay, rigtest.NewPatient(t, rigtest.Clinic(t, relay))
}

func wantStored(t *testing.T, p *rigtest.Patient, writes ...rig.Written) {
	t.Helper()
	for _, w := range writes {
		stored := rigtest.Must(p.Author.Revision(t.Context(), p.ID, w.Claims.Topic, w.Version))(t)
		if stored.Hash != w.Hash || stored.Text != w.Claims.Text {
			t.Errorf("acknowledged %+v, and holds %+v", w.Published, stored)
		}
	}
	if result := rigtest.Must(p.Author.Verify(t.Context(), p.ID))(t); !result.OK {
		t.Errorf("the chains do not verify: %+v", result)
	}
}

func TestAcknowledgedIsStoredThroughKillsMidWrite(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, server *rig.Redis) {
		const authors = 4
		config.Flags = []string{"--write-rate", "10000", "--write-burst", "10000"}
		relay, p := ownPatient(t, config)
		var mu sync.Mutex
		var acknowledged, unknown []rig.Written
		for round := range 3 {
			var count atomic.Int64
			var writers sync.WaitGroup
			for i := range authors {
				writers.Go(func() {
					for err := error(nil); err == nil; {
						var w rig.Written
						w, err = p.Author.Publish(p.ID, fmt.Sprint("topic_", i), fmt.Sprintf("Walk for %d minutes.", count.Add(1)))
						mu.Lock()
						if err == nil {
							acknowledged = append(acknowledged, w)
						} else {
							unknown = append(unknown, w)
						}
						mu.Unlock()
					}
				})
			}
			err := rig.Until("some writes", func() bool { return count.Load() > int64(20+7*round) })
			relay.Kill()
			writers.Wait()
			rigtest.Check(t, err)
			if server != nil {
				rigtest.Check(t, server.Restart())
			}
			rigtest.Check(t, relay.Start())

			// A write whose answer never came is sent again, and stored once.
			for _, w := range unknown {
				acknowledged = append(acknowledged, rigtest.Must(p.Author.Post(w))(t))
			}
			unknown = nil
		}
		wantStored(t, p, acknowledged...)
		wantEqual(t, "the number of revisions", rigtest.Must(p.Author.Verify(t.Context(), p.ID))(t).Revisions, len(acknowledged))
	})
}

func TestAcknowledgedIsStoredDespiteATornTail(t *testing.T) {
	t.Parallel()
	relay, p := ownPatient(t, rig.RelayConfig{})
	writes := []rig.Written{p.Publish(walking, toTheGate)}
	for _, torn := range []int{1, 6, 60} {
		// The tail is the first bytes of a real record.
		start := len(rigtest.Must(os.ReadFile(journalOf(relay)))(t))
		writes = append(writes, p.Publish(walking, fmt.Sprintf("Walk for %d minutes.", torn)))
		relay.Kill()
		journal := rigtest.Must(os.ReadFile(journalOf(relay)))(t)
		rigtest.Check(t, os.WriteFile(journalOf(relay), append(journal, journal[start:start+torn]...), 0o600))
		rigtest.Check(t, relay.Start())
		wantStored(t, p, writes...)
	}
}

func TestAcknowledgedIsStoredSoCorruptionIsRefused(t *testing.T) {
	t.Parallel()
	relay, p := ownPatient(t, rig.RelayConfig{})
	writes := []rig.Written{p.Publish(walking, toTheGate), p.Publish(walking, toTheShop), p.Publish(walking, toThePark)}
	relay.Kill()
	good := rigtest.Must(os.ReadFile(journalOf(relay)))(t)

	// The last is inside the final record, which is whole and was acknowledged.
	for _, at := range []int{0, len(good) / 3, len(good) / 2, len(good) - 40} {
		bad := bytes.Clone(good)
		bad[at] ^= 1
		rigtest.Check(t, os.WriteFile(journalOf(relay), bad, 0o600))
		err := relay.Start()
		if err == nil {
			t.Fatalf("the relay started with byte %d of %d altered", at, len(good))
		}
		wantInOrder(t, err.Error(), "journal")
		if !bytes.Equal(rigtest.Must(os.ReadFile(journalOf(relay)))(t), bad) {
			t.Errorf("refusing byte %d changed the journal", at)
		}
	}
	rigtest.Check(t, os.WriteFile(journalOf(relay), good, 0o600))
	rigtest.Check(t, relay.Start())
	wantStored(t, p, writes...)
}

func TestAcknowledgedIsStoredSoASecondProcessIsRefused(t *testing.T) {
	t.Parallel()
	relay, p := ownPatient(t, rig.RelayConfig{})
	first := p.Publish(walking, toTheGate)
	second, err := rig.StartRelay(relay.RelayConfig)
	if err == nil {
		second.Close()
		t.Fatal("a second relay started on the same journal")
	}
	wantInOrder(t, strings.ToLower(err.Error()), "another")
	later := p.Publish(walking, toTheShop)
	rigtest.Check(t, relay.Restart())
	wantStored(t, p, first, later)
}

func TestAcknowledgedIsStoredSoAWrongOrMissingKeyIsRefused(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, _ *rig.Redis) {
		relay, p := ownPatient(t, config)
		written := p.Publish(walking, toTheGate)
		rigtest.Check(t, relay.Stop())
		other, _ := commonRelay(t)
		missing := filepath.Join(t.TempDir(), "relay.key")
		for _, relay.KeyFile = range []string{filepath.Join(other.Dir, "relay.key"), missing} {
			err := relay.Start()
			if err == nil {
				t.Fatalf("the relay started with the key file %s", relay.KeyFile)
			}
			wantInOrder(t, err.Error(), "key")
		}
		if _, err := os.Stat(missing); err == nil {
			t.Error("a key was made for a store that is not empty")
		}
		relay.KeyFile = ""
		rigtest.Check(t, relay.Start())
		wantStored(t, p, written)
	})
}
