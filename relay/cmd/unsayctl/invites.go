package main

import (
	"strings"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type invitesCmd struct {
	List   invitesListCmd   `cmd:"" default:"1" help:"List the invites that can still be used." example:"invites list"`
	Cancel invitesCancelCmd `cmd:"" help:"Cancel an invite that has not been used." example:"invites cancel K3V7Q2XA5MZD4HTR6WNB"`
}

type invitesListCmd struct{}

func (invitesListCmd) Run(a *app) error {
	invites, err := ask(a, anyone, func(relay *client.Client) ([]wire.OpenInvite, error) { return relay.Invites(a.ctx) })
	if err != nil {
		return err
	}
	return a.report(invites, func(out printer) {
		if len(invites) == 0 {
			out.line("No invites are waiting. Those from unsay-relay invite, or from before the relay listed invites, are not shown.")
			return
		}
		rows := [][]string{{"ID", "ROLE", "LABEL", "NAME", "PATIENTS", "INVITED BY", "EXPIRES"}}
		for _, i := range invites {
			m := wire.Member{Role: i.Role, Patients: i.Patients, For: i.For, Internal: i.Internal}
			rows = append(rows, []string{i.ID, roleOf(m), i.Label, i.Name, patientsOf(m), labelled(i.Inviter.Label, i.Inviter.Name), when(i.ExpiresAt, time.Local)})
		}
		out.table(rows)
	})
}

type invitesCancelCmd struct {
	ID string `arg:"" help:"An id from unsayctl invites, or the link of an invite that is not listed."`
}

func (c *invitesCancelCmd) Run(a *app) error {
	which := wire.InviteCancel{ID: c.ID}
	if strings.Contains(c.ID, "/") {
		invite, err := wire.ParseInvite(c.ID)
		if err != nil {
			return err
		}
		which = wire.InviteCancel{Secret: invite.Secret}
	}
	_, err := ask(a, anyone, func(relay *client.Client) (struct{}, error) { return struct{}{}, relay.CancelInvite(a.ctx, which) })
	if client.HasCode(err, wire.CodeNotFound) {
		return hinted(err, "Run unsayctl invites to see them.")
	} else if err != nil {
		return err
	}
	return a.report(map[string]bool{"cancelled": true}, func(out printer) { out.line("Cancelled. Nobody can join with that invite.") })
}
