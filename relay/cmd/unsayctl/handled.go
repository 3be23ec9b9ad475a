package main

import (
	"fmt"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type handledCmd struct {
	topicArgs
	Note   string          `arg:"" optional:"" help:"How they were told, or - to read it from standard input."`
	Expect *record.Version `placeholder:"VERSION" help:"The version that you passed on. It is refused if the words have changed since."`
	Stage  int             `placeholder:"N" help:"With --expect: how many of that version's stages had started, as the worklist gives it."`
}

func (c *handledCmd) Run(a *app) error {
	note, err := a.argOrStdin(c.Note)
	if err != nil {
		return err
	}
	patient, topic := string(c.Patient), string(c.Topic)
	var told wire.Revision
	var before []wire.Delivery
	// As the author if possible: that is the name colleagues know.
	d, err := ask(a, []wire.Role{wire.Author, wire.Admin}, func(relay *client.Client) (d wire.Delivery, err error) {
		if told, err = c.passedOn(a, relay); err != nil {
			return d, err
		}
		if c.Expect != nil && told.ReplacedAt.IsZero() {
			if err := atStage(told, c.Stage); err != nil {
				return d, err
			}
		}
		before, _ = relay.Receipts(a.ctx, patient) // damage to another topic must not stop a call being recorded
		call := wire.HandledRequest{Hash: told.Hash, Note: note}
		if len(told.Stages) > 0 { // the first release's relay knows neither stages nor text
			if call.Text = told.Text; c.Expect != nil {
				call.Text = opened(&told).AtStage(c.Stage).Text
			}
		}
		return relay.Handled(a.ctx, patient, topic, call)
	})
	if err != nil {
		return err
	}
	return a.report(d, func(out printer) {
		out.line("Recorded that %s (%s) was told this:", d.PatientName, d.Patient)
		out.revision(told, zoneOf(d.Timezone))
		for _, was := range before {
			for _, r := range was.Receipts {
				switch {
				case was.Topic != topic || !carerOwed(r):
				case r.Revoked:
					out.line("So was the carer who used %s (revoked). If they were not, telephone them now: no device will.", r.Label)
				default:
					out.line("So was the carer who uses %s. If they were not, telephone them now: they are off the worklist.", r.Label)
				}
			}
		}
		out.delivery(d)
	})
}

// passedOn finds the revision to mark, so that its words can be shown to whoever marked it.
func (c *handledCmd) passedOn(a *app, relay *client.Client) (wire.Revision, error) {
	if c.Expect != nil {
		return relay.Revision(a.ctx, string(c.Patient), string(c.Topic), *c.Expect)
	}
	plan, err := relay.Plan(a.ctx, string(c.Patient))
	if err != nil {
		return wire.Revision{}, err
	}
	for _, r := range plan.Topics {
		if r.Topic == string(c.Topic) {
			return r, nil
		}
	}
	return wire.Revision{}, fmt.Errorf("%s has no topic %s; run unsayctl plan %[1]s to see the topics", c.Patient, c.Topic)
}
