// Package clock reads the wall clock, which anyone may set.
package clock

import (
	"context"
	"time"
)

// Wall returns the time of day, with no monotonic reading.
func Wall() time.Time { return time.Now().Round(0).Add(fault()) }

// leastJump is more than a time service slews a clock by in a second.
const leastJump = 5 * time.Second

// Watch calls jumped each time the wall clock is found to have been set, until ctx ends.
func Watch(ctx context.Context, jumped func(by time.Duration)) {
	mono, wall := time.Now(), Wall()
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		expected := wall.Add(time.Since(mono))
		mono, wall = time.Now(), Wall()
		if by := wall.Sub(expected); by.Abs() >= leastJump {
			jumped(by.Round(time.Second))
		}
	}
}
