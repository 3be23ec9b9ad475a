// Package redistest starts real Redis servers on loopback for tests.
package redistest

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// busPort, as an argument, stands for a second free port.
const busPort = "BUS-PORT"

// Server is one redis-server process, which ends with the test.
type Server struct {
	Addr, Port string
	// Client is connected with no password.
	Client *redis.Client

	t       testing.TB
	dir     string
	args    []string
	process *os.Process
	exited  chan struct{}
}

// Start runs an empty Redis and returns its URL. The program is named by
// UNSAY_TEST_REDIS_SERVER, or found on PATH. Without one the test is skipped,
// or fails if CI is set.
func Start(t testing.TB) (url string) {
	t.Helper()
	return StartServer(t).URL()
}

// StartServer is Start with more arguments for the server, and control over it.
func StartServer(t testing.TB, args ...string) *Server {
	t.Helper()
	s := &Server{t: t, dir: t.TempDir(), args: args}
	t.Cleanup(s.Kill)
	// Another process can take a port between FreePort and the server's bind.
	for range 5 {
		s.Port = FreePort(t)
		s.Addr = "127.0.0.1:" + s.Port
		if i := slices.Index(args, busPort); i >= 0 {
			s.args = slices.Clone(args)
			s.args[i] = FreePort(t)
		}
		if s.launch() {
			s.Client = redis.NewClient(&redis.Options{Addr: s.Addr, Protocol: 2})
			t.Cleanup(func() { _ = s.Client.Close() })
			return s
		}
	}
	t.Fatalf("Redis did not start:\n%s", s.log())
	return nil
}

// URL returns the server's redis:// URL.
func (s *Server) URL() string { return "redis://" + s.Addr }

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill()
		<-s.exited
	}
}

// Restart kills the server and starts it on the same port and files.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	if !s.launch() {
		s.t.Fatalf("Redis did not restart:\n%s", s.log())
	}
}

// Do runs a command, and fails the test if it fails.
func (s *Server) Do(args ...any) any {
	s.t.Helper()
	reply, err := s.Client.Do(context.Background(), args...).Result()
	if err != nil {
		s.t.Fatalf("%v: %v", args, err)
	}
	return reply
}

func (s *Server) launch() (ready bool) {
	s.t.Helper()
	// Sentinel needs a file that it can rewrite.
	config := filepath.Join(s.dir, "redis.conf")
	if err := os.WriteFile(config, nil, 0o600); err != nil {
		s.t.Fatal(err)
	}
	_ = os.Remove(filepath.Join(s.dir, "log"))
	args := []string{config, "--bind", "127.0.0.1", "--port", s.Port, "--dir", s.dir, "--logfile", "log"}
	if len(s.args) == 0 || s.args[0] != "--sentinel" {
		args = append(args, "--save", "", "--repl-diskless-sync-delay", "0")
	}
	cmd := exec.Command(program(s.t), append(args, s.args...)...)
	cmd.Dir = s.dir
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() { _ = cmd.Wait(); close(exited) }()
	Eventually(s.t, "Redis to start", func() bool {
		select {
		case <-exited:
			return true
		default:
			log := s.log()
			ready = strings.Contains(log, "Ready to accept") || strings.Contains(log, "Sentinel ID")
			return ready
		}
	})
	return ready
}

func (s *Server) log() string {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(log)
}

func program(t testing.TB) string {
	t.Helper()
	chosen := os.Getenv("UNSAY_TEST_REDIS_SERVER")
	path, err := exec.LookPath(cmp.Or(chosen, "redis-server"))
	if err != nil && (chosen != "" || os.Getenv("CI") != "") {
		t.Fatalf("this test needs Redis: %v", err)
	} else if err != nil {
		t.Skip("redis-server is not installed")
	}
	return path
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// Eventually polls until done reports true, and fails the test after a minute.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
