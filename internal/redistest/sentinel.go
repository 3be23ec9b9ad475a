package redistest

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unsay/unsay/internal/testbed"
)

const (
	masterName = "unsay"
	// The Sentinel is this patient so that only Failover causes one, and no other
	// fault or stall of a busy machine does. Milliseconds.
	neverDown = 3_600_000
)

// Sentinel is a primary, its replica and a Sentinel that watches them. Everyone
// reaches each server through its Front. One goroutine at a time may use it.
type Sentinel struct {
	URL              string // for --redis
	Primary, Replica *Fronted
	watcher          *Redis
	closers          []func()
}

// Fronted is a Redis that announces a proxy's address as its own.
type Fronted struct {
	*Redis
	Front *testbed.Proxy
}

// LaunchSentinel starts the group, with its files under dir.
func LaunchSentinel(dir string) (_ *Sentinel, err error) {
	s := &Sentinel{}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if s.Primary, err = s.startServer(filepath.Join(dir, "a"), nil); err != nil {
		return nil, err
	}
	if s.Replica, err = s.startServer(filepath.Join(dir, "b"), replicaOf(s.Primary.Front.Addr)); err != nil {
		return nil, err
	}
	s.watcher, err = Launch(Config{Dir: filepath.Join(dir, "sentinel"), Args: []string{"--sentinel"}, Settings: fmt.Sprintf(
		"sentinel monitor %[1]s %[2]s 1\nsentinel down-after-milliseconds %[1]s %[3]d\nsentinel failover-timeout %[1]s 30000",
		masterName, strings.Replace(s.Primary.Front.Addr, ":", " ", 1), neverDown)})
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.watcher.Close)
	s.URL = "redis+sentinel://" + s.watcher.Addr + "/?master_name=" + masterName
	if err = s.watcher.Do("SENTINEL", "DEBUG", "info-period", 200, "ping-period", 200, "tilt-trigger", neverDown).Err(); err != nil {
		return nil, fmt.Errorf("hasten the Sentinel, which needs Redis 7 or later: %w", err)
	}
	return s, s.Replica.CatchUp(s.Primary.Redis)
}

func (s *Sentinel) startServer(dir string, args []string) (*Fronted, error) {
	front, err := testbed.StartProxy("")
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, front.Close)
	_, port, _ := net.SplitHostPort(front.Addr)
	server, err := Launch(Config{Dir: dir, Args: args, Settings: replicating + "replica-announce-port " + port})
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, server.Close)
	front.SetTarget(server.Addr)
	return &Fronted{server, front}, nil
}

// CutReplication lets the replica catch up and then stops it following, so that
// the next Failover loses every later write. It uses a password that the primary
// refuses: the Sentinel would undo a change of address.
func (s *Sentinel) CutReplication() error {
	if err := s.Replica.CatchUp(s.Primary.Redis); err != nil {
		return err
	}
	if err := s.rediscover(); err != nil {
		return err
	}
	return errors.Join(s.Replica.Do("CONFIG", "SET", "masterauth", "wrong").Err(), s.Replica.Do("CLIENT", "KILL", "TYPE", "master").Err())
}

// rediscover gives the Sentinel new connections, since its old ones may have been black-holed.
func (s *Sentinel) rediscover() error {
	if err := s.watcher.Do("SENTINEL", "RESET", masterName).Err(); err != nil {
		return err
	}
	return testbed.Until("the Sentinel to find the replica", func() bool {
		replicas, _ := s.watcher.Do("SENTINEL", "REPLICAS", masterName).Slice()
		return strings.Contains(fmt.Sprint(replicas), "master-link-status ok")
	})
}

// Failover kills the primary, has the Sentinel promote the replica, and
// brings the old primary back as its replica. Call CutReplication first.
func (s *Sentinel) Failover() error {
	s.Primary.Kill()
	err := testbed.Until("the Sentinel to promote the replica", func() bool {
		master, _ := s.watcher.Do("SENTINEL", "MASTER", masterName).Slice()
		_, port, _ := net.SplitHostPort(s.Replica.Front.Addr)
		promoted := strings.Contains(fmt.Sprint(master), " port "+port+" ")
		if !promoted {
			s.watcher.Do("SENTINEL", "FAILOVER", masterName) // refused while one is under way, or the replica seems slow
		}
		return promoted
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, tail(&s.watcher.Log))
	}
	s.Primary, s.Replica = s.Replica, s.Primary
	// The Sentinel has rewritten the configuration file, wrong password and all.
	noPassword := []string{"--masterauth", ""}
	s.Primary.Args = slices.Concat(noPassword, []string{"--replicaof", "no", "one"})
	s.Replica.Args = slices.Concat(noPassword, replicaOf(s.Primary.Front.Addr))
	return errors.Join(s.Primary.Do("CONFIG", "SET", "masterauth", "").Err(), s.Replica.Start())
}

// Close ends the group.
func (s *Sentinel) Close() {
	for _, end := range slices.Backward(s.closers) {
		end()
	}
}
