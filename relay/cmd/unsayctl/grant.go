package main

import (
	"errors"
	"slices"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type grantCmd struct {
	memberArg
	Patient typedID `placeholder:"ID" help:"The patient to grant."`
	Like    string  `placeholder:"MEMBER" help:"Grant every patient that this author has now, as cover for leave."`
}

func (c *grantCmd) Validate() error {
	if (c.Patient == "") == (c.Like == "") {
		return errors.New("give either --patient=ID or --like=MEMBER")
	}
	return nil
}

func (c *grantCmd) Run(a *app) error {
	m, err := ask(a, admins, func(relay *client.Client) (wire.Member, error) {
		members, err := relay.Members(a.ctx)
		if err != nil {
			return wire.Member{}, err
		}
		m, err := findAuthor(members, c.Member)
		var like wire.Member
		if err == nil && c.Like != "" {
			like, err = findAuthor(members, c.Like)
		}
		if err != nil {
			return m, err
		}
		return relay.ChangeMember(a.ctx, wire.MemberChange{Member: m.ID, Action: wire.Grant, Patient: string(c.Patient), Like: like.ID})
	})
	if err != nil {
		return err
	}
	return a.report(m, func(out printer) { out.line("%s can now publish for: %s", memberName(m), patientsOf(m)) })
}

// findAuthor is findMember, but takes the name of someone who is an admin too for their author.
func findAuthor(members []wire.Member, typed string) (wire.Member, error) {
	authors := slices.DeleteFunc(slices.Clone(members), func(m wire.Member) bool { return m.Role == wire.Admin })
	if m, err := findMember(authors, typed); err == nil && m.Name != "" && !slices.ContainsFunc(members, func(o wire.Member) bool { return o.ID == typed }) {
		return m, nil
	}
	return findMember(members, typed)
}
