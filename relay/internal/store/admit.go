package store

import (
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// TopicError is a refusal, and the revision that it is about.
type TopicError struct {
	Topic   string
	Version record.Version
	Err     error
}

// Error leaves out the topic, which must not reach a log.
func (e *TopicError) Error() string { return e.Err.Error() }

func (e *TopicError) Unwrap() error { return e.Err }

// ConflictError means that prev is not the topic's current revision.
type ConflictError struct {
	Current Revision // version 0 if the topic has none
}

func (*ConflictError) Error() string { return "prev is not the current revision" }

// DivergedError means that devices hold lost revisions which resolves does not name.
type DivergedError struct {
	Current  Revision // version 0 if the topic has none
	Diverged []wire.Divergence
}

func (*DivergedError) Error() string { return "a device holds a revision that the relay has lost" }

// DropsStagesError means that stages still to come would be lost, and the author has not said so.
type DropsStagesError struct {
	Current Revision
	Dropped []record.Stage
}

func (*DropsStagesError) Error() string { return "the revision would drop stages" }

// StageStartedError means that a stage has started since the revision was signed, whose
// words it would replace though its author has not seen them in force.
type StageStartedError struct {
	Current Revision
}

func (*StageStartedError) Error() string { return "a stage has started since the revision was signed" }

// Write is a revision whose signature the caller has verified, and what came with it.
type Write struct {
	record.Signed
	// Beside is a tell that had to be left out of the claims.
	Beside record.Tell
	// DropStages means that the topic's future stages are meant to go.
	DropStages bool
	// Objection is the caller's reason, if any, to refuse it unless it is stored already.
	Objection error
}

func (w Write) refused(err error) error { return &TopicError{w.Topic, w.Version, err} }

// admits returns the reason that w cannot follow the head r at now, if there is one.
func (r Revision) admits(w Write, now time.Time) error {
	switch {
	case w.Objection != nil:
		return w.Objection
	case w.Prev != r.Hash:
		return &ConflictError{r}
	case w.Version != r.Version+1:
		return ErrWrongVersion
	case r.Audience != "" && w.Audience != r.Audience:
		return ErrAudienceFixed
	case len(r.Stages) == 0:
		return nil
	}
	// A stop holds whichever words it finds.
	if w.Action == record.Set && r.StageAt(time.Unix(w.IssuedAt, 0)) < r.StageAt(now) && w.At(now).Text != r.At(now).Text {
		return &StageStartedError{r}
	}
	if dropped := r.Dropped(w.Claims, now); len(dropped) > 0 && !w.DropStages {
		return &DropsStagesError{r, dropped}
	}
	return nil
}
