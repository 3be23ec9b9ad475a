package main

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	mcpserver "github.com/unsay/unsay/plugin/internal/mcp/server"
	"github.com/unsay/unsay/plugin/internal/mcp/stdio"
	"github.com/unsay/unsay/shared/record"
)

type serveCommand struct {
	Listener        string `help:"Whose ledger to keep, where several people use this device." default:"default" env:"UNSAY_LISTENER" placeholder:"NAME"`
	PlaybackReports bool   `help:"The host reports what was played, through report_playback." env:"UNSAY_PLAYBACK_REPORTS"`
	Invite          string `help:"Join with this invite, unless it has been used here. Prefer the variable: arguments are public." env:"UNSAY_INVITE" placeholder:"LINK"`

	httpOptions
}

func (c serveCommand) Run(env environment) error {
	listener, err := record.ParseID(c.Listener)
	if err != nil {
		return fmt.Errorf("--listener: %w", err)
	}
	// A bundle's host passes a setting that was left empty as its own placeholder.
	if strings.HasPrefix(c.Invite, "${") {
		c.Invite = ""
	}
	stderr := newLossyWriter(env.stderr)
	defer stderr.close()
	log := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: env.logLevel}))

	d := device.New(device.Config{Home: env.home, Listener: listener, Invite: strings.TrimSpace(c.Invite), Log: log})
	defer startLink(env.ctx, d)()
	server := mcpserver.New(d, c.PlaybackReports)
	if c.HTTP != "" {
		return c.serveHTTP(env, server, log)
	}
	ctx, stop := stdio.UntilOrphaned(env.ctx)
	defer stop()
	return stdio.Serve(ctx, server, env.stdin, env.stdout)
}

// startLink runs the device's link until stop, which waits for it only briefly:
// everything that matters is already on disk.
func startLink(ctx context.Context, d *device.Device) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		d.Run(ctx)
	}()
	return func() {
		cancel()
		select {
		case <-done:
		case <-time.After(200 * time.Millisecond):
		}
	}
}
