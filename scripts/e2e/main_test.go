package e2e

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// common is one embedded relay for the tests that never stop it. The first to need it starts it.
var common struct {
	once   sync.Once
	relay  *rig.Relay
	clinic *rig.Clinic
	err    error
}

func TestMain(m *testing.M) {
	// These tests mostly wait, so more can run than there are cores. -parallel still overrides this.
	_ = flag.Set("test.parallel", "8")
	code := m.Run()
	if common.relay != nil {
		common.relay.Close()
		if err := os.RemoveAll(common.relay.Dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	os.Exit(code)
}

func commonRelay(t testing.TB) (*rig.Relay, *rig.Clinic) {
	t.Helper()
	common.once.Do(func() {
		config := rig.RelayConfig{Flags: []string{"--write-rate", "10000", "--write-burst", "10000"}}
		if config.Dir, common.err = os.MkdirTemp("", "unsay-e2e-"); common.err != nil {
			return
		}
		if common.relay, common.err = rig.StartRelay(config); common.err != nil {
			_ = os.RemoveAll(config.Dir)
			return
		}
		common.clinic, common.err = common.relay.Clinic()
	})
	rigtest.Check(t, common.err)
	return common.relay, common.clinic
}

// commonPatient adds a patient of the test's own to the common relay.
func commonPatient(t testing.TB) *rigtest.Patient {
	t.Helper()
	_, clinic := commonRelay(t)
	return rigtest.NewPatient(t, clinic)
}
