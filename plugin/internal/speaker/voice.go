package speaker

import (
	"context"
	"strings"
	"time"
)

// Voice says things aloud.
type Voice interface {
	// Say returns nil once all of text has been played, and stops at once when ctx
	// ends. It passes words to show before any of them can be heard, so a Say that
	// never called show has told the listener nothing.
	Say(ctx context.Context, text string, show func(words string)) error
}

// Rate is a speaking pace in words a minute.
type Rate int

// The rates that every engine can keep.
const (
	SlowestRate Rate = 80
	FastestRate Rate = 400
)

// PacedText is a voice with no sound: it shows a word at a time, at its rate.
type PacedText Rate

// Say implements Voice.
func (p PacedText) Say(ctx context.Context, text string, show func(string)) error {
	for word := range strings.SplitAfterSeq(text, " ") {
		if ctx.Err() != nil {
			break
		}
		show(word)
		sleep(ctx, time.Minute/time.Duration(p))
	}
	return ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
