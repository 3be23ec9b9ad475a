package main

import (
	"cmp"
	"slices"
	"strings"
	"time"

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

func (p printer) delivery(d wire.Delivery) {
	if d.Unreadable {
		p.line("UNREADABLE: some of their records are damaged. Run unsayctl worklist.")
		return
	}
	zone := zoneOf(d.Timezone)
	name, meaning := headline(d)
	if d.Overdue {
		name = "OVERDUE, " + name
	}
	p.line("%s version %d: %s (%s)", d.Topic, d.Version, name, meaning)
	if !d.ChangedAt.IsZero() {
		p.line("  Words by %s, changed %s", labelled(d.Author, d.AuthorName), when(d.ChangedAt, zone))
	}
	for _, r := range d.Receipts {
		who := listenerName(r.Label, r.Listener)
		if r.For == wire.ForCarer {
			who += " (a carer's device)"
		}
		p.line("  - %s", strings.TrimSpace(who+": "+rowMeaning(r)+" "+when(r.At, zone)))
	}
	p.calls(d, zone)
	if d.Status != wire.StatusSuperseded {
		p.advice(d, zone)
	}
}

func (p printer) calls(d wire.Delivery, zone *time.Location) {
	calls := d.Calls
	// In a history, the call that stands may be listed under the version that was re-confirmed.
	if d.Handled != nil && !slices.ContainsFunc(calls, func(c wire.Call) bool { return c.At.Equal(d.Handled.At) }) {
		calls = append([]wire.Call{{Handled: *d.Handled}}, calls...)
	}
	for _, c := range calls {
		lapse := ""
		if c.Lapsed != "" {
			lapse = " (no longer counts: " + cmp.Or(lapseMeaning[c.Lapsed], string(c.Lapsed)) + ")"
		}
		p.line("  Handled by %s, %s%s", labelled(c.By, c.ByName), when(c.At, zone), lapse)
		p.quote(c.Note)
	}
}

// advice says what to do about a current revision.
func (p printer) advice(d wire.Delivery, zone *time.Location) {
	warned := map[string]bool{}
	for _, r := range d.Receipts {
		if !r.CopiedAt.IsZero() && !r.Revoked && !warned[r.Device] {
			warned[r.Device] = true
			p.line("  WARNING: two copies of %s were found running, %s. Someone else may have the plan, and an offline copy can give old words unseen.", r.Label, when(r.CopiedAt, zone))
			p.line("  Run unsayctl revoke %s, then give each real device an invite of its own.", r.Device)
		}
	}
	if d.Unconfirmed {
		p.line("  The relay was restored from a backup, so the patient may have been told something else since. Have each device switched on.")
	}
	switch {
	case len(d.Diverged) > 0:
		p.divergences(d.Diverged, zone)
		p.line(adviceOnDivergence)
	case d.Overdue && d.Handled != nil:
		p.line("  The end date has changed since the call. Tell them the new one, then run unsayctl handled %s %s.", d.Patient, d.Topic)
	case d.Overdue:
		p.line("  Telephone %s, then run unsayctl handled %s %s.", whomToCall(d), d.Patient, d.Topic)
	}
}

func carerOwed(r wire.DeviceState) bool { return r.For == wire.ForCarer && r.Owed }

// whomToCall names the carer too if one holds old words, since a call to the patient leaves them so.
func whomToCall(d wire.Delivery) string {
	told := slices.ContainsFunc(d.Receipts, func(r wire.DeviceState) bool { return r.For != wire.ForCarer && r.Evidence != "" })
	waiting := slices.ContainsFunc(d.Receipts, func(r wire.DeviceState) bool { return r.For != wire.ForCarer && (r.Owed || r.State == wire.Pending) })
	switch {
	case !slices.ContainsFunc(d.Receipts, carerOwed):
		return "the patient"
	case told && !waiting && d.Tell == "":
		return "the carer"
	}
	return "the patient and the carer"
}

func listenerName(label, listener string) string {
	if listener == "" || listener == "default" {
		return label
	}
	return label + " (listener " + listener + ")"
}
