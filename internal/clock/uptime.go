package clock

import (
	"os"
	"strings"
	"time"
)

// Uptime is a reading of the clock that starts with the machine, counts its sleep and cannot
// be set. It outlasts a process. It is zero where the system, unlike Linux, does not give it.
type Uptime struct {
	Boot  string        `json:"boot"`
	Since time.Duration `json:"since"`
}

// uptimeStep is how coarse a reading is.
const uptimeStep = 10 * time.Millisecond

// Up reads it.
func Up() Uptime {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	line, _ := os.ReadFile("/proc/uptime")
	seconds, _, _ := strings.Cut(string(line), " ")
	since, err := time.ParseDuration(seconds + "s")
	if err != nil || len(boot) == 0 {
		return Uptime{}
	}
	return Uptime{strings.TrimSpace(string(boot)), since}
}

// Elapsed returns how long has at least passed since u, which is 0 if the machine has restarted.
func (u Uptime) Elapsed() time.Duration {
	if now := Up(); u.Boot != "" && now.Boot == u.Boot {
		return max(0, now.Since-u.Since-uptimeStep)
	}
	return 0
}
