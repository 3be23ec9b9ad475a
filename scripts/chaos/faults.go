package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
)

// clockError is the least by which a wrong clock is wrong.
const clockError = 6 * time.Hour

// symptomWait outlasts the 3 s for which a relay trusts a silent Redis.
const symptomWait = 4 * time.Second

// injection is one fault in progress. Each method strikes, waits, heals, and
// notes whether the symptom was seen.
type injection struct {
	*world
	history.Fault
	random *rand.Rand
}

func (i *injection) hold(least, most int) { time.Sleep(between(i.random, least, most)) }

// watch returns a function that holds the fault, and a little longer if a counter
// of its symptom has not yet moved.
func (i *injection) watch(symptoms func() int64) (hold func(least, most int)) {
	before := symptoms()
	return func(least, most int) {
		i.hold(least, most)
		for deadline := time.Now().Add(symptomWait); symptoms() == before && time.Now().Before(deadline); {
			i.hold(20, 40)
		}
		i.Bit = symptoms() > before
	}
}

func (i *injection) killRedis() error {
	hold := i.watch(i.redis.failed.Load)
	i.sentinel.Primary.Kill()
	hold(200, 700)
	return i.sentinel.Primary.Start()
}

// killPubSub also keeps the nodes from subscribing again for a moment, while writes go on.
func (i *injection) killPubSub() error {
	primary := i.sentinel.Primary
	clients, err := primary.Do("CLIENT", "LIST", "TYPE", "pubsub").Text()
	i.Bit = strings.Count(clients, "\n") > strings.Count(clients, "name=sentinel")
	err = errors.Join(err, primary.Do("ACL", "SETUSER", "default", "-subscribe").Err(), primary.Do("CLIENT", "KILL", "TYPE", "pubsub").Err())
	i.hold(50, 600)
	return errors.Join(err, primary.Do("ACL", "SETUSER", "default", "+@all").Err())
}

// redisHole leaves the open connections silent for good, the subscriptions among them.
func (i *injection) redisHole() error {
	hold := i.watch(i.redis.failed.Load)
	i.sentinel.Primary.Front.BlackHole()
	hold(500, 1500)
	i.sentinel.Primary.Front.Heal()
	return i.sentinel.Replica.Do("CLIENT", "KILL", "TYPE", "master").Err()
}

func (i *injection) outOfMemory() error {
	hold := i.watch(i.redis.failed.Load)
	err := i.sentinel.Primary.Do("CONFIG", "SET", "maxmemory", 1).Err()
	hold(400, 1200)
	return errors.Join(err, i.sentinel.Primary.Do("CONFIG", "SET", "maxmemory", 0).Err())
}

func (i *injection) failover() error {
	i.membership.Lock()
	defer i.membership.Unlock()
	// Catching up comes first, so that the window in which a loss is excused is narrow.
	if err := i.sentinel.Replica.CatchUp(i.sentinel.Primary.Redis); err != nil {
		return err
	}
	i.Start = i.recorder.now()
	if err := i.sentinel.CutReplication(); err != nil {
		return err
	}
	i.hold(400, 1200)
	i.Struck = i.recorder.now()
	return i.sentinel.Failover()
}

func (i *injection) restore() error {
	i.membership.Lock()
	defer i.membership.Unlock()
	i.Start = i.recorder.now()
	file, relay := filepath.Join(i.dir, "backup"), i.redis.nodes[0].RelayConfig
	defer os.Remove(file)
	backUp := func() error { _, err := relay.Run("backup", file); return err }
	if err := persist("back up", backUp); err != nil { // a busy Redis can time out
		return err
	}
	i.hold(400, 1200)
	for _, n := range i.redis.nodes {
		n.Lock()
		defer n.Unlock()
	}
	i.Struck = i.recorder.now()
	for _, n := range i.redis.nodes {
		n.Kill()
	}
	_, err := relay.Run("restore", "--replace", file)
	for tries := 1; err != nil && tries < 3; tries++ { // as its message advises; a busy Redis can time out
		fmt.Fprintln(os.Stderr, "chaos: restoring again after:", err)
		_, err = relay.Run("restore", "--replace", file)
	}
	if i.End = i.recorder.now(); err != nil {
		return err
	}
	for _, n := range i.redis.nodes {
		err = errors.Join(err, i.revive(n))
	}
	return err
}

