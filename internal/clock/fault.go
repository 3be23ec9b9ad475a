//go:build clockfault

package clock

import (
	"os"
	"strings"
	"time"
)

// fault lets tests set a running program's wall clock, which Go reads without
// libc and so cannot be faked from outside. Release builds leave it out.
func fault() time.Duration {
	data, _ := os.ReadFile(os.Getenv("UNSAY_CLOCK_FAULT_FILE"))
	fault, _ := time.ParseDuration(strings.TrimSpace(string(data)))
	return fault
}
