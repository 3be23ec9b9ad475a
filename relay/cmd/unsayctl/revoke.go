package main

import "github.com/unsay/unsay/shared/wire"

type revokeCmd struct {
	memberArg
	// A variable of its own: an exported UNSAY_PATIENT would leave the member enrolled.
	Patient typedID `placeholder:"ID" env:"UNSAY_REVOKE_PATIENT" help:"Take away this patient only."`
}

func (c *revokeCmd) Run(a *app) error {
	m, err := c.change(a, anyone, wire.MemberChange{Action: wire.Revoke, Patient: string(c.Patient)})
	if err != nil {
		return err
	}
	return a.report(m, func(out printer) {
		if m.RevokedAt.IsZero() {
			out.line("Revoked %s from %s (%s), who keeps: %s", c.Patient, m.Label, m.ID, patientsOf(m))
		} else {
			out.line("Revoked the %s %s (%s).", m.Role, m.Label, m.ID)
		}
	})
}
