package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type membersCmd struct{}

func (membersCmd) Run(a *app) error {
	members, err := ask(a, anyone, func(relay *client.Client) ([]wire.Member, error) { return relay.Members(a.ctx) })
	if err != nil {
		return err
	}
	return a.report(members, func(out printer) {
		if len(members) == 0 {
			out.line("Your patients have no devices. Add one with unsayctl invite device.")
			return
		}
		rows := [][]string{{"ID", "ROLE", "LABEL", "PATIENTS", "JOINED", "REVOKED"}}
		for _, m := range members {
			role := string(m.Role)
			if m.For != "" {
				role += " for " + string(m.For)
			}
			if m.Internal {
				role += " (internal)"
			}
			if m.Unreadable {
				role += " (UNREADABLE: revoke, and invite again)"
			}
			rows = append(rows, []string{m.ID, role, m.Label, patientsOf(m), when(m.JoinedAt, time.Local), when(m.RevokedAt, time.Local)})
		}
		out.table(rows)
	})
}

type memberArg struct {
	Member string `arg:"" help:"A member's id, or a label that only one member has."`
}

// change makes a change to the member that was named.
func (m memberArg) change(a *app, roles []wire.Role, change wire.MemberChange) (wire.Member, error) {
	return ask(a, roles, func(relay *client.Client) (wire.Member, error) {
		member, err := m.find(a, relay)
		if err != nil {
			return member, err
		}
		change.Member = member.ID
		return relay.ChangeMember(a.ctx, change)
	})
}

func (m memberArg) find(a *app, relay *client.Client) (wire.Member, error) {
	members, err := relay.Members(a.ctx)
	if err != nil {
		return wire.Member{}, err
	}
	return findMember(members, m.Member)
}

// findMember returns the member that typed names. An id wins over a label, so that
// nobody can stand in for another member by taking their id as a label.
func findMember(members []wire.Member, typed string) (wire.Member, error) {
	var named []wire.Member
	for _, m := range members {
		if m.ID == strings.TrimSpace(typed) {
			return m, nil
		}
		if strings.EqualFold(strings.Join(strings.Fields(m.Label), " "), strings.Join(strings.Fields(typed), " ")) {
			named = append(named, m)
		}
	}
	revoked := func(m wire.Member) bool { return !m.RevokedAt.IsZero() }
	if active := slices.DeleteFunc(slices.Clone(named), revoked); len(active) > 0 {
		named = active
	}
	switch len(named) {
	case 0:
		return wire.Member{}, hinted(fmt.Errorf("no member that you manage has the id or label %q", typed), "Run unsayctl members to see them.")
	case 1:
		return named[0], nil
	}
	f := &failure{err: fmt.Errorf("%d members have the label %q, so nothing was changed; use one of these ids", len(named), typed)}
	for _, m := range named {
		f.next = append(f.next, fmt.Sprintf("  %s  %s for %s, joined %s", m.ID, m.Role, patientsOf(m), when(m.JoinedAt, time.Local)))
	}
	return wire.Member{}, f
}
