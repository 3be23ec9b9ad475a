package announce

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// stopPatience is how long a program has to fall silent before it is killed.
const stopPatience = time.Second

// Command announces by running a program, with the text on its stdin. Its output
// is dropped, since it may repeat the text.
type Command struct {
	Program   string
	Args, Env []string
}

// Check finds the program, and does not run it.
func (c Command) Check(context.Context) (string, error) {
	path, err := exec.LookPath(c.Program)
	if err != nil {
		return "", fmt.Errorf("%w; give the path of one program, and put its arguments after --", err)
	}
	return path + " was found, but not run; it cannot ask whether anyone heard", nil
}

// Open implements Route.
func (c Command) Open(ctx context.Context, _ bool) (Voice, error) {
	_, err := c.Check(ctx)
	return c, err
}

// Say implements Voice.
func (c Command) Say(ctx context.Context, text string, outdated <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, speechLimit(text))
	defer cancel()
	cmd := exec.CommandContext(ctx, c.Program, c.Args...)
	cmd.Stdin, cmd.Env, cmd.WaitDelay = strings.NewReader(text+"\n"), c.Env, stopPatience
	killRest := stopAsGroup(cmd)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	go func() {
		select {
		case <-outdated:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := cmd.Wait()
	if err == nil {
		return nil
	}
	killRest()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%s hung, and was stopped; it must exit when the speech ends", c.Program)
	}
	return fmt.Errorf("%s: %w; run it by hand with a sentence on stdin to see why", c.Program, err)
}

// Ask implements Voice. A program cannot listen.
func (Command) Ask(context.Context, string) Answer { return Silence }

// Close implements Voice.
func (Command) Close() {}
