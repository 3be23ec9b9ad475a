package redistest

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Link is a loopback TCP link that can be made to fail.
type Link struct {
	Addr, Port string
	// Silent drops everything, and Deaf only the replies. Neither end is told.
	Silent, Deaf atomic.Bool
}

// NewLink forwards to target until the test ends.
func NewLink(t testing.TB, target string) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{Addr: listener.Addr().String()}
	_, l.Port, _ = net.SplitHostPort(l.Addr)
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(func() { cancel(); _ = listener.Close(); running.Wait() })
	forward := func(to, from net.Conn, replies bool) {
		defer context.AfterFunc(ctx, func() { _ = from.Close() })()
		defer to.Close()
		_, _ = io.Copy(dropper{to, func() bool { return l.Silent.Load() || replies && l.Deaf.Load() }}, from)
	}
	running.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", target); err != nil {
				_ = near.Close()
			} else {
				running.Go(func() { forward(far, near, false) })
				running.Go(func() { forward(near, far, true) })
			}
		}
	})
	return l
}

type dropper struct {
	to   io.Writer
	drop func() bool
}

func (d dropper) Write(p []byte) (int, error) {
	if d.drop() {
		return len(p), nil
	}
	return d.to.Write(p)
}

// StartReplica starts a replica that follows master through a link, and waits
// until it acknowledges writes.
func StartReplica(t testing.TB, master *Server) (*Server, *Link) {
	t.Helper()
	link := NewLink(t, master.Addr)
	replica := StartServer(t, "--replicaof", "127.0.0.1", link.Port)
	master.AwaitReplica("probe")
	return replica, link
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

// StartCluster starts three masters, which own a third of the slots each, in order.
func StartCluster(t testing.TB) (url string, masters []*Server) {
	t.Helper()
	for i := range 3 {
		master := StartClusterNode(t)
		master.Do("CLUSTER", "SET-CONFIG-EPOCH", i+1)
		master.Do("CLUSTER", "ADDSLOTSRANGE", i*16384/3, (i+1)*16384/3-1)
		for _, other := range masters {
			master.Meet(other)
		}
		masters = append(masters, master)
	}
	for _, master := range masters {
		Eventually(t, "the cluster to form", func() bool {
			return strings.Contains(master.Client.ClusterInfo(context.Background()).Val(), "cluster_state:ok")
		})
	}
	return "redis+cluster://" + masters[0].Addr, masters
}

// StartClusterNode starts a node that is in no cluster yet.
func StartClusterNode(t testing.TB) *Server {
	t.Helper()
	return StartServer(t, "--cluster-enabled", "yes", "--cluster-port", busPort)
}

// Meet joins s to other's cluster.
func (s *Server) Meet(other *Server) {
	s.t.Helper()
	s.Do("CLUSTER", "MEET", "127.0.0.1", other.Port, other.Do("CONFIG", "GET", "cluster-port").([]any)[1])
}
