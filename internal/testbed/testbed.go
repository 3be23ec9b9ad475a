// Package testbed holds what tests and scripts need to run servers on loopback:
// child processes that die with their parent, reserved ports, and links that can fail.
package testbed

import (
	"fmt"
	"time"
)

// Patience bounds every wait. It is long because it only decides how soon a
// failure is reported, and the machine may be busy.
const Patience = 45 * time.Second

// Until polls done until it is true, and names what in the error if it never is.
func Until(what string, done func() bool) error {
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for %s", Patience, what)
		}
		time.Sleep(pause)
	}
	return nil
}
