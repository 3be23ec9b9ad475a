package announce

import (
	"context"
	"errors"
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

const (
	// conversation is how long after asking a listener is taken to be near, and awake.
	conversation = dialogue.Conversation
	// poll finds what wakes nobody: an end date, the morning, another process's servings.
	poll = time.Second
	// courtesy is how long what can wait does so for a loudspeaker that is in use.
	courtesy = 30 * time.Second
	// A route that made no sound is tried again for ever: soon, unless that could get this machine banned.
	silentRetry, slowestSilentRetry, tokenRetry = 500 * time.Millisecond, 5 * time.Second, 5 * time.Minute
	// One that failed part-way may have been heard, so its retries thin out.
	brokenRetry, slowestBrokenRetry = 5 * time.Second, 30 * time.Minute
)

// emptyRoomRetries are the waits after tries that nobody is known to have heard. After the last, a person must call.
var emptyRoomRetries = []time.Duration{time.Minute, 3 * time.Minute, 10 * time.Minute, 30 * time.Minute}

// Announcer speaks first to its device's listener.
type Announcer struct {
	Device   *device.Device
	Dialogue *dialogue.Dialogue
	Route    Route
	Quiet    Quiet

	changed <-chan struct{}
	round   round
	spokeAt time.Time
	fault   string // the last one logged
}

// round is the tries at one lot of debts. Anything new starts another.
type round struct {
	debts                   debts
	first, next             time.Time
	unheard, silent, broken int
}

// Run announces until ctx ends.
func (a *Announcer) Run(ctx context.Context) {
	changed, stop := a.Device.Watch()
	defer stop()
	a.changed = changed
	for ctx.Err() == nil {
		if s := a.look(); a.ready(s) {
			a.try(ctx, s)
			continue
		}
		wait := poll
		if until := time.Until(a.round.next); until > 0 {
			wait = min(wait, until)
		}
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// ready reports whether it is time for a try.
func (a *Announcer) ready(s situation) bool {
	if s.unknown {
		return false
	}
	fresh := s.debts.revisedSince(a.round.debts)
	if fresh {
		a.round = round{}
	}
	a.round.debts = s.debts
	// Whoever has just been spoken to must not keep those words all night.
	awake := s.near || !a.spokeAt.IsZero() && a.round.unheard == 0 && time.Since(a.spokeAt) < conversation
	if len(s.debts) == 0 || s.quiet && !s.urgent && !awake {
		return false
	}
	return a.round.unheard <= len(emptyRoomRetries) && !time.Now().Before(a.round.next)
}

func (a *Announcer) try(ctx context.Context, s situation) {
	if a.round.first.IsZero() {
		a.round.first = time.Now()
	}
	if !a.Device.Healthy() {
		a.Device.Confirm(ctx)
	}
	// Cutting into another answer could lose a correction that it carries.
	voice, err := a.Route.Open(ctx, s.urgent || s.justTold || time.Since(a.round.first) >= courtesy)
	if err != nil {
		a.failed(ctx, err, false)
		return
	}
	defer voice.Close()
	text, serving, s := a.compose()
	if text == "" {
		a.round.next = time.Now().Add(poll)
		return
	}
	a.round.debts = s.debts

	current, stopWatching := a.whileCurrent(ctx, s.debts)
	defer stopWatching()
	err = voice.Say(ctx, text, current.Done())
	if errors.Is(err, ErrNotStarted) {
		a.settle(func() { a.Dialogue.Abandon(serving) })
		a.failed(ctx, err, false)
		return
	}
	var evidence wire.Evidence
	answer := Silence
	switch {
	case err != nil, serving == "": // on a full disk nothing can be settled
	case s.near || a.look().near:
		evidence = wire.EvidenceAnnounced
	case current.Err() == nil:
		if answer = voice.Ask(current, speech.DidYouHear.Say().Spoken); answer == Yes {
			evidence = wire.EvidenceAcknowledged
		}
	}
	a.settle(func() { a.Dialogue.Announced(serving, evidence) })
	a.spokeAt = time.Now()

	switch {
	case evidence != "":
		a.Device.Log.Info("announced", "evidence", evidence)
		a.fault = ""
		a.retryUnheard(false) // in case that has not settled all of it
	case current.Err() != nil:
		a.round = round{}
	case err != nil:
		a.failed(ctx, err, true)
	default:
		a.retryUnheard(answer == No)
		a.fault = ""
		a.Device.Log.Info("announced, but nobody is known to have heard, so it stays owed", "triesLeft", len(emptyRoomRetries)+1-a.round.unheard)
	}
}

// compose records and words all that is due. It gives the turn up before any audio.
func (a *Announcer) compose() (text, serving string, s situation) {
	defer a.Dialogue.TakeTurn()()
	_ = a.Device.View(func(v device.View) { // with no plan there is nothing to say
		v.Heard.Aloud = true
		if s = a.situation(v); len(s.debts) > 0 {
			reply := a.Dialogue.Compose(v, dialogue.Question{All: true})
			text, serving = reply.Say().Spoken, reply.Serving
		}
	})
	a.Dialogue.AwaitReport()
	return text, serving, s
}

func (a *Announcer) settle(report func()) {
	defer a.Dialogue.TakeTurn()()
	report()
}

// whileCurrent returns a context that ends when there is more to say than said.
func (a *Announcer) whileCurrent(ctx context.Context, said debts) (current context.Context, stop func()) {
	current, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		for current.Err() == nil {
			if s := a.look(); s.noPlan || s.debts.rewordedSince(said) {
				return
			}
			select {
			case <-a.changed:
			case <-time.After(poll):
			case <-current.Done():
			}
		}
	}()
	return current, func() {
		cancel()
		<-done
	}
}

func (a *Announcer) retryUnheard(atOnce bool) {
	r := &a.round
	if r.unheard < len(emptyRoomRetries) && !atOnce {
		r.next = time.Now().Add(emptyRoomRetries[r.unheard])
	}
	r.unheard, r.silent, r.first = r.unheard+1, 0, time.Time{}
}

func (a *Announcer) failed(ctx context.Context, err error, started bool) {
	r := &a.round
	var wait time.Duration
	switch {
	case started:
		wait, r.broken = min(brokenRetry<<min(r.broken, 16), slowestBrokenRetry), r.broken+1
	case errors.Is(err, errToken):
		wait = tokenRetry
	default:
		wait, r.silent = min(silentRetry<<min(r.silent, 16), slowestSilentRetry), r.silent+1
	}
	r.next = time.Now().Add(wait)
	if ctx.Err() == nil && err.Error() != a.fault {
		a.fault = err.Error()
		a.Device.Log.Warn("cannot announce; it stays owed, and will be tried again", "cause", err)
	}
}
