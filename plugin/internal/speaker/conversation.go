// Package speaker is a small voice host: ask for a topic, hear it, be interrupted.
// It knows the plugin only through MCP, so it is also a model for other hosts.
//
// One loop does all the speaking, so the order is always: stop, report, read, say.
//
// It is always in conversation, so it speaks a correction at any hour. Text shown to its end, or audio
// written to a file, is reported as played, and a muted loudspeaker cannot be told from a working one.
// A system engine gives no sign of its first sound, so words count as possibly heard from its launch.
// After kill -9 on macOS or Windows, the engine finishes its sentence.
package speaker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/speech"
)

// The pause after a failure doubles from the shortest to the longest, until there has been none for a while.
const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 5 * time.Second
	recovered     = time.Minute
)

// What a listener may type besides a question.
var (
	yes   = regexp.MustCompile(`(?i)^(y|yes|yeah|yep)(,? please)?[.!]*$`)
	no    = regexp.MustCompile(`(?i)^(n|no|nope)(,? thanks|,? thank you)?[.!]*$`)
	again = regexp.MustCompile(`(?i)^(please |sorry,? )?((say (that|it) )?again|repeat( that| it)?|pardon)(,? please)?[.!?]*$`)
)

// Config is what a conversation needs.
type Config struct {
	// Plugin returns a new `unsay serve --playback-reports`, not yet started.
	Plugin   func() *exec.Cmd
	Voice    Voice
	Keyboard io.Reader
	Screen   *Screen
}

// question is what the listener asked and has not yet been told in full.
type question struct {
	typed string
	uri   string // once the plugin has named it
}

type conversation struct {
	Config
	plugin *plugin
	typed  <-chan string // nil once the keyboard has closed

	due        bool // a correction may be owed
	question   *question
	guess      string  // the topic that the listener has been asked to confirm
	unreported *report // kept for the next plugin, if this one dies first

	topics    []string // in the order first shown, so that a number keeps its meaning
	staleMenu bool
	wantsMenu bool

	setbackPause time.Duration
	lastSetback  time.Time
}

// Run holds a conversation until ctx ends, or until the keyboard has closed and
// there is nothing left to say. It may leave a goroutine reading the keyboard.
func Run(ctx context.Context, config Config) error {
	c := &conversation{Config: config, typed: readLines(config.Keyboard), wantsMenu: true}
	if err := c.launch(ctx); err != nil {
		return err
	}
	defer func() {
		if c.unreported != nil {
			_ = c.report(ctx) // no report means the same as interrupted
		}
		c.plugin.close()
	}()
	for ctx.Err() == nil && c.Screen.err == nil {
		var err error
		switch {
		case c.plugin.ended():
			c.plugin.close()
			c.Screen.note("The plugin stopped. Starting it again.")
			c.pause(ctx)
			err = c.launch(ctx)
		case c.unreported != nil:
			err = c.report(ctx)
		case c.due:
			err = c.correct(ctx)
		case c.wantsMenu || c.staleMenu:
			err = c.showMenu(ctx)
		case c.question != nil:
			err = c.answer(ctx)
		case c.typed == nil:
			return nil
		default:
			c.idle(ctx)
		}
		if err != nil && ctx.Err() == nil {
			if c.typed == nil {
				return err // nobody is waiting for another attempt
			}
			c.Screen.note(err.Error())
			c.pause(ctx)
		}
	}
	return c.Screen.err
}

func readLines(keyboard io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		r := bufio.NewReader(keyboard)
		for continued := false; ; {
			line, more, err := r.ReadLine()
			if err != nil {
				return
			}
			if !continued { // no topic is longer than the buffer
				lines <- strings.TrimSpace(string(line))
			}
			continued = more
		}
	}()
	return lines
}

func (c *conversation) launch(ctx context.Context) error {
	p, err := startPlugin(ctx, c.Plugin())
	if err == nil {
		c.plugin, c.due, c.staleMenu = p, true, true
	}
	return err
}

func (c *conversation) hear(line string, open bool) {
	guess := c.guess
	c.guess = ""
	switch {
	case !open:
		c.typed = nil
	case guess != "" && yes.MatchString(line):
		c.question = &question{typed: guess}
	case line == "", yes.MatchString(line), no.MatchString(line):
		c.question, c.wantsMenu = nil, true
	default:
		c.question = &question{typed: line}
	}
}

func (c *conversation) idle(ctx context.Context) {
	c.Screen.prompt()
	select {
	case line, open := <-c.typed:
		c.Screen.entered()
		c.hear(line, open)
	case <-c.plugin.changed:
		c.due = true
	case <-c.plugin.listChanged:
		c.staleMenu = true
	case <-c.plugin.exited:
	case <-ctx.Done():
	}
}

func (c *conversation) pause(ctx context.Context) {
	if time.Since(c.lastSetback) > recovered {
		c.setbackPause = 0
	}
	c.setbackPause, c.lastSetback = min(max(2*c.setbackPause, shortestPause), longestPause), time.Now()
	select {
	case <-time.After(c.setbackPause):
	case line, open := <-c.typed:
		c.hear(line, open)
	case <-ctx.Done():
	}
}

// overtaken reports whether a change was announced since it was last called.
func (c *conversation) overtaken() bool {
	select {
	case <-c.plugin.changed:
		c.due = true
		return true
	default:
		return false
	}
}

// correct makes one attempt at saying what is owed.
func (c *conversation) correct(ctx context.Context) error {
	c.overtaken() // the read covers those
	r, err := c.plugin.corrections(ctx)
	if err != nil {
		return err
	}
	if c.due = false; r.Speech == "" {
		return nil
	}
	finished, err := c.play(ctx, r)
	if !finished {
		c.due = true
	} else if q := c.question; q != nil && r.corrects(q.uri) {
		c.question = nil // the retraction gave the current words
	}
	return err
}

