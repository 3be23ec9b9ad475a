package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

// sizes says how much of each measure is taken.
type sizes struct {
	Writes       int           `json:"writes"`        // timed one by one
	Retractions  int           `json:"retractions"`   // with and without the idle devices
	FarWrites    int           `json:"far_writes"`    // through the slow link
	Rounds       int           `json:"rounds"`        // of throughput
	Round        time.Duration `json:"round_ns"`      // the length of each
	Devices      int           `json:"devices"`       // idle
	Restarts     int           `json:"restarts"`      // with the idle devices
	Settle       time.Duration `json:"settle_ns"`     // before memory is read
	Outages      int           `json:"outages"`       // of pub/sub
	PeerPatience time.Duration `json:"peer_patience"` // for the peer's one outage; 0 leaves it out
	Launches     int           `json:"launches"`      // of the plugin
	Idle         time.Duration `json:"idle_ns"`       // over which the plugin's CPU is read
	History      int           `json:"history"`       // revisions of the longer of two histories
	Probes       int           `json:"probes"`        // of each
	Cuts         int           `json:"cuts"`          // of a spoken answer
}

var (
	full  = sizes{1500, 1000, 30, 9, 1500 * time.Millisecond, 10000, 3, 3500 * time.Millisecond, 10, 70 * time.Second, 30, 20 * time.Second, 10000, 300, 100}
	quick = sizes{300, 150, 4, 3, 300 * time.Millisecond, 1000, 1, 500 * time.Millisecond, 3, 0, 5, time.Second, 1000, 50, 3}
)

// bench is one run.
type bench struct {
	sizes
	dir      string
	progress io.Writer
	unsay    *relaySystem
	systems  []system // Unsay, then the peers
	report
}

var measures = []struct {
	name string
	run  func(*bench) error
}{
	{"latency", (*bench).latency},
	{"distance", (*bench).distance},
	{"listen", (*bench).speaking},
	{"throughput", (*bench).throughput},
	{"history", (*bench).history},
	{"plugin", (*bench).plugin},
	{"abuse", (*bench).abuse},
	{"outage", (*bench).outage},
	{"worklist", (*bench).worklist},
	{"apply", (*bench).apply},
	{"find", (*bench).find},
	{"crowd", (*bench).crowd},
}

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, stdout, stderr io.Writer) error {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	peer := flags.String("centrifugo", "", "the `path` of a Centrifugo v6 binary to compare with")
	isQuick := flags.Bool("quick", false, "take small samples, in under 40 s")
	asJSON := flags.Bool("json", false, "print JSON in place of the table")
	chart := flags.String("chart", "", "also draw the ratios in this SVG `file`")
	only := flags.String("only", strings.Join(names, ","), "the `measures` to take")
	if err := flags.Parse(args); err != nil {
		return err
	}
	chosen := strings.Split(*only, ",")
	switch {
	case runtime.GOOS != "linux":
		return errors.New("memory and CPU are read from /proc, so this runs on Linux only")
	case flags.NArg() > 0 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }):
		return fmt.Errorf("choose measures with --only, from %s", strings.Join(names, ","))
	case *chart != "" && *peer == "":
		return errors.New("--chart draws ratios, so it needs --centrifugo")
	}

	b := &bench{sizes: full, progress: stderr}
	if *isQuick {
		b.sizes = quick
	}
	b.report = newReport(b.sizes)
	closeAll, err := b.start(*peer)
	defer closeAll()
	for _, m := range measures {
		if err == nil && slices.Contains(chosen, m.name) {
			if err = m.run(b); err != nil {
				err = fmt.Errorf("%s: %w", m.name, err)
			}
		}
	}
	if err == nil && *chart != "" {
		err = os.WriteFile(*chart, []byte(b.chart()), 0o644)
	}
	switch {
	case err != nil:
		return err
	case *asJSON:
		out := json.NewEncoder(stdout)
		out.SetIndent("", "  ")
		return out.Encode(b.report)
	}
	return b.table(stdout)
}

// start gives each system a Redis of its own.
func (b *bench) start(peer string) (closeAll func(), err error) {
	closeAll = func() {
		for _, s := range b.systems {
			s.close()
		}
		_ = os.RemoveAll(b.dir)
	}
	if b.dir, err = os.MkdirTemp("", "unsay-bench-"); err != nil {
		return closeAll, err
	}
	b.say("building and starting")
	b.unsay = &relaySystem{}
	b.systems = []system{b.unsay}
	if peer != "" {
		b.systems = append(b.systems, &peerSystem{binary: peer}, &peerSystem{binary: peer, tuned: true})
	}
	for _, s := range b.systems {
		if err := s.open(b.folder()); err != nil {
			return closeAll, fmt.Errorf("start %s: %w", s.name(), err)
		}
	}
	return closeAll, nil
}

func (b *bench) folder() string {
	dir, _ := os.MkdirTemp(b.dir, "") // whoever uses it will say what is wrong
	return dir
}

func (b *bench) say(format string, args ...any) {
	fmt.Fprintf(b.progress, "%4.0f s  %s\n", time.Since(b.Started).Seconds(), fmt.Sprintf(format, args...))
}
