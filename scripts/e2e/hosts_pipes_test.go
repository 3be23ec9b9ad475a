//go:build linux

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// A pipedHost holds the plugin's three pipes, and does nothing with them unless told to.
type pipedHost struct {
	*rig.Process
	t                     *testing.T
	stdin, stdout, stderr *os.File
	replies               *bufio.Reader
}

func shell(script string, args ...string) *exec.Cmd {
	return exec.Command("/bin/sh", append([]string{"-c", script}, args...)...)
}

// startPiped runs the plugin through a shell script, in which it is "$@".
func startPiped(t *testing.T, home, script string) *pipedHost {
	t.Helper()
	cmd := shell(script, "sh", rigtest.Must(rig.PluginBinary.Path())(t), "--home", home, "--log-level", "debug", "serve")
	var reads, writes [3]*os.File
	for i := range reads {
		var err error
		reads[i], writes[i], err = os.Pipe()
		rigtest.Check(t, err)
		t.Cleanup(func() { _, _ = reads[i].Close(), writes[i].Close() })
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = reads[0], writes[1], writes[2]
	h := &pipedHost{rigtest.Must(rig.Start(cmd))(t), t, writes[0], reads[1], reads[2], bufio.NewReader(reads[1])}
	t.Cleanup(h.Kill)
	rigtest.Check(t, errors.Join(reads[0].Close(), writes[1].Close(), writes[2].Close()))
	return h
}

// renewPatience bounds a wait without progress, and not the whole test.
func (h *pipedHost) renewPatience() {
	deadline := time.Now().Add(rig.Patience)
	_, _ = h.stdin.SetDeadline(deadline), h.stdout.SetDeadline(deadline) // the test may have closed either
}

const (
	pipedPlainly = `exec "$@"`
	pipedList    = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n"
	pipedCheck   = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"whats_changed"}}` + "\n"
)

func (h *pipedHost) send(text string) {
	h.t.Helper()
	h.renewPatience()
	rigtest.Must(h.stdin.WriteString(text))(h.t)
}

func (h *pipedHost) receive() rig.Message {
	h.t.Helper()
	h.renewPatience()
	return rig.Line{Data: rigtest.Must(h.replies.ReadBytes('\n'))(h.t)}.Message()
}

func (h *pipedHost) wantAnswers() {
	h.t.Helper()
	h.send(pipedList)
	wantInOrder(h.t, string(h.receive().Result), "get_instruction")
}

func (h *pipedHost) hangUp() {
	h.t.Helper()
	rigtest.Check(h.t, h.stdin.Close())
	rigtest.Check(h.t, h.Wait())
}

// https://github.com/ProxymanApp/Proxyman/issues/2727
func TestHostReportTheServerOutlivesStdin(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := hostScene(t)
		for _, state := range []string{"connected", "listening", "dialling", "backing off"} {
			dials := s.link.Accepted()
			switch state {
			case "dialling":
				s.link.BlackHole()
			case "backing off":
				s.link.Refuse()
				dials += 2
			}
			host := s.start(rig.HostConfig{Era: era}).host
			rigtest.Until(t, "the plugin to dial", func() bool { return s.link.Accepted() > dials })
			if state == "connected" || state == "listening" {
				host.Sync()
			}
			if state == "listening" {
				host.Subscribe(rig.Corrections)
			}
			began := time.Now()
			rigtest.Check(t, host.Hangup())
			t.Logf("%s: exited in %v", state, time.Since(began))
		}
	})
}

func TestPipesThePluginExitsWhenStdoutIsClosed(t *testing.T) {
	t.Parallel()
	h := startPiped(t, t.TempDir(), pipedPlainly)
	h.wantAnswers()
	rigtest.Check(t, h.stdout.Close())
	h.send(pipedList)
	rigtest.Check(t, h.Wait())
}

func TestPipesThePluginExitsThoughStdoutIsNeverRead(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*pipedHost){
		"on EOF":     (*pipedHost).hangUp,
		"on SIGTERM": func(h *pipedHost) { rigtest.Check(h.t, h.Stop()) },
		"rather than block the host's writes": func(h *pipedHost) {
			var err error
			for err == nil {
				_, err = h.stdin.WriteString(pipedList)
			}
			wantEqual(h.t, "a broken pipe", errors.Is(err, syscall.EPIPE), true)
			wantInOrder(h.t, string(rigtest.Must(io.ReadAll(h.stderr))(h.t)), "stopped reading")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := startPiped(t, t.TempDir(), pipedPlainly)
			h.wantAnswers()
			h.send(strings.Repeat(pipedList, 3000)) // more than either pipe holds
			leave(h)
		})
	}
}

func TestPipesStderrHoldsNothingUp(t *testing.T) {
	t.Parallel()
	// An unenrolled plugin logs as it starts.
	for name, script := range map[string]string{
		"full":   `head -c 65536 /dev/zero >&2; exec "$@"`,
		"closed": `read go; exec "$@"`,
		"absent": `exec "$@" 2>&-`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := startPiped(t, t.TempDir(), script)
			if name == "closed" {
				rigtest.Check(t, h.stderr.Close())
				h.send("\n")
			}
			h.send(pipedCheck)
			wantInOrder(t, string(h.receive().Result), "unsay join")
			h.hangUp()
		})
	}
}

func TestPipesThePluginExitsWithItsHostThoughStdinStaysOpen(t *testing.T) {
	t.Parallel()
	// The shell is the host. This process stands for another of its children, which inherited the pipe.
	h := startPiped(t, t.TempDir(), `exec 3<&0; "$@" <&3 & wait`)
	h.wantAnswers()
	h.Kill()
	rigtest.Must(io.ReadAll(h.replies))(t) // stdout ends when the plugin does
}

func TestPipesAFloodIsAnsweredInFull(t *testing.T) {
	t.Parallel()
	h := startPiped(t, hostScene(t).home, pipedPlainly)
	const requests = 6000 // more than the plugin will queue
	var flood strings.Builder
	for id := range requests {
		method := []string{`"ping"`, `"resources/read","params":{"uri":"unsay://corrections"}`, `"tools/call","params":{"name":"list_topics"}`}[max(0, id%20-17)]
		fmt.Fprintf(&flood, `{"jsonrpc":"2.0","id":%d,"method":%s}`+"\n"+`{"jsonrpc":"2.0","method":"notifications/noise"}`+"\n", id, method)
	}
	sent := make(chan error, 1)
	go func() { sent <- errorOf(h.stdin.WriteString(flood.String())) }()
	answered := map[string]bool{}
	for range requests {
		m := h.receive()
		answered[string(m.ID)] = true
		wantEqual(t, "the error", m.Error, nil)
	}
	rigtest.Check(t, <-sent)
	wantEqual(t, "the number answered", len(answered), requests)
	h.hangUp()
}

func TestPipesAnEndlessLineIsRefusedInBoundedMemory(t *testing.T) {
	t.Parallel()
	h := startPiped(t, t.TempDir(), pipedPlainly)
	const mebibytes = 128
	chunk := strings.Repeat("x", 1<<20)
	h.send(chunk + chunk)
	wantInOrder(t, h.receive().Error.Message, "over 1048576 bytes") // before the line has ended
	for range mebibytes {
		h.send(chunk)
	}
	h.send("\n")
	h.wantAnswers()
	if peak := rigtest.Must(strconv.Atoi(strings.TrimSuffix(processStatus(h.PID(), "VmHWM"), " kB")))(t); peak > mebibytes<<10/2 {
		t.Errorf("the plugin grew to %d KiB on a line of %d MiB", peak, mebibytes)
	}
	h.hangUp()
}

func TestPipesGarbageGetsValidErrorsAndLosesNothing(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newRawScene(t, era)
		s.Publish(walking, toTheGate)
		s.call(askWalking)
		s.Publish(walking, toTheShop)
		for _, garbage := range []string{
			"\x00\xff\xfe", "Content-Length: 12\r", `{"jsonrpc":"2.0","id":`, "[]", "null", "42", `"text"`, "{}", strings.Repeat("[", 100_000),
			`{"jsonrpc":"1.0","id":"a","method":"ping"}`, `{"jsonrpc":"2.0","id":"b","method":7}`, `{"jsonrpc":"2.0","id":"c","method":"nonesuch"}`,
			`{"jsonrpc":"2.0","id":"d","method":"tools/call","params":[]}`, `{"jsonrpc":"2.0","id":"e","method":"resources/read","params":{"uri":{}}}`,
			`{"jsonrpc":"2.0","id":{},"method":"tools/call","params":{"name":"list_topics"}}`,
			`{"jsonrpc":"2.0","id":1.5,"method":"tools/call","params":{"name":"list_topics"}}`,
			`{"jsonrpc":"2.0","id":"f","method":"resources/read","params":{"requestId":[],"uri":"unsay://corrections"}}`,
			`{"jsonrpc":"2.0","id":true,"method":"resources/read","params":{"uri":"unsay://corrections"}}`,
		} {
			from := len(s.raw.Lines())
			rigtest.Check(t, s.raw.Send(garbage))
			answer := rigtest.Must(s.raw.AwaitMessage("an answer to "+garbage[:min(60, len(garbage))], from, func(m rig.Message) bool { return m.Method == "" }))(t)
			if answer.Error == nil {
				t.Errorf("%.60s was not refused", garbage)
			}
		}
		reply, _ := s.call(listTopics)
		s.wantChange(reply, walking, toTheGate, toTheShop)
	})
}

func TestNeverMissedByAHostThatWasGoingAway(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*scene, *pipedHost, rig.Written){
		"it closed stdin while the plugin asked the relay": func(s *scene, h *pipedHost, _ rig.Written) {
			s.link.SetDelay(150 * time.Millisecond)
			defer s.link.SetDelay(0)
			h.send(pipedCheck)
			h.hangUp()
		},
		"it closed stdout": func(s *scene, h *pipedHost, _ rig.Written) {
			rigtest.Check(s.t, h.stdout.Close())
			h.send(pipedCheck)
			rigtest.Check(s.t, h.Wait())
		},
		"it left the reply in the pipe": func(s *scene, h *pipedHost, change rig.Written) {
			h.send(pipedCheck)
			rigtest.Must(h.stdout.Read(make([]byte, 1)))(s.t)
			s.receipt(change, wire.Given)
			rigtest.Check(s.t, h.stdout.Close())
			h.hangUp()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, rig.Legacy)
			s.tell(walking, toTheGate)
			s.follow(walking)
			change := s.Publish(walking, toTheShop)
			s.host.NextUpdate(s.URI(walking))
			rigtest.Check(t, s.host.Hangup())

			h := startPiped(t, s.home, pipedPlainly)
			h.wantAnswers()
			leave(s, h, change)
			s.wantChange(s.start(rig.HostConfig{}).call("list_topics", nil), walking, toTheGate, toTheShop)
		})
	}
}
