package rig

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

// Era is an MCP protocol version.
type Era string

// The eras.
const (
	Legacy Era = "2025-11-25" // initialize and resources/subscribe
	Modern Era = "2026-07-28" // subscriptions/listen
)

// Eras lists both.
var Eras = []Era{Legacy, Modern}

// HostConfig says how a host runs `unsay serve`.
type HostConfig struct {
	Home   string   // required
	Era    Era      // default Legacy
	Flags  []string // more flags for serve
	Env    []string // more variables, as NAME=value
	Binary *Binary  // default PluginBinary
	// Tap sees every line before its reader does, from two goroutines.
	Tap func(Line)
}

// Line is one line on the plugin's stdin or stdout, without its newline.
type Line struct {
	FromPlugin bool
	Data       []byte
	At         time.Time
}

// Message is a line read as JSON-RPC.
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *RPCError       `json:"error"`
}

// RPCError is a JSON-RPC error.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *RPCError) Error() string { return fmt.Sprintf("%s (%d)", e.Message, e.Code) }

// Message decodes the line. One that is not JSON-RPC gives the zero Message.
func (l Line) Message() Message {
	var m Message
	if json.Unmarshal(l.Data, &m) != nil {
		return Message{}
	}
	return m
}

// Plugin is one run of `unsay serve`, with every line on its pipes recorded.
type Plugin struct {
	*Process
	config  HostConfig
	stdin   *os.File
	lines   feed[Line]
	killed  atomic.Bool
	drained chan struct{} // closed when stdout has been read to its end
}

// startPlugin copies the plugin's stdout to forward, if any, and then closes it.
func startPlugin(config HostConfig, log *Log, forward io.WriteCloser) (*Plugin, error) {
	cmd, err := cmp.Or(config.Binary, PluginBinary).Command(slices.Concat([]string{"--home", config.Home, "serve"}, config.Flags)...)
	if err != nil {
		return nil, err
	}
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()
	cmd.Env = append(cmd.Env, config.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, log
	p := &Plugin{config: config, stdin: stdin, drained: make(chan struct{})}
	if p.Process, err = Start(cmd); err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	go p.drain(stdout, forward)
	return p, nil
}

func (p *Plugin) drain(stdout *os.File, forward io.WriteCloser) {
	defer close(p.drained)
	defer stdout.Close()
	if forward != nil {
		defer forward.Close()
	}
	for reader := bufio.NewReader(stdout); ; {
		data, err := reader.ReadBytes('\n')
		if err != nil { // a last line without its newline was cut short by a kill
			return
		}
		p.record(true, data)
		if forward != nil {
			_, _ = forward.Write(data)
		}
	}
}

func (p *Plugin) record(fromPlugin bool, data []byte) {
	line := Line{fromPlugin, bytes.TrimSuffix(data, []byte("\n")), time.Now()}
	if p.config.Tap != nil {
		p.config.Tap(line)
	}
	p.lines.add(line)
}

// stdinTap is the plugin's stdin. Each Write must be whole lines.
type stdinTap struct{ p *Plugin }

func (t stdinTap) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		t.p.record(false, bytes.Clone(line))
	}
	_ = t.p.stdin.SetWriteDeadline(time.Now().Add(Patience)) // Windows pipes have none
	return t.p.stdin.Write(data)
}

func (t stdinTap) Close() error { return t.p.stdin.Close() }

// Lines returns every line so far, in both directions, in order.
func (p *Plugin) Lines() []Line { return p.lines.all() }

// AwaitMessage returns the plugin's first message at or after index from of Lines that matches.
func (p *Plugin) AwaitMessage(what string, from int, match func(Message) bool) (Message, error) {
	line, _, err := p.lines.await(what, from, p.drained, func(l Line) bool { return l.FromPlugin && match(l.Message()) })
	return line.Message(), err
}

// Kill is kill -9. It returns when all that the plugin wrote has been read.
func (p *Plugin) Kill() {
	p.killed.Store(true)
	p.Process.Kill()
	_ = p.stdin.Close()
	<-p.drained
}

// Hangup closes stdin, as a host does when it quits, and waits for exit code 0.
func (p *Plugin) Hangup() error {
	_ = p.stdin.Close()
	err := p.Wait()
	<-p.drained
	return err
}

// finish is Hangup, but a plugin that Kill ended has not failed.
func (p *Plugin) finish() error {
	if err := p.Hangup(); !p.killed.Load() {
		return err
	}
	return nil
}

// Validate checks all that the plugin has written, as the function Validate does.
func (p *Plugin) Validate() error { return Validate(cmp.Or(p.config.Era, Legacy), p.Lines()) }
