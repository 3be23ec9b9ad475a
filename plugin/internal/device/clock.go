package device

import (
	"time"

	"github.com/unsay/unsay/internal/clock"
)

// instant is a reading of both of the device's clocks. The monotonic one cannot
// be set but may stop during sleep; the wall clock runs on but may be wrong.
type instant struct {
	mono time.Time
	wall time.Time
}

func now() instant { return instant{mono: time.Now(), wall: clock.Wall()} }

// age is the longer of the two clocks' accounts, so that sleep, or a clock set
// either way, makes a confirmation old.
func (i instant) age() time.Duration {
	n := now()
	return max(n.mono.Sub(i.mono), n.wall.Sub(i.wall).Abs())
}

// reading is the relay's clock as it was heard at an instant.
type reading struct {
	relay time.Time
	at    instant
}

// certain returns a time that the relay's clock has at least reached.
func (r reading) certain() time.Time { return r.relay.Add(time.Since(r.at.mono)) }

func (r reading) skew() time.Duration { return r.relay.Sub(r.at.wall) }

// outrun reports whether the relay's clock has been set back since r, going by the
// time last saved, which is otherwise never more than saveEvery behind any reading.
func (r reading) outrun(saved time.Time) bool {
	return !saved.IsZero() && r.relay.Sub(saved) > 2*saveEvery
}