var asksForCall = regexp.MustCompile(`(?i)^(?:please,? )?(?:(?:can|could) (?:you|someone) (?:please )?)?(?:call|ring|phone) me(?: back)?(?: about (.+?))?(?:,? please)?[.!?]*$`)

// toolFor returns the call that answers a typed line.
func (c *conversation) toolFor(typed string) (tool string, arguments map[string]any) {
	tool = "get_instruction"
	if again.MatchString(typed) && !slices.Contains(c.topics, typed) {
		return "repeat_last", nil
	} else if call := asksForCall.FindStringSubmatch(typed); call != nil {
		tool, typed = "request_callback", call[1]
	}
	if n, err := strconv.Atoi(typed); err == nil && n >= 1 && n <= len(c.topics) {
		typed = c.topics[n-1]
	}
	return tool, map[string]any{"topic": typed}
}

// answer makes one attempt at the question. It stays, to be fetched afresh, if a change gets in the way.
func (c *conversation) answer(ctx context.Context) error {
	if c.overtaken() {
		return nil
	}
	q := c.question
	tool, arguments := c.toolFor(q.typed)
	r, err := c.plugin.call(ctx, tool, arguments)
	if err != nil {
		return err
	}
	q.uri = r.URI
	finished := true
	if r.Speech != "" {
		finished, err = c.play(ctx, r)
	}
	c.due = c.due || (!finished && len(r.Corrections) > 0)
	if c.question != q {
		return err
	}
	if finished || err != nil {
		c.question = nil
	}
	switch {
	case !finished, tool != "get_instruction":
	case len(r.Nearest) > 0:
		c.guess = r.Nearest[0].Topic
		c.Screen.note(fmt.Sprintf("Did you mean %s? Type yes or no.", speech.Name(c.guess, r.Nearest[0].Title)))
	case r.URI == "" && !r.Confirmed: // the topic may well exist
		c.Screen.note(r.Error)
	case r.URI == "" || r.Audience == "assistant":
		c.Screen.note("I found no such topic. If none of these fits, please ask your care team.")
		c.wantsMenu = true
	}
	return err
}

// play says a reply until something cuts it, and leaves a report of what happened.
func (c *conversation) play(ctx context.Context, r reply) (finished bool, err error) {
	outcome := notStarted
	if !c.overtaken() {
		outcome, err = c.say(ctx, r)
	}
	c.unreported = &report{r.PlaybackID, outcome}
	return outcome == played, err
}

func (c *conversation) say(ctx context.Context, r reply) (outcome, error) {
	speaking, stop := context.WithCancel(ctx)
	defer stop()
	var began bool
	done := make(chan error)
	go func() {
		done <- c.Voice.Say(speaking, r.Spoken, func(words string) {
			if words == r.Spoken { // beside a real voice, the screen has the clinician's own spelling
				words = r.Speech
			}
			c.Screen.say(words, !began)
			began = true
		})
	}()
	for exited := c.plugin.exited; ; {
		select {
		case <-c.plugin.changed:
			c.due = true
			stop()
		case <-exited: // nothing could correct these words now
			exited = nil
			stop()
		case line, open := <-c.typed:
			if c.hear(line, open); open {
				stop()
			}
		case err := <-done:
			return c.conclude(began, speaking.Err() != nil, err)
		}
	}
}

// conclude errs toward interrupted, which keeps both wordings in the ledger.
func (c *conversation) conclude(began, stopped bool, err error) (outcome, error) {
	if stopped {
		err = nil
	} else if err != nil {
		err = fmt.Errorf("the words were not spoken in full: %w", err)
	}
	switch {
	case !began:
		return notStarted, err
	case stopped || err != nil || c.Screen.err != nil:
		c.Screen.end(" [stopped]")
		return interrupted, err
	}
	c.Screen.end("")
	return played, nil
}

// report also works on the way out, so that the last words are accounted for.
func (c *conversation) report(ctx context.Context) error {
	if r := c.unreported; r.id != "" {
		if _, err := c.plugin.call(context.WithoutCancel(ctx), "report_playback", map[string]any{"id": r.id, "outcome": r.outcome}); err != nil {
			return err
		}
	}
	c.unreported = nil
	return nil
}

func (c *conversation) showMenu(ctx context.Context) error {
	r, err := c.plugin.call(ctx, "list_topics", nil)
	if err != nil {
		return err
	}
	// A correction that leads the list is said by itself, from a read of its own.
	c.unreported, c.due = &report{r.PlaybackID, notStarted}, len(r.Corrections) > 0 && r.PlaybackID != ""
	show, titles := c.wantsMenu, map[string]string{}
	c.wantsMenu, c.staleMenu = false, false
	for _, t := range r.Topics {
		titles[t.Topic] = t.Title
		if t.Audience != "assistant" && !slices.Contains(c.topics, t.Topic) {
			c.topics, show = append(c.topics, t.Topic), true
		}
	}
	switch {
	case r.Error != "":
		c.Screen.note(r.Error)
	case !show:
	case len(c.topics) > 0:
		c.Screen.note("Type a topic or its number, or “call me”. Enter stops the voice, and Ctrl-C quits.")
		for i, topic := range c.topics {
			c.Screen.note(fmt.Sprintf("%3d  %s", i+1, speech.Name(topic, titles[topic])))
		}
	case r.Confirmed:
		c.Screen.note("The care plan has no instructions yet.")
	default:
		c.Screen.note("The care plan has not been fetched yet. If no topics appear, run unsay doctor.")
	}
	return nil
}
