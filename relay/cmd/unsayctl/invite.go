package main

import (
	"bufio"
	"errors"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type inviteCmd struct {
	Admin  inviteAdminCmd  `cmd:"" help:"Invite someone to manage patients and members." example:"invite admin --label 'Ward clerk' --name 'Tom Reed'"`
	Author inviteAuthorCmd `cmd:"" help:"Invite a clinician to publish for some patients." example:"invite author --label 'Your physio' --name 'Priya Shah' --patient margaret"`
	Device inviteDeviceCmd `cmd:"" help:"Invite a patient's device." example:"invite device --label 'Kitchen speaker' --patient margaret --for patient"`
}

// nameFlag has a variable of its own: one left over from patient add would name staff after a patient.
type nameFlag struct {
	Name string `env:"UNSAY_INVITE_NAME" help:"Who they are. Staff see it, and no patient or device does."`
}

type inviteFlags struct {
	Label   string        `required:"" help:"What the member is called. An author's label is spoken: 'Your physio changed it'."`
	Expires time.Duration `default:"72h" help:"How long the invite can be used, up to 720h."`
}

type inviteAdminCmd struct {
	inviteFlags
	nameFlag
}

func (c *inviteAdminCmd) Run(a *app) error {
	return c.send(a, admins, wire.InviteRequest{Role: wire.Admin, Name: c.Name})
}

type inviteAuthorCmd struct {
	inviteFlags
	nameFlag
	Own     bool      `help:"The author is you: it takes your name, and is revoked with you."`
	Patient []typedID `required:"" placeholder:"ID" help:"The patients granted. Repeat the flag, or separate ids with commas or spaces."`
	More    []typedID `arg:"" optional:"" name:"id" help:"More patients."`
}

func (c *inviteAuthorCmd) Run(a *app) error {
	req := wire.InviteRequest{Role: wire.Author, Name: c.Name, Own: c.Own}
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
	var err error
	if req.For, err = c.whose(a); err != nil {
		return err
	}
	if err := c.send(a, anyone, req); err != nil {
		return err
	}
	if req.For == "" {
		a.log.line("Without --for patient or --for carer, it counts as the patient's, and shares nothing that it tells them with their other devices.")
	}
	return nil
}

// whose asks only someone who can both see the question and answer it.
func (c *inviteDeviceCmd) whose(a *app) (wire.For, error) {
	if c.For != nil {
		return *c.For, nil
	}
	if log, ok := a.log.w.(*os.File); !ok || !term.IsTerminal(int(log.Fd())) || !a.atTerminal() || a.json {
		return "", nil
	}
	a.log.line("Whose device is it? A carer's never counts as telling the patient. Type patient, carer or skip:")
	typed, _ := a.interruptibly(func() (string, error) { return bufio.NewReader(a.in).ReadString('\n') })
	switch whose := wire.For(strings.ToLower(strings.TrimSpace(typed))); whose {
	case wire.ForPatient, wire.ForCarer:
		return whose, nil
	case "skip": // a relay of the first release cannot be told
		return "", nil
	}
	return "", errors.New("that is neither patient nor carer, so no invite was made; run it again with --for patient or --for carer")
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
		use = "Give it to unsay join, on the device."
	}
	a.log.line("This invite works once, until %s. %s", when(invite.ExpiresAt, time.Local), use)
	return nil
}
