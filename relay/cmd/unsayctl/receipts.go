package main

import (
	"cmp"
	"strings"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type receiptsCmd struct {
	patientArg
	Topic typedTopic `arg:"" optional:"" help:"Show every revision of this topic, newest first."`
}

func (c *receiptsCmd) Run(a *app) error {
	deliveries, err := ask(a, anyone, func(relay *client.Client) ([]wire.Delivery, error) {
		if c.Topic != "" {
			return relay.TopicReceipts(a.ctx, string(c.Patient), string(c.Topic))
		}
		return relay.Receipts(a.ctx, string(c.Patient))
	})
	if err != nil {
		return err
	}
	return a.report(deliveries, func(out printer) {
		if len(deliveries) == 0 {
			out.line("No spoken instructions, so no receipts.")
			return
		}
		out.line("Receipts of %s (%s)", deliveries[0].PatientName, deliveries[0].Patient)
		for _, d := range deliveries {
			out.line("")
			out.delivery(d)
		}
	})
}

var statusMeaning = map[wire.Status]string{
	wire.StatusDiverged:    "a device holds words that the relay has lost",
	wire.StatusNoDevice:    "the patient has no device",
	wire.StatusNotReceived: "a device has not received it",
	wire.StatusOwed:        "a correction is still owed",
	wire.StatusNotTold:     "it is on every device, but nobody has been told",
	wire.StatusDelivered:   "given out, and no correction is owed",
	wire.StatusSuperseded:  "a later version has replaced it",
}

var receiptMeaning = map[wire.ReceiptState]string{
	wire.Pending:     "not received",
	wire.Received:    "on the device",
	wire.NotTold:     "on the device; never asked about",
	wire.NotNeeded:   "already had these words",
	wire.Given:       "handed to the assistant; playback not reported",
	wire.Played:      "played to the end",
	wire.Interrupted: "cut short",
	wire.Superseded:  "replaced before it was given",
	wire.Diverged:    "holds other words",
}

func (p printer) delivery(d wire.Delivery) {
	zone := zoneOf(d.Timezone)
	status := strings.ReplaceAll(string(d.Status), "_", " ")
	if d.Overdue {
		status = "OVERDUE, " + status
	}
	p.line("%s version %d: %s (%s)", d.Topic, d.Version, status, statusMeaning[d.Status])
	if !d.ChangedAt.IsZero() {
		p.line("  Words by %s, changed %s", d.Author, when(d.ChangedAt, zone))
	}
	for _, r := range d.Receipts {
		meaning := cmp.Or(receiptMeaning[r.State], "see a newer unsayctl")
		if r.Owed {
			meaning += "; a correction is owed"
		}
		p.line("  - %s", strings.TrimSpace(listenerName(r.Label, r.Listener)+": "+string(r.State)+" ("+meaning+") "+when(r.At, zone)))
	}
	if d.Handled != nil {
		p.line("  Handled by %s, %s", d.Handled.By, when(d.Handled.At, zone))
		p.quote(d.Handled.Note)
	}
	if len(d.Diverged) > 0 {
		p.divergences(d.Diverged, zone)
		p.line(adviceOnDivergence)
	}
}

func listenerName(label, listener string) string {
	if listener == "" || listener == "default" {
		return label
	}
	return label + " (listener " + listener + ")"
}
