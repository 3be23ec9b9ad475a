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

// revisionsEach is how many a deployment takes before a longer run starts another. Its four patients
// then have a longer history than any real one, and each round reads, copies and restores all of it.
const revisionsEach = 4000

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

// run goes on after a deployment has failed, so that a long run shows all that it can.
func run(g goals, out io.Writer) error {
	var failures []error
	var revisions, faults, retractions, delivered, violations int
	for n := uint64(0); len(failures) < 3 && (n == 0 || revisions < g.revisions || faults < g.faults); n++ {
		each := goals{g.seed + n<<32, min(g.revisions, revisionsEach), g.faults * min(g.revisions, revisionsEach) / max(g.revisions, 1)}
		r, err := runDeployment(each, out)
		if err != nil {
			fmt.Fprintln(out, "FAILED:", err)
			failures = append(failures, err)
		}
		revisions, faults, violations = revisions+r.Acknowledged, faults+total(r.Bit), violations+len(r.Violations)
		retractions, delivered = retractions+r.Retractions, delivered+r.Delivered
		fmt.Fprintf(out, "\nIn all, after deployment %d: %d revisions, %d faults that bit, %d retractions, %d answers of delivered, %d violations\n\n",
			n+1, revisions, faults, retractions, delivered, violations)
	}
	return errors.Join(failures...)
}

func runDeployment(g goals, out io.Writer) (result history.Result, err error) {
	dir, err := os.MkdirTemp("", "unsay-chaos-")
	if err != nil {
		return result, err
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
		return result, err
	}
	for round, spare := 1, spareRounds; ; round++ {
		if err := w.round(round, min(g.revisions/max(g.faults, 1)*4, maxSpacing)); err != nil {
			return result, err
		}
		h := w.recorder.snapshot()
		result = history.Check(h)
		fmt.Fprintf(out, "round %d, %v: %d revisions, %d faults, %d retractions, %d violations\n",
			round, w.recorder.now().Round(time.Second), result.Acknowledged, total(result.Bit), result.Retractions, len(result.Violations))
		reached := result.Acknowledged >= g.revisions && total(result.Bit) >= g.faults
		if gaps := result.Gaps(); len(gaps) > 0 {
			fmt.Fprintf(out, "  so far, %s\n", strings.Join(gaps, "; "))
			spare--
		}
		if len(result.Violations) > 0 || reached && len(result.Gaps()) == 0 || spare < 0 {
			return result, errors.Join(report(out, h, result), w.failure())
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
