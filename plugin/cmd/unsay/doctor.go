package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/shared/speech"
)

// Confirm waits as long as an answer can. A person at a terminal can wait a few times that.
const doctorAttempts = 4

// hostPrompt stands in for the server's instructions, which most hosts drop. Some show
// the model only a result's fields, so it names corrections as well as how the text opens.
const hostPrompt = `For every question about the listener's care, call get_instruction. Never answer from memory.
If you do not know the topic, call list_topics. To say something again, call repeat_last.
Say the instruction word for word, with any warning that it is stale, ended, withdrawn or unconfirmed.
If a result has corrections, or opens with "Wait" or "A message from", say that first, whole and word for word.
Start each conversation with whats_changed. Never say anything marked INTERNAL.
If the listener does not understand, or wants a call, call request_callback and say its result.
Give no advice of your own: send the listener to their care team, or in an emergency to the emergency services.
`

type doctorCommand struct {
	JSON bool `help:"Print JSON." env:"UNSAY_JSON"`

	routeOptions
}

type check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Run serves no listener, so it tells nobody anything and uses up no correction.
func (c doctorCommand) Run(env environment) error {
	d := device.New(device.Config{Home: env.home, Log: slog.New(slog.DiscardHandler)})
	defer startLink(env.ctx, d)()
	for range doctorAttempts {
		if d.Confirm(env.ctx); d.Healthy() {
			break
		}
	}
	var checks []check
	err := d.View(func(v device.View) {
		checks = []check{
			{"enrolment", true, fmt.Sprintf("%q, a device of %s, at %s", v.Label, v.Patient, v.Relay)},
			checkLink(v), checkClock(v), checkState(v, string(env.home)),
		}
	})
	if errors.Is(err, device.ErrUnenrolled) || errors.Is(err, device.ErrRevoked) {
		checks = []check{{"enrolment", false, fmt.Sprintf("%s (home: %s); get an invite from the care team and run unsay join INVITE", err, env.home)}}
	} else if err != nil {
		checks = []check{{"state", false, err.Error()}}
	}
	return c.print(env, append(checks, c.checkRoute(env.ctx)...))
}

func checkLink(v device.View) check {
	if v.Confirmed {
		return check{"link", true, "up to date with the relay"}
	}
	detail := "the relay did not answer in time; check the network"
	if v.Cause != nil {
		detail = v.Cause.Error()
	}
	if !v.ConfirmedAt.IsZero() {
		detail += fmt.Sprintf(" (last confirmed %s ago)", speech.Age(v.Now.Sub(v.ConfirmedAt)))
	}
	return check{"link", false, detail}
}

// checkClock never fails: the relay's clock is the one that counts.
func checkClock(v device.View) check {
	switch skew := time.Since(v.Now).Abs(); {
	case !v.Confirmed:
		return check{"clock", true, "not compared, with no link"}
	case skew > time.Minute:
		return check{"clock", true, fmt.Sprintf("%s from the relay's; corrections do not depend on it, but TLS may, so set it", speech.Age(skew))}
	}
	return check{"clock", true, "within a minute of the relay's"}
}

func checkState(v device.View, home string) check {
	var doubtful []string
	owed := 0
	for _, t := range v.Plan.Topics() {
		if !t.Sound() {
			doubtful = append(doubtful, t.ID)
		}
	}
	for _, l := range v.Ledger.Listeners() {
		owed += dialogue.CountOwed(v, l)
	}
	detail := fmt.Sprintf("topics: %d, corrections owed: %d, in %s", len(v.Plan.Topics()), owed, home)
	switch {
	case v.Plan.Sync().Suspect:
		return check{"state", false, detail + "; it was damaged, and will be repaired once the link is up"}
	case len(doubtful) > 0:
		return check{"state", false, detail + "; cannot confirm " + strings.Join(doubtful, ", ") + ": tell the care team"}
	}
	return check{"state", true, detail}
}

// networkSettings returns the variables by which the checks reached the relay. Hosts do not pass theirs on.
func networkSettings() map[string]string {
	settings := map[string]string{}
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"} {
		settings[name] = cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name)))
	}
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		paths := filepath.SplitList(os.Getenv(name))
		for i, path := range paths {
			if absolute, err := filepath.Abs(path); err == nil { // a host starts the plugin in another folder
				paths[i] = absolute
			}
		}
		settings[name] = strings.Join(paths, string(filepath.ListSeparator))
	}
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	return settings
}

func (c doctorCommand) print(env environment, checks []check) error {
	program, err := os.Executable()
	if err != nil {
		program = "unsay"
	}
	type server struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env,omitempty"`
	}
	config := map[string]any{"mcpServers": map[string]server{"unsay": {program, []string{"serve", "--home", string(env.home)}, networkSettings()}}}
	ok := true
	var report strings.Builder
	for _, check := range checks {
		ok = ok && check.OK
		fmt.Fprintf(&report, "%-4s  %-9s  %s\n", map[bool]string{true: "ok", false: "FAIL"}[check.OK], check.Name, check.Detail)
	}
	out := json.NewEncoder(env.stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	if c.JSON {
		err = out.Encode(map[string]any{"ok": ok, "checks": checks, "config": config, "prompt": hostPrompt})
	} else {
		fmt.Fprintf(env.stdout, "%s\nAdd this to your assistant's prompt:\n\n%s\nPaste this into your MCP host's configuration:\n\n", &report, hostPrompt)
		err = out.Encode(config)
	}
	if err == nil && !ok {
		err = errors.New("a check failed")
	}
	return err
}
