// Unsayctl is the command line of a relay's admins and authors: it enrols
// members, signs and publishes revisions, and shows whether they arrived.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // patients' zones, on machines that have no database of them

	"github.com/alecthomas/kong"

	"github.com/unsay/unsay/shared/version"
)

// Exit codes, which docs/clinicians.md promises to scripts.
const (
	exitFailed       = 1 // for a revision: it was not published
	exitUsage        = 2
	exitNotDelivered = 3 // published, and --wait did not see it delivered
	exitUnknown      = 4 // sent, and it may or may not be stored
)

type cli struct {
	Home    string           `help:"Folder for this member's tokens and signing key. The default is unsayctl in your config directory." placeholder:"DIR"`
	JSON    bool             `help:"Print the result as JSON."`
	Version kong.VersionFlag `help:"Print the version." env:"-"`

	Join   joinCmd   `cmd:"" group:"Getting started" help:"Enrol with an admin's or an author's invite." example:"join 'https://relay.example/join#SECRET'"`
	Whoami whoamiCmd `cmd:"" group:"Getting started" help:"Show who this home is on its relay." example:"whoami"`

	Publish  publishCmd  `cmd:"" group:"Instructions" help:"Give or change an instruction." example:"publish margaret 'Weight bearing' 'Full weight-bearing as tolerated.' --wait"`
	Confirm  confirmCmd  `cmd:"" group:"Instructions" help:"Keep the same words with a new review date. It interrupts nobody." example:"confirm margaret 'Weight bearing' --stale-after '25 Sep 2027'"`
	Withdraw withdrawCmd `cmd:"" group:"Instructions" help:"End an instruction, and name any that replaces it." example:"withdraw margaret exercises 'Rest until your physio calls.'"`
	Plan     planCmd     `cmd:"" group:"Instructions" help:"Show a patient's current instructions." example:"plan margaret"`
	History  historyCmd  `cmd:"" group:"Instructions" help:"Show every revision of a topic, newest first." example:"history margaret 'Weight bearing'"`
	Verify   verifyCmd   `cmd:"" group:"Instructions" help:"Recheck a patient's hash chains and signatures, on the relay and here." example:"verify margaret"`

	Apply    applyCmd    `cmd:"" group:"Whole plans" help:"Publish a plan table or a protocol, as one change set for each patient." example:"apply --protocol example-hip-replacement --patient margaret --start '25 Sep 2027'"`
	Protocol protocolCmd `cmd:"" group:"Whole plans" help:"Keep plan tables on the relay for the whole team." example:"protocol list"`
	Import   importCmd   `cmd:"" group:"Whole plans" help:"Turn FHIR R4 JSON into a plan table. It publishes nothing." example:"import discharge.json"`
	Find     findCmd     `cmd:"" group:"Whole plans" help:"Search the current and scheduled words of all your patients." example:"find rivaroxaban"`

	Worklist worklistCmd `cmd:"" group:"Delivery" help:"List the patients who need a person, most urgent first." example:"worklist"`
	Receipts receiptsCmd `cmd:"" group:"Delivery" help:"Show how far each instruction has got." example:"receipts margaret"`
	Overdue  overdueCmd  `cmd:"" group:"Delivery" help:"List the changes that someone should telephone about." example:"overdue"`
	Handled  handledCmd  `cmd:"" group:"Delivery" help:"Record that you told the patient yourself." example:"handled margaret 'Weight bearing' 'Spoke to her at 3 pm.'"`

	Callbacks  callbacksCmd  `cmd:"" group:"Delivery" help:"Show a patient's requests for a call, newest first." example:"callbacks margaret"`
	CalledBack calledBackCmd `cmd:"" group:"Delivery" help:"Record the call that a patient asked for." example:"called-back margaret k3v7q2xa 'Went through her exercises.'"`

	Patient patientCmd `cmd:"" group:"People" help:"Add, edit, list, discharge and erase patients." example:"patient list"`
	Invite  inviteCmd  `cmd:"" group:"People" help:"Make a single-use invite." example:"invite author --label 'Your physio' --patient margaret"`
	Invites invitesCmd `cmd:"" group:"People" help:"List and cancel invites that have not been used." example:"invites"`
	Members membersCmd `cmd:"" group:"People" help:"List, name and review admins, authors and devices." example:"members"`
	Grant   grantCmd   `cmd:"" group:"People" help:"Let an author publish for a patient." example:"grant 'Your physio' --patient margaret"`
	Revoke  revokeCmd  `cmd:"" group:"People" help:"End a membership, or one grant." example:"revoke 'Kitchen speaker'"`
	Audit   auditCmd   `cmd:"" group:"People" help:"Show writes, refusals and membership changes, newest first." example:"audit --patient margaret"`
}

