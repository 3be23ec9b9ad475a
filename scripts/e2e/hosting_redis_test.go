package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// onRedis is a scene whose listener has been told one thing, on a Redis that the test may spoil.
func onRedis(t *testing.T, login ...any) (*scene, *rig.Redis) {
	t.Parallel()
	server := rigtest.Redis(t, rig.RedisConfig{})
	url := server.URL
	if login != nil {
		rigtest.Check(t, server.Do(append([]any{"ACL", "SETUSER", "relay", "on", ">secret", "~unsay:*", "+@all", "-@dangerous"}, login...)...).Err())
		url = "redis://relay:secret@" + server.Addr
	}
	s := ownScene(t, rig.Legacy, rig.RelayConfig{Redis: url, Flags: []string{"--metrics-listen", "127.0.0.1:0"}})
	s.tell(weight, noWeight)
	return s, server
}

func (s *scene) monitors(ready int, metric string) {
	s.t.Helper()
	urls := regexp.MustCompile(`http://\S+?/metrics`).FindAllString(s.relay.Log.String(), -1)
	rigtest.Until(s.t, "monitoring to show "+metric, func() bool {
		status, _ := hostingGet(s.relay.URL + "/readyz")
		_, page := hostingGet(urls[len(urls)-1])
		return status == ready && strings.Contains(page, "\n"+metric+"\n")
	})
}

func TestHonestFreshnessWhenTheMasterBecomesAReplica(t *testing.T) {
	s, server := onRedis(t)
	nobody := rigtest.Must(rig.ReservePort())(t)
	t.Cleanup(nobody.Release)
	host, port, _ := strings.Cut(nobody.Addr, ":")
	rigtest.Check(t, server.Do("REPLICAOF", host, port).Err())
	s.monitors(http.StatusServiceUnavailable, "unsay_store_up 0")
	wantUnconfirmed(t, s.host.Ask(weight))

	rigtest.Check(t, server.Do("REPLICAOF", "NO", "ONE").Err())
	s.monitors(http.StatusOK, "unsay_store_writable 1")
	wantWords(t, s.ask(weight), noWeight)
}

func TestARedisThatCannotSaveIsStillReadAndBackedUp(t *testing.T) {
	s, server := onRedis(t)
	dir := rigtest.Must(server.Do("CONFIG", "GET", "dir").StringSlice())(t)[1]
	_ = os.Remove(filepath.Join(dir, "dump.rdb"))
	rigtest.Check(t, os.Mkdir(filepath.Join(dir, "dump.rdb"), 0o700)) // so that no snapshot can take its place
	rigtest.Check(t, server.Do("CONFIG", "SET", "save", "3600 1").Err())
	rigtest.Check(t, server.Do("BGSAVE", "SCHEDULE").Err())
	s.monitors(http.StatusOK, "unsay_store_writable 0")

	rigtest.Must(s.relay.Run("backup", filepath.Join(t.TempDir(), "backup")))(t)
	rigtest.Check(t, s.relay.Restart())
	wantWords(t, s.ask(weight), noWeight)
	wantProblem(t, errorOf(s.Author.Publish(s.ID, weight, fullWeight)), http.StatusServiceUnavailable)
}

func TestALoginWithNoChannelsIsRefusedAndNeverGivesAFalseAnswer(t *testing.T) {
	for name, rule := range map[string]string{"no channels": "resetchannels", "no PUBLISH": "-publish"} {
		t.Run(name, func(t *testing.T) {
			s, server := onRedis(t, "&unsay:*")
			rigtest.Check(t, server.Do("ACL", "SETUSER", "relay", rule).Err())
			s.Publish(weight, fullWeight)
			s.wantChange(s.ask(weight), weight, noWeight, fullWeight)
			if s.relay.Restart() == nil {
				t.Fatal("the relay started")
			}
			wantInOrder(t, s.relay.Log.String(), "&unsay:* +publish")
		})
	}
}

func TestAFullRedisIsShownAndStillRevokesAndErases(t *testing.T) {
	s, server := onRedis(t)
	rigtest.Check(t, server.Do("CONFIG", "SET", "maxmemory", 1).Err())
	s.monitors(http.StatusOK, "unsay_store_writable 0")
	rigtest.Check(t, s.Clinic.Revoke(rigtest.Must(s.Clinic.FindDevice(rigtest.DeviceLabel, s.ID))(t)))
	rigtest.Until(t, "the device to know", func() bool { return strings.Contains(s.host.Ask(weight).Text, "revoked") })
	rigtest.Check(t, s.Clinic.Admin.ErasePatient(t.Context(), s.ID))
	wantProblem(t, errorOf(s.Clinic.Admin.Plan(t.Context(), s.ID)), http.StatusNotFound)
}

func TestARedisThatIsEmptiedIsNotReady(t *testing.T) {
	s, server := onRedis(t)
	rigtest.Check(t, server.Do("FLUSHALL").Err())
	s.monitors(http.StatusServiceUnavailable, "unsay_store_up 0")
	wantUnconfirmed(t, s.host.Ask(weight))

	// A restart begins afresh, and must not look like all being well.
	rigtest.Check(t, s.relay.Restart())
	wantEqual(t, "starts that warned of an empty store", strings.Count(s.relay.Log.String(), "the store has no members"), 1)
	s.monitors(http.StatusOK, "unsay_worklist_incomplete 1")
	wantInOrder(t, errorOf(s.Clinic.Admin.Me(t.Context())).Error(), "lost or restored")
}

func TestAWorklistThatARestoreLeftInDoubtSaysSoToScripts(t *testing.T) {
	s, _ := onRedis(t)
	ctl := s.ctlAuthor()
	file := filepath.Join(t.TempDir(), "backup")
	s.host.Kill()
	rigtest.Must(s.relay.Run("backup", file))(t)
	rigtest.Must(s.relay.Run("restore", "--replace", file))(t)
	rigtest.Until(t, "the list to be read", func() bool {
		out, _ := ctl.Run("worklist", "--json")
		return out.Code == 0 && strings.Contains(out.Stderr, "may lack patients")
	})
	s.monitors(http.StatusOK, "unsay_worklist_incomplete 1")
}
