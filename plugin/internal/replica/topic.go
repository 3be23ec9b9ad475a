package replica

import (
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

// means reports whether r and o ask the same of the patient, now and later.
func (r Revision) means(o Revision) bool {
	both := slices.MaxFunc([]time.Time{r.Dated(), o.Dated()}, time.Time.Compare)
	a, b := r.At(both), o.At(both)
	return r.Version > 0 && o.Version > 0 && a.Audience == b.Audience && a.Action == b.Action && a.ReplacedBy == b.ReplacedBy &&
		a.EndsAt.Equal(b.EndsAt) && speech.SameWords(a.Text, b.Text) &&
		slices.EqualFunc(a.Stages, b.Stages, func(x, y record.Stage) bool { return x.From.Equal(y.From) && speech.SameWords(x.Text, y.Text) })
}

// Origin is the revision, or the stage of one, that introduced a topic's present words.
type Origin struct {
	Version record.Version `json:"version"`
	Author  string         `json:"author"`
	At      time.Time      `json:"at"`
	JWS     record.Hash    `json:"jws"`
	Stage   int            `json:"stage,omitempty"` // if one started by itself
	Set     string         `json:"set,omitempty"`
}

// Place returns where the words began.
func (o Origin) Place() telling.Place { return telling.Place{Version: o.Version, Stage: o.Stage} }

// Line is the end of a chain of revisions.
type Line struct {
	Head   Revision `json:"head"` // version 0 if no revision could be read
	Origin Origin   `json:"origin"`
	// Requests outlast later revisions, which they bind until the listener is told.
	Requests telling.Requests `json:"requests,omitzero"`
}

func (l Line) extend(r Revision) Line {
	due := l.Head.StageAt(r.Dated())
	l = l.advance(due)
	overtaken := l.Head.Stage > due // out of touch, the device started a stage that r had replaced
	if overtaken {
		l.Requests.Stage = telling.Started(l.Head.Revision, due)
	}
	if overtaken || !speech.Reconfirms(l.Head.Claims, r.Claims, r.Dated()) {
		l.Origin = Origin{Version: r.Version, Author: r.Author, At: r.Dated(), JWS: record.HashOf(r.JWS), Set: r.Set}
	}
	r.Stage = r.StageAt(r.Dated())
	l.Head, l.Requests = r, l.Requests.With(r.Tell, telling.Request{Origin: l.Origin.Version, Stage: l.Origin.Stage, At: r.WrittenAt})
	return l
}

// advance starts the head's stages up to the nth.
func (l Line) advance(n int) Line {
	if s := telling.Started(l.Head.Revision, n); s.Stage > l.Head.Stage {
		l.Origin = Origin{Version: s.Origin, Stage: s.Stage, Author: l.Head.Author, At: s.At, JWS: record.HashOf(l.Head.JWS)}
		l.Requests.Stage = s
	}
	l.Head.Stage = max(l.Head.Stage, n)
	return l
}

// Topic is what the device holds of one instruction.
type Topic struct {
	ID string `json:"id"`
	Line
	// Seq is a position in the log at or after the topic's last revision.
	Seq uint64 `json:"seq"`
	// Ended is set once the relay's clock has certainly passed the end date, and
	// stays set until the next revision: a clock that steps back must not reinstate
	// an instruction, but a clinician must be able to if that clock had run ahead.
	Ended bool `json:"ended,omitempty"`
	// Unreadable means that the relay's newest revision failed verification.
	Unreadable bool `json:"unreadable,omitempty"`
	// Fork is the relay's chain, while the device declines to follow it.
	Fork     *Line `json:"fork,omitempty"`
	Diverged bool  `json:"diverged,omitempty"`
	// Disputed means that another of the patient's devices has diverged, so these words may be older than the last.
	Disputed bool `json:"disputed,omitempty"`
	// Checked is false if the first release wrote the row. It may have doubted what this one can read.
	Checked bool `json:"checked,omitempty"`
	// Passed holds the JWS hashes of replaced words whose replacement the relay
	// has lost. Their prev is current again, so the relay would take a replay.
	Passed []record.Hash `json:"passed,omitempty"`
}

// Held reports whether the device has any words for the topic.
func (t Topic) Held() bool { return t.Head.Version > 0 }

// Spoken reports whether the topic has words meant for the listener.
func (t Topic) Spoken() bool { return t.Head.Audience == record.User }

// Follows reports whether the device's words are the relay's, as of the last sync.
func (t Topic) Follows() bool { return !t.Unreadable && t.Fork == nil }

// Sound reports whether the device's words are the relay's, and nothing casts doubt on those.
func (t Topic) Sound() bool { return t.Follows() && !t.Disputed }

// InDoubt reports whether the relay has lost a revision, and waits for an author to say what applies.
func (t Topic) InDoubt() bool { return t.Diverged || t.Disputed }

// Words returns the present words and their state.
func (t Topic) Words() speech.Words {
	w := speech.Words{Text: t.Head.InForce().Text, State: t.Head.StateAt(t.Head.Dated())}
	if t.Ended {
		w.State = record.Ended
	}
	return w
}

// StaleAt reports whether the present words are past their review date.
func (t Topic) StaleAt(now time.Time) bool {
	c := t.Head.InForce()
	c.Stages = nil // now may be a guess, which starts none
	return c.StaleAt(now)
}

// NextStage returns when the next stage starts, or zero if none is left.
func (t Topic) NextStage() time.Time {
	if left := t.Head.InForce().Stages; len(left) > 0 {
		return left[0].From
	}
	return time.Time{}
}
