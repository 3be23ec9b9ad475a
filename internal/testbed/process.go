package testbed

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Environ returns this process's environment without Unsay's own settings.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "UNSAY_") })
}

// Output is what a finished command left.
type Output struct {
	Stdout, Stderr string
	Code           int // -1 if it did not exit by itself
}

// Run runs a command to its end. An exit code other than 0 is an error that
// quotes stderr, and the output is returned as well.
func Run(cmd *exec.Cmd) (Output, error) {
	var stdout, stderr Log
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	p, err := Start(cmd)
	if err != nil {
		return Output{Code: -1}, err
	}
	err = p.Wait()
	out := Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	if err != nil {
		return out, fmt.Errorf("%w: %s", err, strings.TrimSpace(out.Stderr))
	}
	return out, nil
}

// Log collects what a process writes, and may be read meanwhile.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Process is a running child, which dies if this process does.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error // set before done is closed
}

// Start starts cmd, with Environ unless it has an environment of its own.
func Start(cmd *exec.Cmd) (*Process, error) {
	if cmd.Env == nil {
		cmd.Env = Environ()
	}
	cmd.WaitDelay = 5 * time.Second // a grandchild may hold the pipes
	p := &Process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		defer close(p.done)
		probing.RLock()
		untie, err := startTied(cmd)
		probing.RUnlock()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			untie()
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", p.name(), err)
	}
	return p, nil
}

func (p *Process) name() string { return filepath.Base(p.cmd.Path) }

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal.
func (p *Process) Signal(s os.Signal) error { return p.cmd.Process.Signal(s) }

// Done is closed when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether the process has exited.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns nil once the process exits with code 0. One that is still running
// after Patience is killed.
func (p *Process) Wait() error {
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.Kill()
		return fmt.Errorf("%s was still running after %v", p.name(), Patience)
	}
	if p.err != nil {
		return fmt.Errorf("%s: %w", p.name(), p.err)
	}
	return nil
}

// Kill is kill -9. It returns when the process is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// Stop sends SIGTERM and waits. Windows has no such signal, so there it kills.
func (p *Process) Stop() error {
	if err := p.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.Kill()
		return nil
	}
	return p.Wait()
}

// StartServer starts cmd and waits for ready to match what it adds to watched.
// It returns the submatches. A failure quotes what it added to log.
func StartServer(cmd *exec.Cmd, watched, log *Log, ready *regexp.Regexp) (*Process, []string, error) {
	from, logFrom := len(watched.String()), len(log.String())
	p, err := Start(cmd)
	if err != nil {
		return nil, nil, err
	}
	var match []string
	err = Until(p.name()+" to start", func() bool {
		match = ready.FindStringSubmatch(watched.String()[from:])
		return match != nil || p.Exited()
	})
	if err == nil && match == nil {
		err = errors.Join(fmt.Errorf("%s exited before it was ready", p.name()), p.err)
	}
	if err != nil {
		p.Kill()
		return nil, nil, fmt.Errorf("%w\n%s", err, log.String()[logFrom:])
	}
	return p, match, nil
}
