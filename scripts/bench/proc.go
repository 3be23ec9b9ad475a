package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// procField returns what follows "name:" in a file of /proc.
func procField(path, name string) string {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func statusKiB(p *rig.Process, name string) (kib float64) {
	if _, err := fmt.Sscan(procField(fmt.Sprintf("/proc/%d/status", p.PID()), name), &kib); err != nil {
		panic("cannot read " + name + " of a child; has it died?")
	}
	return kib
}

func residentKiB(p *rig.Process) float64 { return statusKiB(p, "VmRSS") }
func peakKiB(p *rig.Process) float64     { return statusKiB(p, "VmHWM") }

// cpuTime adds up the threads' time on a core, which is exact where ticks are not.
func cpuTime(p *rig.Process) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.PID()))
	for _, path := range threads {
		var ns int64
		data, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(data), &ns) // a thread may have just ended
		total += time.Duration(ns)
	}
	if total == 0 {
		panic("cannot read a child's CPU time from /proc")
	}
	return total
}

func share(used, of time.Duration) float64 { return 100 * used.Seconds() / of.Seconds() }
