package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func editDeviceFile(t *testing.T, home, name string, change func([]byte) []byte) {
	t.Helper()
	path := filepath.Join(home, name)
	rigtest.Check(t, os.WriteFile(path, change(rigtest.Must(os.ReadFile(path))(t)), 0o600))
}

// The fixture is a home as format 1 left it. Never regenerate it: a new format gets a new one.
func TestAVersion1HomeOpensWhole(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	rigtest.Check(t, os.CopyFS(home, os.DirFS("testdata/device-v1")))
	relay, _ := commonRelay(t)
	link := rigtest.Proxy(t, relay.Addr)
	link.Refuse()
	editDeviceFile(t, home, "device.json", func(data []byte) []byte {
		return regexp.MustCompile(`http://[^"]+`).ReplaceAll(data, []byte(link.URL))
	})

	if carer := rigtest.StartHost(t, rig.HostConfig{Home: home, Flags: []string{"--listener", "carer"}}).Call("list_topics", nil).Corrections; len(carer) != 0 {
		t.Errorf("the carer was told only of the stairs, and got %v", carer)
	}
	host := rigtest.StartHost(t, rig.HostConfig{Home: home})
	want := map[string][]string{
		"care://ada/walking":        {"“Walk to the gate.”", "“Walk to the shop.”", "Your physio", "“Walk to the park.”"},
		"care://ada/shower":         {"“Keep the dressing dry.”", "withdrawn", "“Wash at the basin.”"},
		"care://ada/ice":            {"“Use ice twice a day.”", "ended on 25 December 2026"},
		"care://ada/weight_bearing": {"can no longer confirm"},
	}
	got := host.Call("list_topics", nil).Corrections
	if len(got) != len(want) {
		t.Fatalf("corrections: %v", got)
	}
	for _, c := range got {
		for _, words := range want[c.URI] {
			if !strings.Contains(c.Retraction, words) {
				t.Errorf("%s lacks %s: %s", c.URI, words, c.Retraction)
			}
		}
	}
	for uri, words := range map[string]string{
		"care://ada/stairs": "Use the rail.", "care://ada/weight_bearing": "Non-weight-bearing.",
		"care://ada/walking/v1": "Walk to the gate.", "care-internal://ada/notes": "Hard of hearing.",
	} {
		if text := host.Read(uri).Text; !strings.Contains(text, words) || strings.HasPrefix(text, "Wait") {
			t.Errorf("%s: %s", uri, text)
		}
	}
}

func TestNeverBackwardsWhenTheDevicesFileIsDamaged(t *testing.T) {
	t.Parallel()
	relay, _ := commonRelay(t)
	ada, link := commonPatient(t), rigtest.Proxy(t, relay.Addr)
	home := ada.Enrol(link)
	host := rigtest.StartHost(t, rig.HostConfig{Home: home})
	ada.Publish("walking", "Walk to the gate.")
	host.Sync()
	ada.Publish("walking", "Stay in bed.")
	host.Ask("walking")
	rigtest.Check(t, host.Close())

	// Only the line that brought the new revision is lost, which leaves the ledger ahead of the plan.
	editDeviceFile(t, home, "state.log", func(data []byte) []byte { return bytes.Replace(data, []byte(`{"history":`), []byte(`{"hist0ry":`), 1) })
	link.Refuse()
	host = rigtest.StartHost(t, rig.HostConfig{Home: home})
	first := host.Ask("walking")
	if first.Structured["error"] == nil || !strings.HasPrefix(first.Text, "Wait — my record of what I have told you was damaged") || strings.Contains(first.Text, "gate") {
		t.Errorf("offline: %s", first.Text)
	}
	link.Heal()
	if next := host.Ask("walking"); !strings.HasPrefix(next.Text, "Stay in bed.") {
		t.Errorf("once repaired: %s", next.Text)
	}
}

func TestAReceiptLeavesWithAHostThatHangsUpAtOnce(t *testing.T) {
	t.Parallel()
	ada := commonPatient(t)
	ada.Publish("walking", "Walk to the gate.")
	host := rigtest.StartHost(t, rig.HostConfig{Home: ada.Enrol(nil), Flags: []string{"--playback-reports"}})
	host.Report(host.Ask("walking").PlaybackID, "finished")
	rigtest.Check(t, host.Close())
	rigtest.Until(t, "the change to show as delivered", func() bool {
		return rigtest.Must(ada.Author.Receipts(t.Context(), ada.ID))(t)[0].Status == wire.StatusDelivered
	})
}
