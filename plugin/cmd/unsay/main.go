// Command unsay is the plugin that a voice host launches: an MCP server that
// gives a patient's care instructions, and takes them back when they change.
package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // small devices and Windows have no zone database

	"github.com/alecthomas/kong"

	"github.com/unsay/unsay/plugin/internal/home"
	"github.com/unsay/unsay/shared/version"
)

const description = `Gives a voice assistant a patient's care instructions, and takes them back when they change.

    unsay join 'https://relay.example/join#…'
    unsay doctor    # checks the device, and prints the config to paste into a host
    unsay listen    # speaks the care plan here, with no other host`

type cli struct {
	Home     string           `help:"Folder for this device's files. Default: unsay, in your config directory." type:"path" env:"UNSAY_HOME" placeholder:"DIR"`
	LogLevel slog.Level       `help:"What to log on stderr: debug, info, warn or error." default:"info" env:"UNSAY_LOG_LEVEL"`
	Version  kong.VersionFlag `help:"Print the version."`

	Join     joinCommand     `cmd:"" help:"Enrol this device with an invite from the care team."`
	Serve    serveCommand    `cmd:"" help:"Serve MCP. Hosts launch this."`
	Listen   listenCommand   `cmd:"" help:"Ask for a topic, hear it, and be interrupted when it changes."`
	Announce announceCommand `cmd:"" help:"Speak corrections unasked, through Home Assistant or any program."`
	Doctor   doctorCommand   `cmd:"" help:"Check the enrolment, link, clock and state, and print a host's config."`
}

// environment is what every command runs in.
type environment struct {
	ctx            context.Context
	home           home.Home
	logLevel       slog.Level
	stdin          io.Reader
	stdout, stderr io.Writer
}

func main() {
	// A host that closes a pipe must cause a failed write, not sudden death.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(environment{ctx: ctx, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}, os.Args[1:])
	stop()
	if err != nil {
		stderr := newLossyWriter(os.Stderr)
		fmt.Fprintln(stderr, "unsay:", err)
		stderr.close()
		os.Exit(1)
	}
}

func newParser(c *cli, options ...kong.Option) *kong.Kong {
	return kong.Must(c, append(options, kong.Name("unsay"), kong.Description(description), kong.Vars{"version": "unsay " + version.String()})...)
}

func run(env environment, args []string) error {
	var c cli
	parser := newParser(&c, kong.Writers(env.stdout, env.stderr))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w; see unsay --help", err)
	}
	env.home, env.logLevel = home.Home(c.Home), c.LogLevel
	if c.Home == "" {
		if env.home, err = home.Default(); err != nil {
			return err
		}
	}
	return command.Run(env)
}
