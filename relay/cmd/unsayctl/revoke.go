package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type revokeCmd struct {
	memberArg
	// A variable of its own: an exported UNSAY_PATIENT would leave the member enrolled.
	Patient typedID `placeholder:"ID" env:"UNSAY_REVOKE_PATIENT" help:"Take away this patient only."`
	Yes     bool    `env:"UNSAY_REVOKE_YES" help:"Do not ask before revoking the last admin. Only a terminal is asked."`
}

func (c *revokeCmd) Run(a *app) error {
	var warnings []string
	var review wire.Review
	m, err := ask(a, anyone, func(relay *client.Client) (wire.Member, error) {
		find := findMember
		if c.Patient != "" {
			find = findAuthor
		}
		members, err := relay.Members(a.ctx)
		if err != nil {
			return wire.Member{}, err
		}
		m, err := find(members, c.Member)
		if err != nil {
			return m, err
		}
		if m.Role == wire.Device && len(m.Patients) > 0 {
			warnings = a.debts(relay, m)
		}
		// First, since they may be revoking themselves. The first release's relay has no reviews.
		if review, err = relay.Review(a.ctx, m.ID); err != nil && !client.HasCode(err, "no_route") {
			warnings = append(warnings, fmt.Sprintf("could not check what they leave behind (%v). Run unsayctl members review %s.", err, m.ID))
		}
		if c.Patient != "" && m.Role != wire.Device {
			review = wire.Review{Spares: slices.DeleteFunc(review.Spares, func(i wire.OpenInvite) bool { return !slices.Contains(i.Patients, string(c.Patient)) })}
		}
		if review.LastAdmin && m.RevokedAt.IsZero() {
			a.log.line("Warning: %s is the last admin. Without one, nobody can add patients, invite staff or revoke them.", memberName(m))
			a.log.line("To get back in, run unsay-relay invite --url %s where the relay's key file is, and join that invite.", relay.URL)
			if !c.Yes && !a.confirmed("revoke") {
				return m, errors.New("nobody was revoked; invite another admin first")
			}
		}
		return relay.ChangeMember(a.ctx, wire.MemberChange{Member: m.ID, Action: wire.Revoke, Patient: string(c.Patient)})
	})
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.log.line("Warning: %s", warning)
	}
	if a.json {
		a.log.leftovers(review)
	}
	return a.report(m, func(out printer) {
		if m.RevokedAt.IsZero() {
			out.line("Revoked %s from %s, who keeps: %s", c.Patient, memberName(m), patientsOf(m))
		} else {
			out.line("Revoked the %s %s.", m.Role, memberName(m))
		}
		for _, own := range review.Own {
			out.line("Revoked their own author %s.", memberName(own))
		}
		out.leftovers(review)
	})
}

// confirmed has someone at a terminal type a word. A script is not asked.
func (a *app) confirmed(word string) bool {
	if !a.atTerminal() {
		return true
	}
	a.log.line("Type %s to go on:", word)
	typed, _ := a.interruptibly(func() (string, error) { return bufio.NewReader(a.in).ReadString('\n') })
	return strings.TrimSpace(typed) == word
}

// debts says what revoking a device leaves undone. A failure to find out must not stop it being revoked.
func (a *app) debts(relay *client.Client, device wire.Member) (warnings []string) {
	patient := device.Patients[0]
	deliveries, err := relay.Receipts(a.ctx, patient)
	if err != nil {
		warnings = append(warnings, fmt.Sprintf("could not check what %s still owes (%v). Run unsayctl receipts %s.", device.Label, err, patient))
	}
	var owed, behind []string
	for _, d := range deliveries {
		rows := slices.DeleteFunc(d.Receipts, func(r wire.DeviceState) bool { return r.Device != device.ID })
		if slices.ContainsFunc(rows, func(r wire.DeviceState) bool { return r.Owed }) {
			owed = append(owed, d.Topic)
		} else if slices.ContainsFunc(rows, func(r wire.DeviceState) bool { return r.State == wire.Pending || r.State == wire.Diverged }) {
			behind = append(behind, d.Topic)
		}
	}
	if len(owed) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s still owes a correction on: %s. Tell the %s yourself, then run unsayctl handled %s TOPIC.",
			device.Label, strings.Join(owed, ", "), cmp.Or(device.For, wire.ForPatient), patient))
	}
	if len(behind) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s does not have the latest version of: %s. It may have given earlier words that it has not reported.", device.Label, strings.Join(behind, ", ")))
	}
	return append(warnings, device.Label+" can no longer take back any words that it has already given.")
}
