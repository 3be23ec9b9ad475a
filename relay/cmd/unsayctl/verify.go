package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type verifyCmd struct{ patientArg }

func (c *verifyCmd) Run(a *app) error {
	patient := string(c.Patient)
	result, err := ask(a, anyone, func(relay *client.Client) (wire.Verification, error) {
		result, err := relay.Verify(a.ctx, patient)
		if err != nil {
			return result, err
		}
		faults, err := a.recheck(relay, patient)
		if err != nil && result.OK { // otherwise the faults may be why, and must be shown
			return result, fmt.Errorf("the relay found no fault, but that could not be rechecked here: %w", err)
		}
		for _, f := range faults {
			if !slices.ContainsFunc(result.Faults, func(known wire.Fault) bool { return known.Topic == f.Topic && known.Version == f.Version }) {
				result.OK, result.Faults = false, append(result.Faults, f)
			}
		}
		return result, nil
	})
	if err != nil {
		return err
	}
	err = a.report(result, func(out printer) {
		for _, f := range result.Faults {
			place := cmp.Or(f.Topic, "the patient's records")
			if f.Version > 0 {
				place = fmt.Sprintf("%s version %d", cmp.Or(f.Topic, "an unknown topic"), f.Version)
			}
			out.line("FAULT in %s: %s", place, f.Reason)
		}
		if result.OK {
			out.line("Verified %s in %s: every signature and link holds, on the relay and here.", count(result.Revisions, "revision"), count(result.Topics, "topic"))
		}
	})
	if !result.OK {
		return hinted(fmt.Errorf("the record of %s does not verify", patient), "Do not rely on those topics. Tell whoever runs the relay, and check the instructions with the patient.")
	}
	return err
}

// recheck does not take the relay's word for it.
func (a *app) recheck(relay *client.Client, patient string) (faults []wire.Fault, err error) {
	plan, err := relay.Plan(a.ctx, patient)
	if err != nil {
		return nil, err
	}
	for _, head := range plan.Topics {
		history, err := relay.History(a.ctx, patient, head.Topic)
		if err != nil {
			return faults, err
		}
		faults = append(faults, checkChain(patient, head, history)...)
	}
	return faults, nil
}

// checkChain takes a history newest first. It may run on past head, if someone
// has published since the plan was read.
func checkChain(patient string, head wire.Revision, history []wire.Revision) (faults []wire.Fault) {
	var prev record.Revision
	linked, reached := true, false
	for _, shown := range slices.Backward(history) {
		r, err := record.Open(shown.Envelope)
		switch {
		case err != nil:
		case r.Patient != patient || r.Topic != head.Topic:
			err = errors.New("it was signed for another patient or topic")
		case !describes(shown, r), r.Version == head.Version && !describes(head, r):
			err = errors.New("the relay shows something other than what was signed")
		case linked: // after a fault there is nothing sound to follow
			err = r.Follows(prev)
		}
		if err != nil {
			faults = append(faults, wire.Fault{Topic: head.Topic, Version: shown.Version, Reason: err.Error()})
		}
		prev, linked, reached = r, err == nil, reached || shown.Version == head.Version
	}
	if !reached {
		faults = append(faults, wire.Fault{Topic: head.Topic, Version: head.Version, Reason: "the current revision is missing from the history"})
	}
	return faults
}

func describes(shown wire.Revision, r record.Revision) bool {
	inForce := r.AtStage(shown.Stage)
	if !shown.ReplacedAt.IsZero() {
		inForce.Text = r.Text
	}
	sameStage := func(a, b record.Stage) bool { return a.From.Equal(b.From) && a.Text == b.Text }
	return shown.Hash == r.Hash && shown.Version == r.Version && shown.Text == inForce.Text && shown.Title == r.Title && shown.Action == r.Action && shown.Audience == r.Audience &&
		shown.Author == r.Author && shown.EndsAt.Equal(r.EndsAt) && shown.StaleAfter.Equal(inForce.StaleAfter) && slices.EqualFunc(shown.Stages, r.Stages, sameStage)
}
