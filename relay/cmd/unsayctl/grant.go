package main

import "github.com/unsay/unsay/shared/wire"

type grantCmd struct {
	memberArg
	Patient typedID `required:"" placeholder:"ID" help:"The patient to grant."`
}

func (c *grantCmd) Run(a *app) error {
	m, err := c.change(a, admins, wire.MemberChange{Action: wire.Grant, Patient: string(c.Patient)})
	if err != nil {
		return err
	}
	return a.report(m, func(out printer) { out.line("%s (%s) can now publish for: %s", m.Label, m.ID, patientsOf(m)) })
}
