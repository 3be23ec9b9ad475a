package rig

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/unsay/unsay/internal/testbed"
)

// RelayConfig says how to run a relay.
type RelayConfig struct {
	Dir     string   // --data; required
	Redis   string   // --redis; empty for the embedded store
	KeyFile string   // --key-file; nodes on one Redis must share one
	Flags   []string // more flags for serve
	Env     []string // more variables, as NAME=value
	Binary  *Binary  // default RelayBinary
}

// Relay is an unsay-relay on a port of its own. Changes to its RelayConfig take
// effect at the next Start. One goroutine at a time may start and stop it.
type Relay struct {
	RelayConfig
	*Process // the latest
	URL      string
	Addr     string
	// Log and Stdout run on across restarts.
	Log, Stdout Log
	port        *Port
}

var listening = regexp.MustCompile(`listening on (\S+)\r?\n`)

// StartRelay returns once the relay is accepting connections.
func StartRelay(config RelayConfig) (*Relay, error) {
	port, err := ReservePort()
	if err != nil {
		return nil, err
	}
	r := &Relay{RelayConfig: config, Addr: port.Addr, port: port}
	if err := r.Start(); err != nil {
		port.Release()
		return nil, err
	}
	return r, nil
}

func (c RelayConfig) storeFlags() []string {
	flags := []string{"--data", c.Dir}
	if c.Redis != "" {
		flags = append(flags, "--redis", c.Redis)
	}
	if c.KeyFile != "" {
		flags = append(flags, "--key-file", c.KeyFile)
	}
	return flags
}

// Run runs another of the relay's commands, such as backup, on the same store.
func (c RelayConfig) Run(args ...string) (Output, error) {
	cmd, err := cmp.Or(c.Binary, RelayBinary).Command(slices.Concat(args, c.storeFlags())...)
	if err != nil {
		return Output{Code: -1}, err
	}
	cmd.Env = append(cmd.Env, c.Env...)
	return Run(cmd)
}

// Start starts a stopped relay again. If it refuses to, the error quotes its log.
func (r *Relay) Start() error {
	cmd, err := cmp.Or(r.Binary, RelayBinary).Command(slices.Concat([]string{"serve", "--listen", r.Addr}, r.storeFlags(), r.Flags)...)
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, r.Env...)
	cmd.Stdout, cmd.Stderr = &r.Stdout, &r.Log
	p, match, err := testbed.StartServer(cmd, &r.Stdout, &r.Log, listening)
	if err != nil {
		return err
	}
	r.Process = p
	if r.URL == "" { // it never changes, and others may be reading it
		r.URL = match[1]
	}
	return nil
}

// Restart is kill -9, then Start.
func (r *Relay) Restart() error {
	r.Kill()
	return r.Start()
}

// Close kills the relay and frees its port.
func (r *Relay) Close() {
	r.Kill()
	r.port.Release()
}

// AdminInvite returns a new invite for an admin.
func (r *Relay) AdminInvite() (string, error) {
	out, err := r.Run("invite", "--url", r.URL)
	return strings.TrimSpace(out.Stdout), err
}

// Clinic enrols a new admin.
func (r *Relay) Clinic() (*Clinic, error) {
	invite, err := r.AdminInvite()
	if err != nil {
		return nil, err
	}
	return OpenClinic(invite, nil)
}
