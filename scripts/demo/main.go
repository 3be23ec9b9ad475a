// Demo shows Unsay's main job through the real binaries, and fails if any of it
// does not happen. It needs only Go:
//
//	go run ./scripts/demo
//
// With --serve it stays up instead, and prints a link to a page where you can try it yourself.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// speakingPace is the time a word takes, at about 180 words a minute.
const speakingPace = 330 * time.Millisecond

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "\ndemo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	flags := flag.NewFlagSet("demo", flag.ContinueOnError)
	flags.SetOutput(stderr)
	pace := flags.Duration("pace", speakingPace, "time per spoken word; 0 prints at once")
	stayUp := flags.Bool("serve", false, "stay up, and print a link to the console beside the patient's speaker")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; try --help", flags.Arg(0))
	}

	fmt.Fprintln(stderr, "Building and starting the relay and the plugin. The first build can take a minute.")
	w, err := openWard()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.close()) }()
	if *stayUp {
		return serve(ctx, w, *pace, stdout, stderr)
	}
	return play(ctx, w, &transcript{out: stdout}, *pace)
}
