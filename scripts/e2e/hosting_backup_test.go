package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func hostingRefused(t *testing.T, config rig.RelayConfig, mentions string, args ...string) {
	t.Helper()
	out, _ := config.Run(args...)
	if out.Code < 1 || !strings.Contains(out.Stderr, mentions) {
		t.Fatalf("%v exited with %d and %q, want a refusal that mentions %q", args, out.Code, out.Stderr, mentions)
	}
}

func hostingCopy(t *testing.T, from, to string) {
	t.Helper()
	rigtest.Check(t, os.WriteFile(to+".new", rigtest.Must(os.ReadFile(from))(t), 0o600))
	rigtest.Check(t, os.Rename(to+".new", to))
}

func TestABackupMovesADeploymentToRedisWithItsDevices(t *testing.T) {
	t.Parallel()
	server := rigtest.Redis(t, rig.RedisConfig{})
	s := ownScene(t, rig.Legacy, rig.RelayConfig{})
	s.tell(weight, noWeight)
	former := rigtest.Must(s.Clinic.NewAuthor("A former nurse", s.ID))(t)
	rigtest.Check(t, s.Clinic.Revoke(former.ID))

	file, keyFile := filepath.Join(t.TempDir(), "backup"), filepath.Join(s.relay.Dir, "relay.key")
	rigtest.Must(s.relay.Run("backup", file))(t) // beside the running relay
	wantPrefix(t, rigtest.Must(s.relay.Run("backup", "-"))(t).Stdout, "unsay-backup 1\n")
	var keys struct {
		NameSecret []byte
		Keys       []struct{ Key []byte }
	}
	rigtest.Check(t, json.Unmarshal(rigtest.Must(os.ReadFile(keyFile))(t), &keys))
	wantHidden(t, everythingIn(t, filepath.Dir(file)), noWeight, weight, s.ID, rig.PatientName, s.Author.Token, string(keys.NameSecret), string(keys.Keys[0].Key))

	hostingRefused(t, s.relay.RelayConfig, "not a backup", "backup", keyFile)
	hostingRefused(t, s.relay.RelayConfig, "stop that one", "restore", "--replace", file)
	hostingRefused(t, rig.RelayConfig{Dir: t.TempDir()}, "no store", "backup", file)
	hostingRefused(t, rig.RelayConfig{Dir: t.TempDir(), Redis: server.URL}, "--key-file", "restore", file)
	wantEqual(t, "keys after a refused restore", server.Do("DBSIZE").Val(), any(int64(0)))

	s.relay.Kill()
	s.relay.Redis = server.URL
	listed := rigtest.Must(s.relay.Run("restore", file))(t).Stdout
	wantInOrder(t, listed, rigtest.AuthorLabel, s.ID, "Revoke again")
	wantInOrder(t, listed, rigtest.DeviceLabel)
	wantAbsent(t, listed, former.ID)
	hostingRefused(t, s.relay.RelayConfig, "--replace", "restore", file)
	rigtest.Check(t, s.relay.Start())
	s.Publish(weight, fullWeight)
	s.wantChange(s.ask(weight), weight, noWeight, fullWeight)
}

func TestARelayThatIsRunningSitsOutARestore(t *testing.T) {
	t.Parallel()
	server := rigtest.Redis(t, rig.RedisConfig{})
	s := ownScene(t, rig.Legacy, rig.RelayConfig{Redis: server.URL})
	s.tell(weight, noWeight)
	file := filepath.Join(t.TempDir(), "backup")
	rigtest.Must(s.relay.Run("backup", file))(t)

	rigtest.Check(t, server.Do("FLUSHALL").Err())
	rigtest.Until(t, "the relay to notice", func() bool { return strings.Contains(s.relay.Log.String(), "restore a backup") })
	wantInOrder(t, s.host.Ask(weight).Text, "[UNCONFIRMED", noWeight)
	hostingRefused(t, s.relay.RelayConfig, "has no members", "backup", file) // as the nightly job would
	rigtest.Must(s.relay.Run("restore", file))(t)
	rigtest.Until(t, "the relay to serve again", func() bool {
		status, _ := hostingGet(s.relay.URL + "/readyz")
		return status == http.StatusOK
	})
	wantInOrder(t, s.relay.Log.String(), "not serving")
	s.Publish(weight, fullWeight)
	s.wantChange(s.ask(weight), weight, noWeight, fullWeight)
}

func TestRotationWaitsForEveryNodeAndKeepsOldBackups(t *testing.T) {
	t.Parallel()
	server := rigtest.Redis(t, rig.RedisConfig{})
	s := ownScene(t, rig.Legacy, rig.RelayConfig{Redis: server.URL})
	s.tell(weight, noWeight)
	dir := t.TempDir()
	keyFile, leaked, theirs, file := filepath.Join(s.relay.Dir, "relay.key"), filepath.Join(dir, "leaked"), filepath.Join(dir, "theirs"), filepath.Join(dir, "backup")
	hostingCopy(t, keyFile, leaked)
	hostingCopy(t, keyFile, theirs)
	other := rigtest.Relay(t, rig.RelayConfig{Redis: server.URL, KeyFile: theirs})
	rigtest.Must(s.relay.Run("backup", file))(t)

	hostingRefused(t, s.relay.RelayConfig, "to every node", "rotate-key")
	rigtest.Must(s.Author.Via(other.URL).Publish(s.ID, walking, toTheGate))(t)
	hostingCopy(t, keyFile, theirs)
	var result struct{ Key string }
	rigtest.Check(t, json.Unmarshal([]byte(rigtest.Must(s.relay.Run("rotate-key", "--json"))(t).Stdout), &result))

	rigtest.Must(s.Author.Via(other.URL).Publish(s.ID, weight, fullWeight))(t)
	s.wantChange(s.ask(weight), weight, noWeight, fullWeight)
	wantEqual(t, "verified", rigtest.Must(s.Author.Verify(t.Context(), s.ID))(t).OK, true)
	after := rigtest.Must(s.relay.Run("backup", "-"))(t).Stdout
	wantEqual(t, "values under the new key", strings.Count(after, `"s1.`+result.Key), strings.Count(after, `"s1.`))

	stale := rig.RelayConfig{Dir: t.TempDir(), Redis: server.URL, KeyFile: leaked}
	hostingRefused(t, stale, result.Key, "serve", "--listen", "127.0.0.1:0")
	invite := strings.TrimSpace(rigtest.Must(stale.Run("invite", "--url", other.URL))(t).Stdout)
	wantEqual(t, "an invite made with the old key", wantProblem(t, errorOf(rig.OpenClinic(invite, nil)), http.StatusForbidden).Code, wire.Code("invalid_invite"))
	rigtest.Clinic(t, other)

	// The old backup, restored and rotated again on the embedded store.
	home := rig.RelayConfig{Dir: t.TempDir(), KeyFile: keyFile}
	rigtest.Must(home.Run("restore", file))(t)
	wantPrefix(t, rigtest.Must(home.Run("rotate-key"))(t).Stdout, "Resealed")
	wantAbsent(t, everythingIn(t, home.Dir), "s1."+result.Key)
	plan := rigtest.Must(s.Author.Via(rigtest.Relay(t, home).URL).Plan(t.Context(), s.ID))(t)
	wantEqual(t, "the restored words", plan.Topics[0].Text, noWeight)
}
