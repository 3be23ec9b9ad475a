//go:build clockfault

package device

import (
	"os"
	"strings"
	"time"
)

// wallFault lets tests set a running plugin's wall clock, which Go reads without
// libc and so cannot be faked from outside. Release builds leave it out.
func wallFault() time.Duration {
	data, _ := os.ReadFile(os.Getenv("UNSAY_CLOCK_FAULT_FILE"))
	fault, _ := time.ParseDuration(strings.TrimSpace(string(data)))
	return fault
}
