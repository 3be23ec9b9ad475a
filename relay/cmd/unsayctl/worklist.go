package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var reasonMeaning = map[wire.Reason]string{
	wire.ReasonUrgent:      "URGENT, and no sign that they have heard it",
	wire.ReasonCallback:    "asked for a call",
	wire.ReasonUnreadable:  "cannot be read",
	wire.ReasonDiverged:    "a device holds words that the relay lost",
	wire.ReasonOwed:        "may still hold other words",
	wire.ReasonNotReceived: "a device has not reported it",
	wire.ReasonNotTold:     "not told",
	wire.ReasonNoDevice:    "not told, and has no device",
}

const afterRestore = "The relay was restored from a backup, and not every device has reported since, so this list may lack patients."

type worklistCmd struct{}

func (worklistCmd) Run(a *app) error {
	var alerting wire.Alerting
	list, err := ask(a, anyone, func(relay *client.Client) (wire.Worklist, error) {
		alerting, _ = relay.Alerts(a.ctx) // the list matters more
		return relay.Worklist(a.ctx)
	})
	if err != nil {
		return err
	}
	err = a.report(list.Items, func(out printer) {
		if len(list.Items) > 0 {
			out.line("Telephone %s, most urgent first.", count(len(list.Items), "patient"))
		} else if !list.Incomplete && !list.Unconfirmed {
			out.line("Nobody needs a call.")
		}
		if list.Unconfirmed {
			out.line(afterRestore)
		}
		for _, target := range alerting.Targets {
			if target.Failing {
				out.line("WARNING: alerts are not reaching %s: %s. Tell whoever runs the relay.", target.Label, target.Error)
			}
		}
		for _, row := range list.Items {
			who := wire.Patient{ID: cmp.Or(row.Patient, "id unknown"), Name: cmp.Or(row.PatientName, "Name unreadable"), Born: row.Born}
			out.line("")
			out.line("%s, %s", identify(who), phoneOf(row.Phone))
			for _, item := range row.Items {
				out.worklistItem(row, item, list.Time)
			}
		}
	})
	if list.Unconfirmed && a.json {
		a.log.line(afterRestore)
	}
	if err == nil && list.Incomplete { // so that no script takes a short list for the whole
		return hinted(fmt.Errorf("the relay is still going through its patients, so there may be more than these %d", len(list.Items)), "Run this again in a minute.")
	}
	return err
}

func (p printer) worklistItem(row wire.WorklistRow, item wire.WorklistItem, now time.Time) {
	zone, subject := zoneOf(row.Timezone), ""
	if item.Topic != "" {
		subject = cmp.Or(item.Title, item.Topic) + ": "
	}
	p.line("- %s%s. Waiting %s.", subject, cmp.Or(reasonMeaning[item.Reason], string(item.Reason)), wait(now.Sub(item.Since)))
	for _, held := range item.Held {
		p.heldWords(held, zone)
	}
	if item.Before != "" {
		p.line("  Before, the plan said:")
		p.quote(item.Before)
	}
	switch item.State {
	case record.Active:
		p.line("  Now, from %s:", labelled(item.Author, item.AuthorName))
		p.quote(item.Text)
	case record.Ended:
		p.line("  Now ENDED, so this no longer applies:")
		p.quote(item.Text)
	case record.Withdrawn:
		p.line("  Now WITHDRAWN by %s.", labelled(item.Author, item.AuthorName))
		p.quote(item.Text)
	}
	if item.Detail != "" {
		p.line("  %s", item.Detail)
	}
	switch {
	case item.Callback != nil:
		p.callback(row.Patient, *item.Callback, zone)
	case item.State != "" && item.Reason != wire.ReasonDiverged:
		if slices.ContainsFunc(item.Held, func(h wire.HeldWords) bool { return h.For == wire.ForCarer }) {
			p.line("  A carer holds other words, so tell them too.")
		}
		p.line("  Once you have told them: unsayctl handled %s %s %s 'NOTE'", row.Patient, item.Topic, expecting(item.Version, item.Stage))
	}
}

func (p printer) heldWords(held wire.HeldWords, zone *time.Location) {
	how := "on " + listenerName(held.Label, held.Listener)
	if held.Call {
		how = "by telephone"
	}
	if !held.At.IsZero() {
		how += ", " + when(held.At, zone)
	}
	switch {
	case held.State == record.Withdrawn:
		p.line("  Was told %s, that it was withdrawn.", how)
	case held.State == record.Ended:
		p.line("  Was told %s, that this had ended:", how)
	case held.Text == "":
		p.line("  Was told %s, words that the relay cannot read.", how)
	case held.At.IsZero():
		p.line("  Held %s:", how)
	default:
		p.line("  Was told %s:", how)
	}
	p.quote(held.Text)
}

func wait(d time.Duration) string {
	switch minutes := int(d.Minutes()); {
	case minutes < 1:
		return "under a minute"
	case minutes < 120:
		return count(minutes, "minute")
	case minutes < 48*60:
		return count(minutes/60, "hour")
	default:
		return count(minutes/(24*60), "day")
	}
}
