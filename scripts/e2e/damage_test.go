package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// rewriteState edits the device's replica and ledger while the plugin is off, and starts it again.
func (s *scene) rewriteState(edit func(state []byte) []byte) {
	s.t.Helper()
	rigtest.Check(s.t, s.host.Hangup())
	path := filepath.Join(s.home, "state.log")
	rigtest.Check(s.t, os.WriteFile(path, edit(rigtest.Must(os.ReadFile(path))(s.t)), 0o600))
	s.host.Restart()
}

func TestNeverMissedAfterAPowerCutTearsTheDevicesFile(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.Publish(walking, toTheShop)
	s.rewriteState(func(state []byte) []byte { return append(state, make([]byte, 100)...) })
	s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)
	s.nothingOwed()
}

// The ledger may no longer know what was told. It must then say so, not keep quiet.
func TestNeverMissedSilentlyWhenTheDevicesFileIsDamaged(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte) []byte{
		"words altered": func(state []byte) []byte { return bytes.ReplaceAll(state, []byte("gate"), []byte("moon")) },
		"first half zeroed": func(state []byte) []byte {
			clear(state[:len(state)/2])
			return state
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, rig.Legacy)
			s.tell(walking, toTheGate)
			s.tell(woundCare, keepItDry)
			s.link.Refuse()
			s.Publish(walking, toTheShop)
			s.rewriteState(damage)
			s.link.Heal()

			if len(s.host.Sync()) == 0 {
				t.Error("the listener was neither corrected nor warned")
			}
			wantWords(t, s.ask(walking), toTheShop)
			wantAbsent(t, everythingSent(s.host.Plugin), "moon")
		})
	}
}
