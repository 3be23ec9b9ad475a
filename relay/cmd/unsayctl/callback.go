package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type callbacksCmd struct{ patientArg }

func (c *callbacksCmd) Run(a *app) error {
	var plan wire.Plan
	all, err := ask(a, anyone, func(relay *client.Client) (all []wire.Callback, err error) {
		if plan, err = relay.Plan(a.ctx, string(c.Patient)); err != nil {
			return nil, err
		}
		return relay.Callbacks(a.ctx, string(c.Patient))
	})
	if err != nil {
		return err
	}
	return a.report(all, func(out printer) {
		if len(all) == 0 {
			out.line("Nobody has asked for a call.")
		}
		for _, one := range all {
			out.callback(string(c.Patient), one, zoneOf(plan.Patient.Timezone))
		}
	})
}

type calledBackCmd struct {
	patientArg
	Request string `arg:"" help:"The request's id, from worklist or callbacks. It is refused if they have asked again since."`
	Note    string `arg:"" optional:"" help:"What came of the call, or - to read it from standard input."`
}

func (c *calledBackCmd) Run(a *app) error {
	note, err := a.argOrStdin(c.Note)
	if err != nil {
		return err
	}
	// As the author if possible: that is the name colleagues know.
	answered, err := ask(a, []wire.Role{wire.Author, wire.Admin}, func(relay *client.Client) (wire.Callback, error) {
		return relay.AnswerCallback(a.ctx, string(c.Patient), wire.CallbackAnswer{ID: c.Request, Note: note})
	})
	if err != nil {
		return err
	}
	return a.report(answered, func(out printer) {
		out.line("Recorded that you called %s back. If you also told them of a change, record that with unsayctl handled.", c.Patient)
	})
}

func (p printer) callback(patient string, c wire.Callback, zone *time.Location) {
	p.line("%s", describeCallback(c, zone))
	if c.Handled == nil {
		p.line("  Waiting. Once you have telephoned: unsayctl called-back %s %s 'NOTE'", patient, c.ID)
		return
	}
	p.line("  %s", strings.TrimSpace(fmt.Sprintf("%s called back at %s. %s", labelled(c.Handled.By, c.Handled.ByName), when(c.Handled.At, zone), c.Handled.Note)))
}

func describeCallback(c wire.Callback, zone *time.Location) string {
	if c.Since.IsZero() {
		return "Someone asked for a call, and the record of it is damaged."
	}
	var askers []string
	for _, asker := range c.By {
		if asker.For == wire.ForCarer {
			asker.Label += " (a carer's)"
		}
		askers = append(askers, asker.Label)
	}
	text := fmt.Sprintf("Asked for a call at %s, on %s", when(c.Since, zone), strings.Join(askers, " and "))
	if len(c.Topics) > 0 {
		text += ", about " + strings.Join(c.Topics, ", ")
	}
	return text + "."
}
