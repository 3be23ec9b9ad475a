//go:build linux

package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// A listening is a run of `unsay listen` in a scene.
type listening struct {
	*scene
	*rig.Process
	keyboard       io.WriteCloser
	screen, stderr rig.Log
	bin            string // its whole PATH, where a test puts the espeak-ng that it wants
	heard          int    // how many utterances next has returned
}

func listenScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	return hostScene(t)
}

// listenEngine stands in for espeak-ng where a test must decide when speech ends.
// It passes the opening probe, then notes each text and runs what the test sends it.
const listenEngine = `cd "${0%/*}"
cat > $$.text
grep -q '[a-z]' $$.text || exit 0
echo "$@" > $$.args
mkfifo $$.end
echo $$ >> said
read ending < $$.end
eval "$ending"`

// listen starts `unsay listen` with a shell script for its espeak-ng, or with none.
func (s *scene) listen(engine string, flags ...string) *listening {
	s.t.Helper()
	l := &listening{scene: s, bin: s.t.TempDir()}
	if engine != "" {
		script := fmt.Sprintf("#!/bin/sh\nPATH='%s'\n%s\n", os.Getenv("PATH"), engine)
		rigtest.Check(s.t, os.WriteFile(filepath.Join(l.bin, "script"), []byte(script), 0o600))
		// Copied by another process: a file that this one had open for writing could be "busy" in a parallel test's fork.
		rigtest.Must(rig.Run(shell(`cp "$0/script" "$0/espeak-ng" && chmod +x "$0/espeak-ng"`, l.bin)))(s.t)
	}
	cmd := rigtest.Must(rig.PluginBinary.Command(append([]string{"--home", s.home, "listen"}, flags...)...))(s.t)
	// UNSAY_HTTP is for serve, and must not reach the one that listen runs.
	cmd.Env = append(cmd.Env, "PATH="+l.bin, "UNSAY_HTTP=0")
	cmd.Stdout, cmd.Stderr, l.keyboard = &l.screen, &l.stderr, rigtest.Must(cmd.StdinPipe())(s.t)
	l.Process = rigtest.Must(rig.Start(cmd))(s.t)
	s.t.Cleanup(func() {
		if !l.Exited() {
			rigtest.Check(s.t, l.Stop())
		}
		if s.t.Failed() {
			s.t.Logf("the screen:\n%s\nstderr:\n%s", l.screen.String(), l.stderr.String())
		}
	})
	return l
}

func (l *listening) shows(text string) {
	l.t.Helper()
	rigtest.Until(l.t, "the screen to show "+text, func() bool { return strings.Contains(l.screen.String(), text) })
}

func (l *listening) types(line string) {
	l.t.Helper()
	rigtest.Must(io.WriteString(l.keyboard, line+"\n"))(l.t)
}

// asks types a topic once the menu has it.
func (l *listening) asks(topic string) {
	l.t.Helper()
	l.shows("  " + strings.ReplaceAll(topic, "_", " ") + "\n")
	l.types(topic)
}

// leaves closes the keyboard, so that listen says what is left and exits.
func (l *listening) leaves() {
	l.t.Helper()
	rigtest.Check(l.t, l.keyboard.Close())
	rigtest.Check(l.t, l.Wait())
}

// An utterance is one run of the engine.
type utterance struct {
	t          *testing.T
	pid        int
	text, args string
	fifo       string
}

func (l *listening) said() []string {
	said, _ := os.ReadFile(filepath.Join(l.bin, "said")) // absent until the first
	return strings.Fields(string(said))
}

// next waits for the next utterance, which must hold parts in order.
func (l *listening) next(parts ...string) utterance {
	l.t.Helper()
	rigtest.Until(l.t, "the engine to be given words", func() bool { return len(l.said()) > l.heard })
	pid := l.said()[l.heard]
	l.heard++
	file := func(kind string) string { return filepath.Join(l.bin, pid+"."+kind) }
	read := func(kind string) string { return strings.TrimSpace(string(rigtest.Must(os.ReadFile(file(kind)))(l.t))) }
	u := utterance{l.t, rigtest.Must(strconv.Atoi(pid))(l.t), read("text"), read("args"), file("end")}
	wantInOrder(l.t, u.text, parts...)
	return u
}

// saysNoMore checks that the conversation ends with the utterances already seen.
func (l *listening) saysNoMore() {
	l.t.Helper()
	l.leaves()
	wantEqual(l.t, "the number of utterances", len(l.said()), l.heard)
}

// end has the engine run a last command.
func (u utterance) end(command string) {
	u.t.Helper()
	fifo := rigtest.Must(os.OpenFile(u.fifo, os.O_RDWR, 0))(u.t)
	u.t.Cleanup(func() { _ = fifo.Close() })
	rigtest.Must(fifo.WriteString(command + "\n"))(u.t)
}

func (u utterance) finish() { u.end("exit 0") }

func (u utterance) wantCut() {
	u.t.Helper()
	wantProcessGone(u.t, u.pid)
}

// processStatus returns a field of a process's status, or nothing once it has gone.
func processStatus(pid int, field string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+field+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line)
}

func wantProcessGone(t *testing.T, pid int) {
	t.Helper()
	rigtest.Until(t, fmt.Sprint("process ", pid, " to end"), func() bool {
		state := processStatus(pid, "State")
		return state == "" || state[0] == 'Z'
	})
}

// plugin returns the process id of listen's `unsay serve`.
func (l *listening) plugin() (pid int) {
	l.t.Helper()
	rigtest.Until(l.t, "listen to run its plugin", func() bool {
		for _, entry := range rigtest.Must(os.ReadDir("/proc"))(l.t) {
			pid, _ = strconv.Atoi(entry.Name())
			if processStatus(pid, "PPid") == strconv.Itoa(l.PID()) {
				if args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); strings.Contains(string(args), "--playback-reports") {
					return true
				}
			}
		}
		return false
	})
	return pid
}

// receipt waits until the clinician sees this state for a revision.
func (s *scene) receipt(w rig.Written, state wire.ReceiptState) {
	s.t.Helper()
	rigtest.Until(s.t, fmt.Sprintf("version %d's receipt to say %s", w.Version, state), func() bool {
		deliveries := rigtest.Must(s.Author.TopicReceipts(s.t.Context(), s.ID, w.Claims.Topic))(s.t)
		return slices.ContainsFunc(deliveries, func(d wire.Delivery) bool {
			return d.Hash == w.Hash && len(d.Receipts) == 1 && d.Receipts[0].State == state
		})
	})
}

// told has the listener ask for new words and hear them out.
func (l *listening) told(topic, words string) {
	l.t.Helper()
	written := l.Publish(topic, words)
	l.asks(topic)
	l.next(words).finish()
	l.receipt(written, wire.Played)
}
