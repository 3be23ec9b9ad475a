// Package redistest runs real Redis on loopback: one server, a replica, a Sentinel
// group or a Cluster. The Launch functions return errors, for programs. The Start
// functions are for tests, which they fail on an error and clean up after.
package redistest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/internal/testbed"
)

// Server is a Redis that ends with the test, and whose errors fail it.
type Server struct {
	*Redis
	// Client is connected with no password, and stays so if one is set later.
	Client *redis.Client
	t      testing.TB
}

// Check fails the test on an error. If there is just no Redis to run, it skips
// the test, unless CI is set or UNSAY_TEST_REDIS_SERVER names one.
func Check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNoRedis) && os.Getenv("CI") == "" && os.Getenv("UNSAY_TEST_REDIS_SERVER") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

func adopt(t testing.TB, r *Redis) *Server {
	s := &Server{r, redis.NewClient(&redis.Options{Addr: r.Addr, Protocol: 2}), t}
	t.Cleanup(func() { _ = s.Client.Close(); r.Close() })
	return s
}

// Start runs an empty Redis that keeps nothing on disk, and returns its URL.
func Start(t testing.TB) (url string) {
	t.Helper()
	return StartServer(t).URL()
}

// StartServer is Start with more arguments for the server, and control over it.
func StartServer(t testing.TB, args ...string) *Server {
	t.Helper()
	config := Config{Dir: t.TempDir(), Args: args}
	if !slices.Contains(args, "--sentinel") {
		config.Settings = "appendonly no\nappendfsync everysec\n" + replicating
	}
	r, err := Launch(config)
	Check(t, err)
	return adopt(t, r)
}

// StartReplica starts a replica that follows master through a link, and waits
// until it acknowledges writes.
func StartReplica(t testing.TB, master *Server) (*Server, *testbed.Proxy) {
	t.Helper()
	link := NewLink(t, master.Addr)
	replica := StartServer(t, replicaOf(link.Addr)...)
	master.AwaitReplica("probe")
	return replica, link
}

// StartCluster starts three masters, which own a third of the slots each, in order.
func StartCluster(t testing.TB) (url string, masters []*Server) {
	t.Helper()
	cluster, err := LaunchCluster(t.TempDir())
	Check(t, err)
	for _, master := range cluster.Masters {
		masters = append(masters, adopt(t, master))
	}
	return cluster.URL, masters
}

// URL returns the server's redis:// URL.
func (s *Server) URL() string { return s.Redis.URL }

// Restart kills the server and starts it on the same port and files.
func (s *Server) Restart() {
	s.t.Helper()
	Check(s.t, s.Redis.Restart())
}

// Do runs a command.
func (s *Server) Do(args ...any) any {
	s.t.Helper()
	reply, err := s.Client.Do(context.Background(), args...).Result()
	if err != nil {
		s.t.Fatalf("%v: %v", args, err)
	}
	return reply
}

// AwaitReplica waits until a replica acknowledges a write of key, which s must own.
func (s *Server) AwaitReplica(key string) {
	s.t.Helper()
	Eventually(s.t, "a replica", func() bool {
		ctx, pipe := context.Background(), s.Client.Pipeline()
		pipe.Incr(ctx, key)
		wait := pipe.Do(ctx, "WAIT", 1, 100)
		_, _ = pipe.Exec(ctx)
		return wait.Val() == int64(1)
	})
}

// NewLink forwards to target until the test ends.
func NewLink(t testing.TB, target string) *testbed.Proxy {
	t.Helper()
	link, err := testbed.StartProxy(target)
	Check(t, err)
	t.Cleanup(link.Close)
	return link
}

// FreePort reserves a loopback port until the test ends.
func FreePort(t testing.TB) string {
	t.Helper()
	port, err := testbed.ReservePort()
	Check(t, err)
	t.Cleanup(port.Release)
	return strconv.Itoa(port.Number)
}

// Eventually polls until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	Check(t, testbed.Until(what, done))
}
