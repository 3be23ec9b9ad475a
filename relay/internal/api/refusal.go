package api

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/relay/internal/share"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// detailedProblem words the refusals that carry more than their cause, or returns nil.
func detailedProblem(err error) (p *wire.Problem) {
	if e, ok := errors.AsType[*store.ConflictError](err); ok {
		p = conflictProblem(e.Current)
	} else if e, ok := errors.AsType[*store.DivergedError](err); ok {
		p = refuse(wire.CodeDiverged, "", "")
		p.Current, p.Diverged = e.Current.DescribeIfAny(time.Now()), e.Diverged
	} else if e, ok := errors.AsType[*store.DropsStagesError](err); ok {
		p = refuse(wire.CodeDropsStages, "", fmt.Sprintf("This would drop or reword %d of the topic's later stages.", len(e.Dropped)))
		p.Current = e.Current.DescribeIfAny(time.Now())
	} else if e, ok := errors.AsType[*store.StageStartedError](err); ok {
		p = refuse(wire.CodeConflict, "iat", "A stage has started since this was signed, and the patient may have been told its words.")
		p.Current = e.Current.DescribeIfAny(time.Now())
	} else if errors.Is(err, store.ErrNoReplacement) {
		p = refuse(codeInvalidRevision, "replacedBy", "replacedBy must name a spoken instruction that is in force, or that the same change set brings in.")
	} else if e, ok := errors.AsType[*care.PassedOnError](err); ok {
		p = conflictProblem(e.Current)
		p.Field, p.Detail = "hash", "The words have changed since the ones that you passed on. Tell the patient the current words, then record that."
	} else if e, ok := errors.AsType[*care.SkewError](err); ok {
		p = refuse(codeClockSkew, "", "The revision's iat is "+describeSkew(e.Seconds)+" the relay's clock, and the limit is 10 minutes.")
	} else if e, ok := errors.AsType[*care.WordingError](err); ok {
		p = refuse(wire.CodeWording, "", fmt.Sprintf("%q could be misread or misheard.", e.Blocking.Words))
		p.Findings = e.Findings
	} else if e, ok := errors.AsType[*care.TooOldError](err); ok {
		p = refuse(codeDeviceTooOld, e.Field, fmt.Sprintf("The Unsay on %s is too old to read this revision's %s.", strings.Join(e.Devices, " and "), e.Field))
		if e.Field == record.ClaimStages { // which no preview can leave out
			p.Detail = fmt.Sprintf("The Unsay on %s is too old to follow stages. Upgrade and restart Unsay there, or publish each wording on its day.", strings.Join(e.Devices, " and "))
		}
	} else if errors.Is(err, share.ErrSpent) {
		p = refuse(wire.CodeRateLimited, "", "You are asking for more at once than one member's share of this relay. Ask for one thing at a time.")
	} else if errors.Is(err, care.ErrTooLarge) {
		p = refuse(codeTooLarge, "", "The revision is over 32 KiB, which it need not be if its JSON escapes no letters.")
	}
	return p
}

func describeSkew(seconds int64) string {
	const century = 100 * 365 * 24 * 60 * 60
	switch {
	case seconds > century:
		return "in milliseconds, or over a century ahead of"
	case seconds > 0:
		return speech.Age(time.Duration(seconds)*time.Second) + " ahead of"
	}
	return speech.Age(time.Duration(-seconds)*time.Second) + " behind"
}

// conflictProblem tells an author that the topic is at current, and not where they thought.
func conflictProblem(current store.Revision) *wire.Problem {
	happened := fmt.Sprintf("The topic has changed since you read it: it is at version %d.", current.Version)
	if current.Version == 0 {
		happened = "The relay holds no revision of this topic, so the next is version 1, with no prev."
	}
	p := refuse(wire.CodeConflict, "", happened)
	p.Current = current.DescribeIfAny(time.Now())
	return p
}
