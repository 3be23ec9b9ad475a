// Command chaos runs the real binaries under faults, records what every author
// and host was told, and holds that history against Unsay's guarantees.
//
//	go run ./scripts/chaos --seed 1
//	go run ./scripts/chaos --seed 1 --revisions 10000 --faults 200
//
// It needs Linux and redis-server 7 or later. It starts everything that it
// touches, on loopback. The seed fixes the choices but not the timing, so a
// failed run keeps its history, which --check reads again.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
)

// spareRounds is how long a run that has reached its goals goes on for the sake of a fault that has not bitten.
const spareRounds = 3

const maxSpacing = 200

type goals struct {
	seed              uint64
	revisions, faults int
}

func main() {
	var g goals
	flag.Uint64Var(&g.seed, "seed", 1, "seeds every choice of write, call and fault")
	flag.IntVar(&g.revisions, "revisions", 300, "go on until this many revisions are acknowledged")
	flag.IntVar(&g.faults, "faults", 20, "go on until this many faults have bitten")
	saved := flag.String("check", "", "run nothing, and check the history in this `file`")
	flag.Parse()

	var err error
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; see --help", flag.Arg(0))
	case *saved != "":
		err = recheck(*saved, os.Stdout)
	default:
		err = run(g, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func run(g goals, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "unsay-chaos-")
	if err != nil {
		return err
	}
	w := newWorld(dir, g.seed)
	defer func() {
		w.close()
		if err == nil || len(w.recorder.snapshot().Revisions) == 0 {
			_ = os.RemoveAll(dir)
			return
		}
		err = errors.Join(err, w.save(), fmt.Errorf("the history and the logs are in %s", dir))
	}()
	if err := w.start(); err != nil {
		return err
	}
	for round, spare := 1, spareRounds; ; round++ {
		if err := w.round(round, min(g.revisions/max(g.faults, 1)*4, maxSpacing)); err != nil {
			return err
		}
		h := w.recorder.snapshot()
		result := history.Check(h)
		fmt.Fprintf(out, "round %d, %v: %d revisions, %d faults, %d retractions, %d violations\n",
			round, w.recorder.now().Round(time.Second), result.Acknowledged, total(result.Bit), result.Retractions, len(result.Violations))
		reached := result.Acknowledged >= g.revisions && total(result.Bit) >= g.faults
		if gaps := result.Gaps(); len(gaps) > 0 {
			fmt.Fprintf(out, "  so far, %s\n", strings.Join(gaps, "; "))
			spare--
		}
		if len(result.Violations) > 0 || reached && len(result.Gaps()) == 0 || spare < 0 {
			return errors.Join(report(out, h, result), w.failure())
		}
	}
}

func recheck(file string, out io.Writer) error {
	data, err := os.ReadFile(filepath.Clean(file))
	if err != nil {
		return err
	}
	var h history.History
	if err := json.Unmarshal(data, &h); err != nil || len(h.Checkpoints) == 0 {
		return errors.Join(fmt.Errorf("%s is not the history of a run that finished a round", file), err)
	}
	return report(out, &h, history.Check(&h))
}
