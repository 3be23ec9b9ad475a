package announce

import (
	"context"
	"errors"
	"strings"
	"time"
)

// Route is a way to the household's loudspeaker. Its errors are logged, so they hold neither words nor tokens.
type Route interface {
	// Check describes the route, or says what to fix. It makes no sound.
	Check(ctx context.Context) (string, error)
	// Open gets ready for one announcement. Unless cutIn is set, it leaves a loudspeaker that is in use alone.
	Open(ctx context.Context, cutIn bool) (Voice, error)
}

// Voice makes one announcement.
type Voice interface {
	// Say returns nil once all of text has been announced. If it can, it stops when outdated is closed.
	Say(ctx context.Context, text string, outdated <-chan struct{}) error
	// Ask puts a question to the room, if it can.
	Ask(ctx context.Context, question string) Answer
	Close()
}

// Answer is what the room said to a question.
type Answer int

// The answers. Silence also stands for anything that was not understood.
const (
	Silence Answer = iota
	Yes
	No
)

var (
	// ErrNotStarted marks an error from Say after which none of the text was played, or can be.
	ErrNotStarted = errors.New("nothing was said")
	errBusy       = errors.New("the satellite is busy")
	errToken      = errors.New("the token was refused; make a long-lived access token in your Home Assistant profile, under Security")
)

// speechLimit is how long text may take before its route counts as hung.
func speechLimit(text string) time.Duration { return time.Minute + words(text)*time.Second }

func words(text string) time.Duration { return time.Duration(len(strings.Fields(text))) }
