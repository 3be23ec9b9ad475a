// Package rigtest wraps the rig for tests: an error fails the test, everything is
// cleaned up, and a failed test shows the logs.
//
//	ada := rigtest.NewPatient(t, rigtest.Clinic(t, rigtest.Relay(t, rig.RelayConfig{})))
//	ada.Publish("walking", "Walk to the gate.")
//	host := rigtest.StartHost(t, rig.HostConfig{Home: ada.Enrol(nil)})
//	reply := host.Ask("walking")
//
// Where a refusal is expected, call the embedded rig value.
package rigtest

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/scripts/internal/rig"
)

// Check fails the test at once on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must is Check for a call with a result: Must(os.ReadFile(name))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Until polls done until it is true.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	Check(t, rig.Until(what, done))
}

// Missing skips a test that lacks a program, or fails it when CI is set.
func Missing(t testing.TB, err error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(err)
	}
	t.Skip(err)
}

// NeedRelease builds the released binaries. Without git or its history the test is Missing them.
func NeedRelease(t testing.TB) {
	t.Helper()
	_, err := rig.ReleasedPlugin.Path()
	if errors.Is(err, rig.ErrNoRelease) {
		Missing(t, err)
	}
	Check(t, err)
}

// EachEra runs test in parallel for both eras of MCP, and makes t parallel too.
func EachEra(t *testing.T, test func(t *testing.T, era rig.Era)) {
	t.Parallel()
	for _, era := range rig.Eras {
		t.Run(string(era), func(t *testing.T) {
			t.Parallel()
			test(t, era)
		})
	}
}

func showIfFailed(t testing.TB, name string, log *rig.Log) {
	if lines := strings.Split(strings.TrimSpace(log.String()), "\n"); t.Failed() && lines[0] != "" {
		t.Logf("%s's log ends:\n%s", name, strings.Join(lines[max(0, len(lines)-10):], "\n"))
	}
}

// Relay starts a relay, in a temporary folder unless config names one.
func Relay(t testing.TB, config rig.RelayConfig) *rig.Relay {
	t.Helper()
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	relay := Must(rig.StartRelay(config))(t)
	t.Cleanup(func() {
		relay.Close()
		showIfFailed(t, "the relay", &relay.Log)
	})
	return relay
}

// Redis starts a redis-server, in a temporary folder unless config names one.
func Redis(t testing.TB, config rig.RedisConfig) *rig.Redis {
	t.Helper()
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	redis, err := rig.StartRedis(config)
	redistest.Check(t, err)
	t.Cleanup(redis.Close)
	return redis
}

// Proxy starts a proxy to target, a host:port.
func Proxy(t testing.TB, target string) *rig.Proxy {
	t.Helper()
	proxy := Must(rig.StartProxy(target))(t)
	t.Cleanup(proxy.Close)
	return proxy
}

// Clinic enrols a new admin.
func Clinic(t testing.TB, relay *rig.Relay) *rig.Clinic {
	t.Helper()
	return Must(relay.Clinic())(t)
}
