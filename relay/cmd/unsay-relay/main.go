// Unsay-relay stores clinicians' signed revisions and delivers them to patients' devices.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/unsay/unsay/shared/version"
)

type cli struct {
	LogLevel slog.Level       `help:"The least important log lines to keep: debug, info, warn or error." default:"info" placeholder:"LEVEL"`
	Version  kong.VersionFlag `help:"Print the version." env:"-"`

	Serve     serveCmd     `cmd:"" help:"Run the relay."`
	Invite    inviteCmd    `cmd:"" help:"Print an invite for an admin. It needs only the key file, so it works beside a running relay."`
	Backup    backupCmd    `cmd:"" help:"Copy the store to a file, without its key. It works beside a running relay."`
	Restore   restoreCmd   `cmd:"" help:"Fill a store, of either kind, from a backup."`
	RotateKey rotateCmd    `cmd:"" help:"Reseal the store with a new key. Relays on Redis can keep running."`
	AlertTest alertTestCmd `cmd:"" help:"Send a test message to each --alert, and say which accepted it."`
}

// app is what every command runs with. Results go to out, and notes for a person to notes.
type app struct {
	ctx        context.Context
	out, notes io.Writer
	log        *slog.Logger
}

func main() {
	keepHeapFloor()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func newParser(c *cli, options ...kong.Option) *kong.Kong {
	return kong.Must(c, append(options, kong.Name("unsay-relay"), kong.DefaultEnvars("UNSAY"),
		kong.Description("Store signed care instructions, and deliver them to patients' devices.\n\n"+
			"Example: unsay-relay serve, then unsay-relay invite --url http://127.0.0.1:8080"),
		kong.Vars{"version": "unsay-relay " + version.String()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}))...)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var c cli
	answered := false // by --help or --version
	parser := newParser(&c, kong.Writers(stdout, stderr), kong.Exit(func(int) { answered = true }))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if answered {
		return 0
	}
	if err != nil {
		fmt.Fprintf(stderr, "unsay-relay: %v\nRun unsay-relay --help for the commands and their flags.\n", withoutURLs(err, args))
		return 2
	}
	log := slog.New(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: c.LogLevel}))
	if err := command.Run(&app{ctx: ctx, out: stdout, notes: stderr, log: log}); err != nil {
		fmt.Fprintf(stderr, "unsay-relay: %v\n", err)
		return 1
	}
	return 0
}

// withoutURLs keeps a slip, such as a space for an =, from putting a target or a password in a log.
func withoutURLs(err error, args []string) string {
	text := err.Error()
	for _, arg := range args {
		if strings.Contains(arg, "://") || strings.Contains(arg, "mailto:") {
			text = strings.ReplaceAll(text, "unexpected argument "+arg, "unexpected argument: a URL with no flag before it, or with a space where an = belongs")
		}
	}
	return text
}

// baseURL is the address at which members reach the relay, with no trailing slash.
type baseURL string

func (b *baseURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	if len(text) > 0 && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(string(text), "?# ")) {
		return errors.New("give the address that members will use, such as https://relay.example or http://127.0.0.1:8080")
	}
	*b = baseURL(strings.TrimRight(string(text), "/"))
	return nil
}
