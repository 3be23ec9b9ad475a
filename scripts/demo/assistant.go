package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// An assistant is a voice host whose voice is the transcript.
type assistant struct {
	*rig.Host
	transcript *transcript
	pace       time.Duration
}

// cueWord is how many words of an answer are out when the physio acts.
const cueWord = 4

// say speaks a reply until it ends or a correction is announced, and returns when
// it stopped if it was cut off. It knows nothing of cue, which it starts mid-sentence.
func (a *assistant) say(ctx context.Context, reply rig.Reply, cue func()) (cutAt time.Time, err error) {
	words := strings.Fields(reply.Speech)
	if len(words) == 0 || cue != nil && len(words) < cueWord {
		return cutAt, errors.New("the plugin gave too little to say: " + reply.Text)
	}
	seen, pace := len(a.Updates()), a.pace
	a.transcript.begin("Assistant")
	defer a.transcript.end()
	for i, word := range words {
		a.transcript.word(word)
		if cue != nil && i+1 == cueWord {
			go cue()
			pace = max(pace, speakingPace) // a hurried demo must still be talking when the change lands
		}
		for spoken := time.After(pace); spoken != nil; {
			updates, more := a.Watch()
			if slices.ContainsFunc(updates[seen:], func(u rig.Update) bool { return u.URI == rig.Corrections }) {
				cutAt = time.Now()
				a.transcript.word("—")
				return cutAt, a.report(reply, "interrupted")
			}
			if len(updates) > seen {
				pace = a.pace
			}
			select {
			case <-ctx.Done():
				return cutAt, errors.New("stopped")
			case <-more:
			case <-spoken:
				spoken = nil
			}
		}
	}
	return cutAt, a.report(reply, "finished")
}

// sayAll is say for words that nothing should cut off.
func (a *assistant) sayAll(ctx context.Context, reply rig.Reply, cue func()) error {
	cutAt, err := a.say(ctx, reply, cue)
	if err == nil && !cutAt.IsZero() {
		return errors.New("the assistant was interrupted, though the words had not changed")
	}
	return err
}

// report does nothing for a host that runs without --playback-reports.
func (a *assistant) report(reply rig.Reply, outcome string) error {
	if reply.PlaybackID == "" {
		return nil
	}
	result, err := a.Report(reply.PlaybackID, outcome)
	if err == nil && result.IsError {
		return errors.New(result.Text)
	}
	return err
}

// answer looks up the topic of a question.
func (a *assistant) answer(question, topic string) (rig.Reply, error) {
	a.transcript.turn("Ada", "%s", question)
	return a.Ask(topic)
}