func (i *injection) killRelay() error {
	n := pick(i.random, i.nodes())
	n.Lock()
	defer n.Unlock()
	hold := i.watch(n.unreachable.Load)
	i.Target, i.Start = n.name, i.recorder.now()
	n.Kill()
	for _, h := range i.hosts { // as a load balancer would
		h.link.SetTarget(pick(i.random, h.store.nodes).Addr)
	}
	hold(200, 800)
	return i.revive(n)
}

// revive starts a node, which refuses to while another fault keeps it from Redis.
func (i *injection) revive(n *node) (err error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); i.hold(100, 200) {
		if err = n.Start(); err == nil || n.Redis == "" {
			break
		}
	}
	return err
}

// nearly returns a limit that a file's next write, or the one after, will cross part-way.
func (i *injection) nearly(file string) (uint64, error) {
	info, err := os.Stat(file)
	if errors.Is(err, os.ErrNotExist) { // a home has just been wiped
		return i.random.Uint64N(500), nil
	} else if err != nil {
		return 0, err
	}
	return uint64(info.Size()) + i.random.Uint64N(500), nil
}

func (i *injection) journalFull() error {
	n := i.embedded.nodes[0]
	n.Lock()
	defer n.Unlock()
	hold := i.watch(i.embedded.failed.Load)
	i.Target = n.name
	limit, err := i.nearly(filepath.Join(n.Dir, "journal"))
	if err != nil {
		return err
	}
	err = limitFileSize(n.PID(), limit)
	hold(400, 1200)
	if i.random.IntN(3) == 0 {
		return errors.Join(err, n.Restart())
	}
	return errors.Join(err, limitFileSize(n.PID(), unlimited))
}

// killPlugin aims at the moments between recording a reply, writing it and settling it.
func (i *injection) killPlugin(h *host) error {
	h.do(func() {
		i.Bit, h.doomed = h.told.Load() > 0, true
		time.AfterFunc(between(i.random, 0, 8), h.plugin.Process.Kill)
		for !h.plugin.Exited() {
			h.ask()
		}
		h.world.fail(h.relaunch())
	})
	return nil
}

func (i *injection) deviceHole(h *host) error {
	hold := i.watch(h.unconfirmed.Load)
	h.link.BlackHole()
	hold(1200, 3000)
	h.link.Heal()
	if i.random.IntN(2) == 0 { // otherwise the device must notice by itself
		h.link.Cut()
	}
	return nil
}

func (i *injection) ledgerFull(h *host) error {
	hold := i.watch(h.withheld.Load)
	limit, err := i.nearly(filepath.Join(h.config.Home, "state.log"))
	if err != nil {
		return err
	}
	setLimit := func(size uint64) {
		h.do(func() { h.fileLimit, err = size, errors.Join(err, limitFileSize(h.plugin.PID(), size)) })
	}
	setLimit(limit)
	hold(800, 2000)
	if i.random.IntN(3) == 0 {
		_ = i.killPlugin(h)
	}
	setLimit(unlimited)
	i.End = i.recorder.now()
	// A correction whose new words were withheld is given in full at the next call, and is not notified again.
	h.do(func() { h.speak(history.Event{Kind: history.Tool}, "whats_changed") })
	return err
}

func (i *injection) wrongClock(h *host) error {
	const noticed = "its clock was set"
	hold := i.watch(func() (n int64) {
		h.do(func() { n = int64(strings.Count(h.log.String()+h.plugin.Log.String(), noticed)) })
		return n
	})
	shift := pick(i.random, []time.Duration{1, -1}) * (clockError + time.Duration(i.random.IntN(40))*time.Hour)
	err := os.WriteFile(h.clockFile, []byte(shift.String()), 0o600)
	if hold(400, 1000); i.random.IntN(2) == 0 { // offline, its own clock is all that it has
		h.link.Cut()
	}
	i.hold(400, 1500)
	return errors.Join(err, os.Remove(h.clockFile))
}
