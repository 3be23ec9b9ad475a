package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unsay/unsay/plugin/internal/announce"
	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	mcpserver "github.com/unsay/unsay/plugin/internal/mcp/server"
	"github.com/unsay/unsay/shared/record"
)

// The token has no flag, because arguments are public.
const haTokenVariable = "UNSAY_HA_TOKEN"

// routeOptions say how to reach the loudspeaker, for announce and for doctor.
type routeOptions struct {
	HomeAssistant string `help:"Announce through Home Assistant at this address. The token is UNSAY_HA_TOKEN, or in --ha-token-file." env:"UNSAY_HOME_ASSISTANT" placeholder:"URL"`
	Entity        string `help:"The satellite that speaks, such as assist_satellite.kitchen." env:"UNSAY_ENTITY" placeholder:"ID"`
	HATokenFile   string `name:"ha-token-file" help:"A file that holds a long-lived access token." type:"path" env:"UNSAY_HA_TOKEN_FILE" placeholder:"FILE"`
	Command       string `help:"Announce by running this program, with no shell. It gets the text on stdin, and exits 0 once that is said." env:"UNSAY_COMMAND" placeholder:"PROGRAM"`

	Args  []string       `arg:"" optional:"" help:"Arguments for the program of --command, after --."`
	Quiet announce.Quiet `help:"The patient's quiet hours, or none. They hold back neither what is urgent nor a conversation." default:"21:00-08:00" env:"UNSAY_QUIET"`
}

type announceCommand struct {
	routeOptions
	Listener string `help:"Whose ledger to keep, where several people use this device." default:"default" env:"UNSAY_LISTENER" placeholder:"NAME"`

	httpOptions
}

func (c announceCommand) Run(env environment) error {
	listener, err := record.ParseID(c.Listener)
	if err != nil {
		return fmt.Errorf("--listener: %w", err)
	}
	route, err := c.route()
	if err != nil {
		return err
	}
	stderr := newLossyWriter(env.stderr)
	defer stderr.close()
	log := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: env.logLevel}))
	d := device.New(device.Config{Home: env.home, Listener: listener, Log: log})
	if err := d.View(func(device.View) {}); dialogue.HasNoPlan(err) {
		return fmt.Errorf("%w (home: %s); get an invite from the care team and run unsay join INVITE", err, env.home)
	}
	unlock, err := env.home.Lock("announce-"+listener, 2*time.Second)
	if err != nil {
		return fmt.Errorf("one announcer may speak to a listener from each home: %w", err)
	}
	defer unlock()

	defer startLink(env.ctx, d)()
	server := mcpserver.New(d, false)
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(env.ctx)
	defer stop()
	running.Go(func() {
		(&announce.Announcer{Device: d, Dialogue: server.Dialogue(), Route: route, Quiet: c.Quiet}).Run(ctx)
	})
	running.Go(func() { // Home Assistant may start later, so this only warns
		if detail, err := route.Check(ctx); err == nil {
			log.Info("ready to announce", "route", detail)
		} else if ctx.Err() == nil {
			log.Warn("cannot announce yet", "cause", err)
		}
	})
	if c.HTTP != "" {
		return c.serveHTTP(env, server, log)
	}
	<-ctx.Done()
	return nil
}

func (o routeOptions) route() (announce.Route, error) {
	switch {
	case (o.HomeAssistant == "") == (o.Command == ""), o.Command != "" && o.Entity != "":
		return nil, errors.New("give either --home-assistant URL with --entity ID, or --command PROGRAM")
	case o.Command != "":
		command := announce.Command{Program: o.Command, Args: o.Args, Env: slices.DeleteFunc(os.Environ(), func(setting string) bool {
			name, _, _ := strings.Cut(setting, "=")
			return name == haTokenVariable || name == httpTokenVariable || name == "UNSAY_INVITE"
		})}
		if _, err := command.Check(context.Background()); err != nil {
			return nil, fmt.Errorf("--command: %w", err)
		}
		return command, nil
	case len(o.Args) > 0:
		return nil, errors.New("only --command takes arguments; see unsay announce --help")
	}
	token := os.Getenv(haTokenVariable)
	if o.HATokenFile != "" {
		saved, err := os.ReadFile(o.HATokenFile)
		if err != nil { // its path is left out: a slip may have put the token there
			return nil, fmt.Errorf("--ha-token-file: %w; give the path of a file that holds the token", errors.Unwrap(err))
		}
		token = string(saved)
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, fmt.Errorf("make a long-lived access token in your Home Assistant profile, under Security, and put it in %s or in the file of --ha-token-file", haTokenVariable)
	}
	return announce.NewHomeAssistant(o.HomeAssistant, o.Entity, token)
}

// checkRoute is doctor's check of the announcer's settings, if any were given.
func (o routeOptions) checkRoute(ctx context.Context) []check {
	if o.HomeAssistant+o.Entity+o.HATokenFile+o.Command == "" && len(o.Args) == 0 {
		return nil
	}
	route, err := o.route()
	var detail string
	if err == nil {
		detail, err = route.Check(ctx)
	}
	if err != nil {
		detail = err.Error()
	}
	return []check{{"announce", err == nil, detail}}
}
