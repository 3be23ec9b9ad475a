package main

import (
	"errors"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type inviteCmd struct {
	Admin  inviteAdminCmd  `cmd:"" help:"Invite someone to manage patients and members." example:"invite admin --label 'Ward clerk'"`
	Author inviteAuthorCmd `cmd:"" help:"Invite a clinician to publish for some patients." example:"invite author --label 'Your physio' --patient margaret"`
	Device inviteDeviceCmd `cmd:"" help:"Invite a patient's device." example:"invite device --label 'Kitchen speaker' --patient margaret --for patient"`
}

type inviteFlags struct {
	Label   string        `required:"" help:"The member's name. An author's is spoken: 'Your physio changed it'."`
	Expires time.Duration `default:"72h" help:"How long the invite can be used, up to 720h."`
}

type inviteAdminCmd struct{ inviteFlags }

func (c *inviteAdminCmd) Run(a *app) error {
	return c.send(a, admins, wire.InviteRequest{Role: wire.Admin})
}

type inviteAuthorCmd struct {
	inviteFlags
	Patient []typedID `required:"" placeholder:"ID" help:"The patients granted. Repeat the flag, or separate ids with commas or spaces."`
	More    []typedID `arg:"" optional:"" name:"id" help:"More patients."`
}

func (c *inviteAuthorCmd) Run(a *app) error {
	req := wire.InviteRequest{Role: wire.Author}
	for _, patient := range append(c.Patient, c.More...) {
		req.Patients = append(req.Patients, string(patient))
	}
	return c.send(a, admins, req)
}

type inviteDeviceCmd struct {
	inviteFlags
	Patient  typedID   `required:"" placeholder:"ID" help:"The patient whose device it is."`
	For      *wire.For `enum:"patient,carer" placeholder:"patient|carer" help:"Whom it speaks to. The patient's devices share what was told; a carer's never counts as telling the patient."`
	Internal bool      `help:"Also give it the notes for the assistant, which are never spoken."`
}

func (c *inviteDeviceCmd) Run(a *app) error {
	req := wire.InviteRequest{Role: wire.Device, Patients: []string{string(c.Patient)}, Internal: c.Internal}
	if c.For != nil {
		req.For = *c.For
	}
	return c.send(a, anyone, req)
}

func (f inviteFlags) send(a *app, roles []wire.Role, req wire.InviteRequest) error {
	if f.Expires < time.Second || f.Expires > 30*24*time.Hour {
		return errors.New("--expires must be from 1s to 720h, which is 30 days")
	}
	req.Label, req.ExpiresIn = f.Label, int(f.Expires/time.Second)
	invite, err := ask(a, roles, func(relay *client.Client) (wire.Invitation, error) { return relay.Invite(a.ctx, req) })
	if err != nil {
		return err
	}
	if err := a.report(invite, func(out printer) { out.line("%s", invite.URL) }); err != nil {
		return err
	}
	use := "Open it in a browser, or give it to unsayctl join."
	if req.Role == wire.Device {
		use = "Give it to unsay join, on the patient's device."
	}
	a.log.line("This invite works once, until %s. %s", when(invite.ExpiresAt, time.Local), use)
	return nil
}
