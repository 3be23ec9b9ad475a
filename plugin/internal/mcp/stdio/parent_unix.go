//go:build !windows

package stdio

import (
	"context"
	"os"
	"time"
)

// UntilOrphaned returns a context that ends when the parent process does. Stdin
// does not always show it: another of the host's children may hold the pipe open.
func UntilOrphaned(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	parent := os.Getppid()
	go func() {
		defer cancel()
		for tick := time.Tick(500 * time.Millisecond); os.Getppid() == parent; {
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}