// app is what every command runs with. Results go to out, and progress, warnings
// and errors to log.
type app struct {
	ctx      context.Context
	home     home
	json     bool
	in       io.Reader
	out, log printer
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var c cli
	a := &app{ctx: ctx, in: stdin, out: printer{stdout}, log: printer{stderr}}
	answered := false // by --help or --version
	parser := newParser(&c, kong.Writers(stdout, stderr), kong.Exit(func(int) { answered = true }))
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	command, err := parser.Parse(args)
	if answered {
		return 0
	}
	if err != nil {
		a.explainUsage(err)
		return exitUsage
	}
	if flag := repeated(command); flag != "" {
		a.log.line("unsayctl: --%s takes one value, and was given more; run the command once for each", flag)
		return exitUsage
	}
	a.json = c.JSON
	if a.home, err = findHome(c.Home); err == nil {
		err = command.Run(a)
	}
	if err == nil {
		return 0
	}
	return a.explain(err)
}

func newParser(c *cli, options ...kong.Option) *kong.Kong {
	return kong.Must(c, append(options, kong.Name("unsayctl"), kong.DefaultEnvars("UNSAY"),
		kong.Description("Publish care instructions to an Unsay relay, and see whether they arrived."),
		kong.Vars{"version": "unsayctl " + version.String()},
		kong.Help(help), kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}))...)
}

// repeated finds a flag that was given two values, of which kong would keep the
// last: revoking two patients at once would leave the first one granted.
func repeated(ctx *kong.Context) string {
	seen := map[*kong.Flag]bool{}
	for _, step := range ctx.Path {
		if f := step.Flag; f != nil && !f.IsCumulative() && !f.IsBool() && f.Name != "home" {
			if seen[f] {
				return f.Name
			}
			seen[f] = true
		}
	}
	return ""
}

func help(options kong.HelpOptions, ctx *kong.Context) error {
	fmt.Fprintf(ctx.Stdout, "Example: unsayctl %s\n\n", example(ctx))
	return kong.DefaultHelpPrinter(options, ctx)
}

func example(ctx *kong.Context) string {
	if command := ctx.Selected(); command != nil {
		return command.Tag.Get("example")
	}
	return "publish margaret 'Weight bearing' 'Full weight-bearing as tolerated.'"
}

func (a *app) explainUsage(err error) {
	message := err.Error()
	if strings.Contains(message, "/join#") {
		message = "an invite does not go there; pass it to unsayctl join, alone and in quotes"
	}
	a.log.line("unsayctl: %s", message)
	parse, ok := errors.AsType[*kong.ParseError](err)
	if !ok || parse.Context == nil || parse.Context.Selected() == nil {
		a.log.line("Run unsayctl --help for the commands.")
		return
	}
	switch command := parse.Context.Selected(); {
	case strings.HasPrefix(message, "unexpected argument") && command.Leaf():
		a.log.line("Put quotes around anything that has a space in it.")
	case strings.HasPrefix(message, "unknown flag") && len(command.Positional) > 2:
		a.log.line("If the text starts with a dash, put -- before it.")
	}
	a.log.line("Example: unsayctl %s", example(parse.Context))
}
