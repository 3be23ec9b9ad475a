package main

import (
	"cmp"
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
}

func (c *revokeCmd) Run(a *app) error {
	var warnings []string
	m, err := ask(a, anyone, func(relay *client.Client) (wire.Member, error) {
		m, err := c.find(a, relay)
		if err != nil {
			return m, err
		}
		if m.Role == wire.Device && len(m.Patients) > 0 {
			warnings = a.debts(relay, m)
		}
		return relay.ChangeMember(a.ctx, wire.MemberChange{Member: m.ID, Action: wire.Revoke, Patient: string(c.Patient)})
	})
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.log.line("Warning: %s", warning)
	}
	return a.report(m, func(out printer) {
		if m.RevokedAt.IsZero() {
			out.line("Revoked %s from %s (%s), who keeps: %s", c.Patient, m.Label, m.ID, patientsOf(m))
		} else {
			out.line("Revoked the %s %s (%s).", m.Role, m.Label, m.ID)
		}
	})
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
