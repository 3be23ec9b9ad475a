package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// moveToEmbedded takes a caseload through a backup to the embedded store, and measures both.
func (b *bench) moveToEmbedded(c *caseload) error {
	b.say("moving them to the embedded store")
	moved := &caseload{relaySystem: &relaySystem{embedded: true}, size: c.size}
	defer moved.close()
	dir := b.folder()
	defer os.RemoveAll(dir)
	file, keys := filepath.Join(dir, "backup"), filepath.Join(c.node.Dir, "relay.key")
	if err := b.backup(c, file); err != nil {
		return err
	}
	err := runRelay("restore", "--data", dir, "--key-file", keys, file)
	if err == nil {
		moved.node, err = rig.StartRelay(rig.RelayConfig{Dir: dir, KeyFile: keys, Flags: unlimited})
	}
	if err == nil {
		moved.clinic, err = moved.node.Clinic()
	}
	if err != nil {
		return err
	}
	return b.restartAndCompact(moved)
}

// runRelay has no deadline, since a large store takes minutes.
func runRelay(args ...string) error {
	cmd, err := rig.RelayBinary.Command(args...)
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %.300s", args[0], err, out)
	}
	return nil
}

func (b *bench) restartAndCompact(c *caseload) error {
	p, err := c.patient()
	if err != nil {
		return err
	}
	// A relay that starts with an erasure in its journal compacts at once.
	erased := fmt.Sprint("erased", c.size)
	if err := errors.Join(c.clinic.AddPatient(erased), c.clinic.Admin.ErasePatient(context.Background(), erased)); err != nil {
		return err
	}
	c.kill()
	journal := filepath.Join(c.node.Dir, "journal")
	old, err := os.Stat(journal)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := c.start(); err != nil {
		return err
	}
	started, writes, now := time.Since(began), sample{}, old
	// It goes on past the new file's arrival, since freeing the old one can hold a write up too.
	for after := 0; after < b.Probes/3+1; time.Sleep(10 * time.Millisecond) {
		began := time.Now()
		if err := publish(p, c.url()); err != nil {
			return err
		}
		writes = append(writes, ms(time.Since(began)))
		if now, err = os.Stat(journal); err != nil {
			return err
		} else if !os.SameFile(old, now) {
			after++
		} else if len(writes) > int(indexPatience/(10*time.Millisecond)) {
			return errors.New("the journal was not compacted")
		}
	}
	add := func(key, measure, unit string, value float64, t target) {
		b.add(row{Key: fmt.Sprint("embedded_", key, "_", c.size), Measure: fmt.Sprintf("Embedded, %d revisions with receipts: %s", c.size*topicsEach, measure), Unit: unit, Unsay: value}, t)
	}
	add("journal", "journal", "MiB", float64(now.Size())/(1<<20), target{})
	add("memory", "peak memory", "MiB", peakKiB(c.process())/1024, target{})
	add("start", "start-up", "s", started.Seconds(), target{})
	add("compaction", "slowest write during a compaction", "ms", writes.at(100), atMost(100))
	return nil
}

// backup finds the longest command that Redis ran during a backup, by its own log of slow ones.
func (b *bench) backup(c *caseload, file string) error {
	// A reset can be slow itself, so there are two.
	for _, command := range [][]any{{"CONFIG", "SET", "slowlog-max-len", "100000"}, {"CONFIG", "SET", "slowlog-log-slower-than", "200"}, {"SLOWLOG", "RESET"}, {"SLOWLOG", "RESET"}} {
		if err := c.store.Do(command...).Err(); err != nil {
			return err
		}
	}
	began := time.Now()
	if err := runRelay("backup", "--redis", c.store.URL, file); err != nil {
		return err
	}
	took, longest := time.Since(began), int64(0)
	slow, err := c.store.Do("SLOWLOG", "GET", "-1").Slice()
	for _, entry := range slow {
		longest = max(longest, entry.([]any)[2].(int64))
	}
	at := fmt.Sprintf(", at %d patients", c.size)
	b.add(row{Key: fmt.Sprint("backup_", c.size), Measure: "A backup" + at, Unit: "s", Unsay: took.Seconds()}, target{})
	b.add(row{Key: fmt.Sprint("backup_hold_", c.size), Measure: "Redis's longest command during a backup" + at, Unit: "ms", Unsay: float64(longest) / 1000}, atMost(500))
	return err
}
