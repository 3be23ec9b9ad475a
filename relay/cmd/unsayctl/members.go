package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type membersCmd struct {
	List   membersListCmd   `cmd:"" default:"1" help:"List admins, authors and devices." example:"members list"`
	Rename membersRenameCmd `cmd:"" help:"Say who an admin or author is. The patient still hears the label." example:"members rename 'Your physio' 'Priya Shah'"`
	Review membersReviewCmd `cmd:"" help:"Show whom a member invited, and their spare invites." example:"members review 'Priya Shah'"`
}

type membersListCmd struct{}

func (membersListCmd) Run(a *app) error {
	members, err := ask(a, anyone, func(relay *client.Client) ([]wire.Member, error) { return relay.Members(a.ctx) })
	if err != nil {
		return err
	}
	return a.report(members, func(out printer) {
		if len(members) == 0 {
			out.line("Your patients have no devices. Add one with unsayctl invite device.")
			return
		}
		rows := [][]string{{"ID", "ROLE", "LABEL", "NAME", "PATIENTS", "JOINED", "REVOKED"}}
		for _, m := range members {
			rows = append(rows, []string{m.ID, roleOf(m), m.Label, m.Name, patientsOf(m), when(m.JoinedAt, time.Local), when(m.RevokedAt, time.Local)})
		}
		out.table(rows)
	})
}

func roleOf(m wire.Member) string {
	role := string(m.Role)
	if m.For != "" {
		role += " for " + string(m.For)
	}
	if m.Internal {
		role += " (internal)"
	}
	if m.Owner != "" {
		role += " (own of " + m.Owner + ")"
	}
	if m.Unreadable {
		role += " (UNREADABLE: revoke, and invite again)"
	}
	return role
}

// labelled tells apart staff whom patients know by the same label.
func labelled(label, name string) string {
	if name == "" {
		return label
	}
	return name + " (" + label + ")"
}

// memberName is a member as sentences give them.
func memberName(m wire.Member) string {
	if m.Name == "" {
		return fmt.Sprintf("%s (%s)", m.Label, m.ID)
	}
	return fmt.Sprintf("%s (%s, %s)", m.Name, m.Label, m.ID)
}

type membersRenameCmd struct {
	memberArg
	Name string `arg:"" help:"Who they are."`
}

func (c *membersRenameCmd) Run(a *app) error {
	m, err := c.change(a, admins, wire.MemberChange{Action: wire.Rename, Name: c.Name})
	if err != nil {
		return err
	}
	return a.report(m, func(out printer) { out.line("Staff now see the %s %s.", m.Role, memberName(m)) })
}

type memberArg struct {
	Member string `arg:"" help:"A member's id, or a name or label that only one member has."`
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

// findMember returns the member that typed names. An id wins over a name or label, so that
// nobody can stand in for another member by taking their id as one.
func findMember(members []wire.Member, typed string) (wire.Member, error) {
	var named []wire.Member
	is := func(name string) bool {
		return name != "" && strings.EqualFold(strings.Join(strings.Fields(name), " "), strings.Join(strings.Fields(typed), " "))
	}
	for _, m := range members {
		if m.ID == strings.TrimSpace(typed) {
			return m, nil
		}
		if is(m.Label) || is(m.Name) {
			named = append(named, m)
		}
	}
	revoked := func(m wire.Member) bool { return !m.RevokedAt.IsZero() }
	if active := slices.DeleteFunc(slices.Clone(named), revoked); len(active) > 0 {
		named = active
	}
	// An admin and their own authors are one person, whom the admin stands for.
	all := slices.Clone(named)
	named = slices.DeleteFunc(named, func(m wire.Member) bool {
		return is(m.Name) && slices.ContainsFunc(all, func(admin wire.Member) bool { return admin.ID == m.Owner })
	})
	switch len(named) {
	case 0:
		return wire.Member{}, hinted(fmt.Errorf("no member that you manage has the id or label %q, or that name", typed), "Run unsayctl members to see them.")
	case 1:
		return named[0], nil
	}
	what := "label"
	if !is(named[0].Label) {
		what = "name"
	}
	f := &failure{err: fmt.Errorf("%d members have the %s %q, so nothing was changed; use one of these ids", len(named), what, typed)}
	for _, m := range named {
		f.next = append(f.next, fmt.Sprintf("  %s  %s for %s, joined %s", m.ID, labelled(string(m.Role), m.Name), patientsOf(m), when(m.JoinedAt, time.Local)))
	}
	return wire.Member{}, f
}
