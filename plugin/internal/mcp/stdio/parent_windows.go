package stdio

import (
	"context"
	"os"
)

// UntilOrphaned returns a context that ends when the parent process does. Stdin
// does not always show it: another of the host's children may hold the pipe open.
func UntilOrphaned(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if parent, err := os.FindProcess(os.Getppid()); err == nil {
		go func() {
			// Windows lets a process wait for any other.
			if _, err := parent.Wait(); err == nil {
				cancel()
			}
		}()
	}
	return ctx, cancel
}
