package backend_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/internal/testbed"
	"github.com/unsay/unsay/relay/internal/store/backend"
)

// wantNothingAcknowledged writes with the replica cut off. The retries write
// nothing, and come on connections that never saw the first attempt.
func wantNothingAcknowledged(t *testing.T, url, key string, link *testbed.Proxy) {
	t.Helper()
	first, other := open(t, url, 1), open(t, url, 1)
	mustWrite(t, first, key, "replicated")
	mustWrite(t, other, key, "replicated")
	link.BlackHole()
	wantUnknown(t, write(t, first, key, "alone"))
	var retries sync.WaitGroup
	for _, b := range []*backend.Redis{first, other, other, other, other, open(t, url, 1)} {
		retries.Go(func() { wantUnknown(t, write(t, b, key, "alone")) })
	}
	retries.Wait()
}

func TestFailoverLosesNothingThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	master := redistest.StartServer(t)
	replica, link := redistest.StartReplica(t, master)
	crowd(t, open(t, master.URL(), 1))
	_, err := backend.Open(t.Context(), backend.Config{URL: replica.URL()})
	wantRefused(t, err, "replica")

	wantNothingAcknowledged(t, master.URL(), "k", link)
	master.Kill()
	replica.Do("REPLICAOF", "NO", "ONE")
	promoted := open(t, replica.URL(), 0)
	wantValue(t, promoted, "k", "replicated")
	wantValue(t, promoted, "unsay:{199}:k", "unsay:{199}:k")
}

func TestFailoverBySentinelIsFollowed(t *testing.T) {
	t.Parallel()
	master := redistest.StartServer(t)
	replica := redistest.StartServer(t, "--replicaof", "127.0.0.1", strconv.Itoa(master.Port))
	master.AwaitReplica("probe")
	master.Do("CONFIG", "SET", "requirepass", "data")
	replica.Do("CONFIG", "SET", "requirepass", "data", "masterauth", "data")
	sentinel := redistest.StartServer(t, "--sentinel")
	sentinel.Do("SENTINEL", "MONITOR", "main", "127.0.0.1", master.Port, 1)
	sentinel.Do("SENTINEL", "SET", "main", "auth-pass", "data", "down-after-milliseconds", 1000, "failover-timeout", 5000)
	redistest.Eventually(t, "the sentinel to find the replica", func() bool {
		replicas := sentinel.Do("SENTINEL", "REPLICAS", "main").([]any)
		return len(replicas) == 1 && strings.Contains(strings.Join(texts(replicas[0]), " "), "master-link-status ok")
	})
	_, err := backend.Open(t.Context(), backend.Config{URL: sentinel.URL()})
	wantRefused(t, err, "redis+sentinel://")
	sentinel.Do("ACL", "SETUSER", "default", "resetpass", ">watch")

	url := "redis+sentinel://:data@" + sentinel.Addr + "/?master_name=main&sentinel_password=watch"
	b := open(t, url, 0)
	mustWrite(t, b, "other", "warm")
	mustWrite(t, open(t, url, 1), "k", "acknowledged")
	master.Kill()
	redistest.Eventually(t, "a write on the new master", func() bool { return write(t, b, "other", "later") == nil })
	wantValue(t, b, "k", "acknowledged")
}

func texts(reply any) (out []string) {
	for _, item := range reply.([]any) {
		text, _ := item.(string)
		out = append(out, text)
	}
	return out
}

func TestFailoverInAClusterWaitsOnTheShardThatWrote(t *testing.T) {
	t.Parallel()
	url, masters := redistest.StartCluster(t)
	const key = "unsay:{b}:k" // slot 3300, on the first master
	replica := redistest.StartServer(t, "--cluster-enabled", "yes")
	replica.Do("CLUSTER", "MEET", "127.0.0.1", masters[0].Port)
	redistest.Eventually(t, "the replica to join", func() bool {
		return replica.Client.ClusterReplicate(t.Context(), masters[0].Do("CLUSTER", "MYID").(string)).Err() == nil
	})
	masters[0].AwaitReplica("{b}probe")
	b := open(t, url, 1)
	mustWrite(t, b, key, "replicated")
	wantUnknown(t, write(t, b, "unsay:{a}:k", "on a shard with no replica"))

	// A cluster's replica finds its master by gossip, so a password cuts it off.
	replica.Do("CONFIG", "SET", "masterauth", "wrong")
	masters[0].Do("CLIENT", "KILL", "TYPE", "replica")
	wantUnknown(t, write(t, b, key, "alone"))
	wantUnknown(t, write(t, open(t, url, 1), key, "alone"))

	b = open(t, url, 0)
	masters[0].Kill()
	replica.Do("CLUSTER", "FAILOVER", "TAKEOVER")
	redistest.Eventually(t, "a write on the new master", func() bool { return write(t, b, "unsay:{b}:other", "later") == nil })
	wantValue(t, b, key, "replicated")
}

func TestAClusterIsFollowedWhileASlotMoves(t *testing.T) {
	t.Parallel()
	url, masters := redistest.StartCluster(t)
	_, err := backend.Open(t.Context(), backend.Config{URL: masters[0].URL()})
	wantRefused(t, err, "redis+cluster://")
	b := open(t, url, 0)
	crowd(t, b)

	const key, slot = "unsay:{b}:k", 3300
	from, to := masters[0], masters[1]
	mustWrite(t, b, key, "before")
	to.Do("CLUSTER", "SETSLOT", slot, "IMPORTING", from.Do("CLUSTER", "MYID"))
	from.Do("CLUSTER", "SETSLOT", slot, "MIGRATING", to.Do("CLUSTER", "MYID"))
	from.Do("MIGRATE", "127.0.0.1", to.Port, key, 0, 30000)
	wantValue(t, b, key, "before")
	mustWrite(t, b, key, "during")
	for _, master := range []*redistest.Server{to, from} {
		master.Do("CLUSTER", "SETSLOT", slot, "NODE", to.Do("CLUSTER", "MYID"))
	}
	wantValue(t, b, key, "during")
	mustWrite(t, b, key, "after")
	if got := to.Do("GET", key); got != "after" {
		t.Errorf("the slot's new owner holds %v", got)
	}
}
