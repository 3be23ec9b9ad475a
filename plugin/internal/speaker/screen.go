package speaker

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Screen shows the conversation. One goroutine at a time may use it.
type Screen struct {
	out      io.Writer
	terminal bool // someone is typing at it, and the terminal echoes them
	prompted bool // the cursor is after a prompt
	err      error
}

// NewScreen returns a screen that writes to out, with prompts if it is a terminal.
func NewScreen(out io.Writer, terminal bool) *Screen { return &Screen{out: out, terminal: terminal} }

func (s *Screen) write(text string) {
	if s.prompted {
		text, s.prompted = "\n"+text, false
	}
	if _, err := io.WriteString(s.out, withoutControls(text)); err != nil && s.err == nil {
		s.err = fmt.Errorf("show the conversation: %w", err)
	}
}

func (s *Screen) note(text string) { s.write(text + "\n") }

func (s *Screen) prompt() {
	if s.terminal && !s.prompted {
		s.write("> ")
		s.prompted = true
	}
}

func (s *Screen) entered() { s.prompted = false }

func (s *Screen) say(words string, first bool) {
	if first {
		words = "Unsay: " + words
	}
	s.write(words)
}

func (s *Screen) end(mark string) { s.write(mark + "\n") }

// withoutControls keeps text from commanding a terminal, or espeak-ng with its control-A.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}
