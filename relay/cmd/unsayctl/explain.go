package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/shared/wire"
)

const adviceOnDivergence = "Decide which words are right, and publish them with --resolve."

func adviceOnWording(findings []wire.Finding) string {
	if _, blank := draft.Blocking(findings, true); blank {
		return "Fill in every blank. No flag publishes one."
	}
	return "Reword it, or add --accept-wording if it must be said as written."
}

// failure is an error with what only the command could know.
type failure struct {
	err  error
	code int            // zero means exitFailed
	zone *time.Location // the patient's, or nil
	next []string       // lines that follow the error
}

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

// hinted adds a next step to err.
func hinted(err error, next string) error { return &failure{err: err, next: []string{next}} }

// The flags that set the fields which the relay's problems name.
var flagOfField = map[string]string{
	"staleAfter": "--stale-after", "endsAt": "--ends", "audience": "--audience", "expect": "--expect",
	"timezone": "--timezone", "born": "--born", "name": "--name", "label": "--label", "title": "--title",
	"keepStages": "--keep-stages", "replacedBy": "--replaced-by",
}

// headlines replace details whose next step is for someone who signs claims by hand.
var headlines = map[wire.Code]string{
	wire.CodeWording:     "This wording could be misread or misheard.",
	wire.CodeDropsStages: "This topic has stages still to come, which this would drop.",
	wire.CodeDiverged:    "This topic has diverged: a device holds a revision that the relay has lost.",
}

// explain reports err and returns the exit code.
func (a *app) explain(err error) int {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		f = &failure{}
	}
	message := err.Error()
	p, refused := errors.AsType[*wire.Problem](err)
	if refused && flagOfField[p.Field] != "" {
		if before, after, found := strings.Cut(message, p.Field+" "); found && (before == "" || strings.ToLower(p.Field) != p.Field) {
			message = before + flagOfField[p.Field] + " " + after
		}
	}
	if refused {
		message = cmp.Or(headlines[p.Code], message)
	}
	a.log.line("unsayctl: %s", message)
	if refused {
		a.explainProblem(p, f.zone)
	}
	for _, line := range f.next {
		a.log.line("%s", line)
	}
	if refused && a.json && f.code <= exitFailed {
		_ = a.out.json(p) // stderr has said it already
	}
	return max(f.code, exitFailed)
}

func (a *app) explainProblem(p *wire.Problem, zone *time.Location) {
	a.log.findings(p.Findings)
	if p.Current != nil {
		a.log.line("The relay has %s:", byline(*p.Current, zone))
		a.log.revision(*p.Current, zone)
	}
	a.log.faults(p.Faults)
	for _, advice := range adviceOnFaults(p.Faults) {
		a.log.line("%s", advice)
	}
	a.log.divergences(p.Diverged, zone)
	switch {
	case p.Code == wire.CodeWording:
		a.log.line("%s", adviceOnWording(p.Findings))
	case p.Code == wire.CodeDiverged:
		a.log.line(adviceOnDivergence)
	case p.Code == wire.CodeDropsStages:
		a.log.line("Add --keep-stages to keep them, or --drop-stages if they are meant to go. To change them, edit unsayctl plan --csv and apply it.")
	case p.Field == "stage" && p.Current != nil:
		a.log.line("If these are the words that you mean, run it again with %s.", expecting(p.Current.Version, p.Current.Stage))
	case p.Code == wire.CodeConflict && p.Current != nil && p.Field != "hash" && p.Field != "text":
		a.log.line("If your change still applies, run it again with %s.", expecting(p.Current.Version, p.Current.Stage))
	}
}
