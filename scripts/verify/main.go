// Command verify checks Unsay's guarantees against a live relay, with throwaway
// patients and a real plugin.
//
//	UNSAY_INVITE=$(unsay-relay invite --url URL) go run ./scripts/verify --relay URL
//
// It uses up the admin invite, and touches only what it made. At the end, after
// a failure or Ctrl-C too, it erases its patients and revokes its members.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/unsay/unsay/shared/wire"
)

const unchecked = `Not checked, because it cannot be done from outside or would harm a live relay:
  - that an acknowledged write survives kill -9, which depends on how Redis persists and replicates
  - that no device moves backwards after a failover or a restore
  - that what is stored is sealed, and that the key is kept apart from the backups
  - each node behind a load balancer: only those that answered were checked
  - that an alert reaches a person: unsay-relay alert-test sends one
scripts/chaos and the end-to-end tests check the first three on relays of their own.
`

func main() {
	// The signals stay caught, so that a second Ctrl-C does not cut the cleaning up short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	signal.Ignore(syscall.SIGPIPE)
	err := run(ctx, os.Args[1:], os.Getenv("UNSAY_INVITE"), os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "verify:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, inviteFromEnvironment string, out io.Writer) (err error) {
	flags := flag.NewFlagSet("verify", flag.ContinueOnError)
	relay := flags.String("relay", "", "the relay's `URL`; required")
	link := flags.String("invite", "", "an unused admin invite; UNSAY_INVITE keeps it out of the process list")
	if err := flags.Parse(args); err != nil {
		return err
	}
	*link = cmp.Or(*link, inviteFromEnvironment)
	switch {
	case flags.NArg() > 0:
		return errors.New("there is an argument without a flag; see --help")
	case *relay == "":
		return errors.New("name the relay to check, with --relay URL")
	case *link == "":
		return errors.New("put an admin invite in UNSAY_INVITE: `unsay-relay invite --url URL` prints one")
	}
	invite, err := wire.ParseInvite(*link)
	if err != nil {
		return err
	}
	if !strings.EqualFold(invite.Relay, strings.TrimRight(*relay, "/")) {
		return fmt.Errorf("the invite is for %s, not for the relay named by --relay, so it was not sent; make one with that address", invite.Relay)
	}

	t := newTrial(ctx)
	defer func() { err = errors.Join(err, t.cleanUp(out)) }()
	if err := t.setUp(invite); err != nil {
		return fmt.Errorf("set up: %w", err)
	}
	passed, failed := 0, 0
	for _, g := range guarantees {
		fmt.Fprintln(out, g.name)
		for _, a := range g.assertions {
			t.err, t.warning = nil, ""
			a.check(t)
			switch {
			case ctx.Err() != nil:
				return errors.New("interrupted")
			case t.err != nil:
				failed++
				fmt.Fprintf(out, "  FAIL  %s\n        %s\n", a.name, strings.ReplaceAll(t.err.Error(), "\n", "\n        "))
			case t.warning != "":
				fmt.Fprintf(out, "  WARN  %s\n        %s\n", a.name, t.warning)
			default:
				passed++
				fmt.Fprintf(out, "  ok    %s\n", a.name)
			}
		}
	}
	fmt.Fprintf(out, "\n%d passed, %d failed.\n\n%s\n", passed, failed, unchecked)
	if failed > 0 {
		return errors.New("the relay did not keep every guarantee; start with the first failure, since later ones may follow from it")
	}
	return nil
}
