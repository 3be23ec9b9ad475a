package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// What became of one patient's rows.
const (
	statusApplied    = "applied"
	statusUnchanged  = "unchanged"
	statusWouldApply = "would_apply"
	statusRefused    = "refused"
	statusUnknown    = "unknown" // sent, and it may or may not be stored
	statusNotTried   = "not_tried"
)

// applied is the result of apply.
type applied struct {
	Faults   []wire.RowFault `json:"faults,omitempty"` // of the file, so that nothing was applied
	Patients []patientResult `json:"patients"`
}

type patientResult struct {
	Patient   string                `json:"patient"`
	Status    string                `json:"status"`
	Revisions []wire.PublishedTopic `json:"revisions,omitempty"`
	Warnings  []wire.Finding        `json:"warnings,omitempty"`
	Faults    []wire.RowFault       `json:"faults,omitempty"`
	Error     string                `json:"error,omitempty"`
	Preview   *wire.SetPreview      `json:"preview,omitempty"` // kept only for --dry-run
}

var adviceOnFault = map[wire.Code]string{
	wire.CodeWording:     "Add --accept-wording if words must be said as written.",
	wire.CodeBlank:       "Fill in every blank: in the table, or with apply --fill 'BLANK=WORDS'.",
	wire.CodeDropsStages: "Add --drop-stages if the stages are meant to go.",
	wire.CodeNoStart:     "Give day 0 with --start DATE.",
	wire.CodeDiverged:    "Publish a diverged topic with unsayctl publish --resolve.",
}

func (p printer) faults(faults []wire.RowFault) {
	for _, f := range faults {
		p.line("%s%s", cmp.Or(placeOf(f), "Fault: "), f.Detail)
	}
}

func adviceOnFaults(faults []wire.RowFault) (advice []string) {
	for _, f := range faults {
		if line := adviceOnFault[f.Code]; line != "" && !slices.Contains(advice, line) {
			advice = append(advice, line)
		}
	}
	return advice
}

// showResult says what became of a patient as soon as it is known, so that a run which
// is killed has still said who is done.
func (a *app) showResult(r *patientResult, dryRun, alone bool) {
	var p wire.SetPreview
	who := r.Patient
	if r.Preview != nil {
		p, who = *r.Preview, identify(r.Preview.Patient)
	}
	if !dryRun || !a.json {
		r.Preview = nil
	}
	for _, c := range p.Changes {
		r.Warnings = append(r.Warnings, slices.DeleteFunc(slices.Clone(c.Findings), func(f wire.Finding) bool { return f.Level != "warn" && c.Blocked })...)
	}
	for _, s := range p.Unchanged {
		r.Warnings = append(r.Warnings, s.Findings...)
	}
	out := a.out
	if a.json {
		out = a.log
	}
	switch r.Status {
	case statusApplied:
		out.line("Published %s for %s.", count(len(p.Changes), "change"), who)
	case statusWouldApply:
		out.line("Would publish %s for %s.", count(len(p.Changes), "change"), who)
	case statusUnchanged:
		out.line("Nothing to change for %s.", who)
	case statusRefused:
		a.log.line("Nothing was published for %s. %s", who, r.Error)
	case statusUnknown:
		a.log.line("The changes for %s may or may not have been published: %s", who, r.Error)
	default:
		return
	}
	a.log.faults(r.Faults)
	a.log.findings(r.Warnings)
	if !a.json && r.Status != statusRefused && r.Status != statusUnknown {
		out.changes(p, dryRun, dryRun || alone)
	}
}

// changes shows what a protocol left alone and, in full, the words and what would be said.
func (p printer) changes(set wire.SetPreview, withSpeech, inFull bool) {
	for _, s := range set.Unchanged {
		if s.Reason == draft.SkipProtocol {
			p.line("Left alone: %s, which the patient has or had already.", s.Topic)
		} else if inFull {
			p.line("Unchanged: %s", s.Topic)
		}
	}
	if !inFull {
		return
	}
	zone := zoneOf(set.Patient.Timezone)
	for _, c := range set.Changes {
		p.line("")
		p.line("%s: version %d", c.Claims.Topic, c.Claims.Version)
		p.claims(c.Claims, zone)
		if tell := cmp.Or(c.Claims.Tell, c.TellBeside); tell != "" && tell != record.TellAsked {
			p.line("  %s", tellNotes[tell])
		}
		if withSpeech {
			p.stageSpeech(c.Stages, zone)
		}
	}
	for _, l := range set.Listeners {
		if withSpeech && l.Retraction != "" {
			p.line("")
			p.line("%s would say:", listenerName(l.Label, l.Listener))
			p.said(cmp.Or(l.Speech, l.Retraction), l.Spoken)
		}
	}
}

// finish sums the run up, and fails unless every patient's plan is as the table says.
func (a *app) finish(run applied, dryRun bool) error {
	by, faults := map[string][]string{}, slices.Clone(run.Faults)
	for _, r := range run.Patients {
		by[r.Status], faults = append(by[r.Status], r.Patient), append(faults, r.Faults...)
	}
	done := len(by[statusApplied]) + len(by[statusUnchanged]) + len(by[statusWouldApply])
	summary := fmt.Sprintf("%d published, %d unchanged", len(by[statusApplied]), len(by[statusUnchanged]))
	if dryRun {
		summary = fmt.Sprintf("%d would be published, %d unchanged", len(by[statusWouldApply]), len(by[statusUnchanged]))
	}
	if a.json {
		if err := a.out.json(run); err != nil { // failing would say that nothing was published
			a.log.line("The result could not be printed: %v", err)
		}
	}
	f := &failure{next: adviceOnFaults(faults)}
	switch {
	case len(run.Faults) > 0:
		f.err = errors.New("the file has faults, so nothing was published for anyone")
		return f
	case len(run.Patients) == 0:
		a.log.line("The table has no rows, so there is nothing to change.")
		return nil
	case done == len(run.Patients):
		if done > 1 && !a.json {
			a.out.line("%s: %s.", count(done, "patient"), summary)
		}
		return nil
	}
	f.err = fmt.Errorf("not done for %d of %s (%s)", len(run.Patients)-done, count(len(run.Patients), "patient"), summary)
	for _, group := range [][2]string{{statusRefused, "Not published"}, {statusNotTried, "Not tried"}, {statusUnknown, "Not known"}} {
		if ids := by[group[0]]; len(ids) > 0 {
			f.next = append(f.next, group[1]+": "+strings.Join(ids, ", "))
		}
	}
	if len(by[statusUnknown]) > 0 {
		f.code = exitUnknown
	}
	f.next = append(f.next, "Put that right and run it again: what is done already is not written twice.")
	return f
}
