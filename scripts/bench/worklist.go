package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/scripts/internal/rig"
)

const (
	tabs = 20
	// tabInterval is how often an open console asks for the worklist: WORKLIST_MS in its tally.js.
	tabInterval = 5 * time.Second
	// indexPatience bounds the wait for a relay to read every patient.
	indexPatience = 10 * time.Minute
)

// caseloads returns three numbers of patients, the last twice the crowd.
func (s sizes) caseloads() []int { return []int{max(1, s.Devices/50), s.Devices / 5, 2 * s.Devices} }

// worklist grows one caseload through the sizes, copies it to the embedded store at each, and then opens the tabs.
func (b *bench) worklist() error {
	sizes := b.caseloads()
	c := &caseload{relaySystem: &relaySystem{flags: []string{"--overdue-after", "1ms"}}, waiting: min(mostRows, sizes[0])}
	defer c.close()
	if err := c.open(b.folder()); err != nil {
		return err
	}
	pages := []struct {
		key, name string
		commands  []float64
	}{{key: "worklist", name: "A worklist page"}, {key: "patients", name: "The first page of patients"}}
	var restarted time.Duration
	for _, size := range sizes {
		b.say("seeding %d patients", size)
		if err := c.grow(size); err != nil {
			return err
		}
		b.say("timing their pages")
		began := time.Now()
		if err := c.restart("always"); err != nil {
			return err
		}
		if err := c.settle(); err != nil {
			return err
		}
		restarted = time.Since(began)
		for i, page := range pages {
			times, commands, err := c.probe("/v1/"+page.key, max(2, b.Probes/3))
			if err != nil {
				return err
			}
			at, same := fmt.Sprintf(", at %d patients", size), target{}
			if pages[i].commands = append(page.commands, commands); len(page.commands) > 0 && sizes[0] >= 100 { // or the first page was short
				same = atMost(page.commands[0])
			}
			b.add(row{Key: fmt.Sprint(page.key, "_p95_", size), Measure: page.name + ", p95" + at, Unit: "ms", Unsay: times.at(95)}, atMost(50))
			b.add(row{Key: fmt.Sprint(page.key, "_commands_", size), Measure: page.name + at, Unit: "Redis commands", Unsay: commands}, same)
		}
		if err := b.moveToEmbedded(c); err != nil {
			return err
		}
	}
	b.add(row{Key: "worklist_restart", Measure: fmt.Sprintf("Worklist complete after a restart, at %d patients", c.size), Unit: "s", Unsay: restarted.Seconds()}, target{})
	b.say("opening %d tabs", tabs)
	return b.openTabs(c)
}

// settle returns once the worklist is complete and right.
func (c *caseload) settle() error {
	rows, err := c.indexed()
	if err == nil && rows != c.waiting {
		err = fmt.Errorf("the worklist has %d rows, and %d patients are waiting", rows, c.waiting)
	}
	return err
}

// indexed returns once the worklist is complete.
func (s *relaySystem) indexed() (rows int, err error) {
	for deadline := time.Now().Add(indexPatience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if list, err := s.clinic.Admin.WorklistPage(context.Background(), ""); err != nil || !list.Incomplete {
			return list.Total, err
		}
	}
	return 0, errors.New("the worklist stayed incomplete")
}

func get(who rig.Member, path string) error {
	req, err := http.NewRequest(http.MethodGet, who.URL+path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+who.Token)
	resp, err := httpClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err = io.Copy(io.Discard, resp.Body); err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", path, resp.Status)
	}
	return err
}

// probe times a page, and counts the commands that Redis ran for it: the median, since a sweep falls on some.
func (c *caseload) probe(path string, n int) (times sample, commands float64, err error) {
	processed := func() float64 {
		count, _ := strconv.ParseFloat(c.store.Info()["total_commands_processed"], 64)
		return count
	}
	var counts, own sample
	for range n {
		time.Sleep(20 * time.Millisecond)
		idle := processed()
		before, began := processed(), time.Now()
		if err := get(c.clinic.Admin, path); err != nil {
			return nil, 0, err
		}
		times, counts, own = append(times, ms(time.Since(began))), append(counts, processed()-before), append(own, before-idle)
	}
	return times, counts.at(50) - slices.Min(own), nil
}

// withTabs runs fn while each member asks for the worklist as a console does, evenly spread.
func withTabs(members []rig.Member, fn func() error) error {
	ctx, stop := context.WithCancel(context.Background())
	var asking errgroup.Group
	asking.Go(func() error {
		for i, ticks := 0, time.Tick(tabInterval/tabs); ; i++ {
			asking.Go(func() error { return get(members[i%tabs], "/v1/worklist") })
			select {
			case <-ticks:
			case <-ctx.Done():
				return nil
			}
		}
	})
	err := fn()
	stop()
	return errors.Join(err, asking.Wait())
}

func (b *bench) openTabs(c *caseload) error {
	members := make([]rig.Member, tabs)
	if err := each(tabs, 2, func(i int) error {
		admin, err := c.node.Clinic()
		if err == nil {
			members[i] = admin.Admin
		}
		return err
	}); err != nil {
		return err
	}
	with := fmt.Sprintf(", with %d tabs at %d patients", tabs, c.size)
	time.Sleep(b.Settle) // a new node starts its slow sweep late
	if err := withTabs(members, func() error {
		relay, store := cpuTime(c.process()), cpuTime(c.store.Process)
		time.Sleep(b.Idle)
		b.add(row{Key: "tabs_relay_cpu", Measure: "Relay CPU" + with, Unit: "% of a core", Unsay: share(cpuTime(c.process())-relay, b.Idle)}, atMost(10))
		b.add(row{Key: "tabs_redis_cpu", Measure: "Redis CPU" + with, Unit: "% of a core", Unsay: share(cpuTime(c.store.Process)-store, b.Idle)}, target{})
		return nil
	}); err != nil {
		return err
	}

	h, err := (&bench{dir: b.dir, unsay: c.relaySystem}).newHost(nil)
	if err != nil {
		return err
	}
	defer h.close()
	var quiet, busy sample
	timeInto := func(all *sample) error {
		times, err := h.timeRetractions(max(1, b.Retractions/4), c.url())
		*all = append(*all, times...)
		return err
	}
	for range 4 {
		if err := errors.Join(timeInto(&quiet), withTabs(members, func() error { return timeInto(&busy) })); err != nil {
			return err
		}
	}
	b.add(row{Key: "tabs_retraction", Measure: "Write to retraction, p95 against none open" + with, Unit: "x", Unsay: busy.at(95) / quiet.at(95)}, atMost(1.5))
	return nil
}
