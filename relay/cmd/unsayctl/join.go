package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type joinCmd struct {
	Invite string `arg:"" help:"The invite link, or - to read it from standard input."`
}

const useAnotherHome = "To act as a second person, give them a folder of their own with --home."

func (c *joinCmd) Run(a *app) error {
	link, err := a.argOrStdin(c.Invite)
	if err != nil {
		return err
	}
	invite, err := wire.ParseInvite(link)
	if err != nil {
		return err
	}
	unlock, err := a.home.lock(a.ctx)
	if err != nil {
		return err
	}
	defer unlock()
	before, err := a.home.load()
	if err != nil {
		return err
	}
	held := before.inUse(anyone...)
	if len(held) > 0 && held[0].Relay != invite.Relay {
		return hinted(fmt.Errorf("this home belongs to the relay at %s, and the invite is for %s", held[0].Relay, invite.Relay),
			"The invite is still unused. Join it in another folder, with --home.")
	}

	id := identity{Relay: invite.Relay, Invite: record.HashOf(invite.Secret), Token: rand.Text() + rand.Text(), Seed: make([]byte, ed25519.SeedSize)}
	_, _ = rand.Read(id.Seed) // never fails
	others := slices.Clone(before)
	if i := slices.IndexFunc(before, func(old identity) bool { return old.Relay == id.Relay && old.Invite == id.Invite }); i >= 0 {
		id, others = before[i], slices.Delete(others, i, i+1)
	}
	roles, err := a.vacantRoles(held, id)
	if err != nil {
		return err
	}
	fresh := len(others) == len(before)
	if fresh {
		if err := a.home.save(append(others, id)); err != nil {
			return err
		}
	}

	self, err := (&client.Client{URL: id.Relay}).Join(a.ctx, wire.Join{
		Secret: invite.Secret, Token: id.Token, PublicKey: record.KeyOf(id.key().Public().(ed25519.PublicKey)), Roles: roles,
	})
	if p, ok := errors.AsType[*wire.Problem](err); ok && p.Status < http.StatusInternalServerError {
		if fresh {
			_ = a.home.save(before) // an unused token does no harm if this fails
		}
		return refusedJoin(p, held)
	}
	if err != nil {
		return hinted(err, "It is safe to run the same command again.")
	}
	id.Member, id.Role, id.Label = self.ID, self.Role, self.Label
	if err := a.home.save(append(others, id)); err != nil {
		return err
	}
	for _, old := range held.inUse(id.Role) {
		if old.Token != id.Token {
			a.log.line("This takes the place of %s (%s), whom the relay no longer accepts. The old key stays in %s.", old.Label, old.Member, a.home.file())
		}
	}
	return a.report(self, func(out printer) { out.line("Joined %s as %s %s.", id.Relay, id.Role, memberName(self.Member)) })
}

// vacantRoles returns the roles that joining could take without displacing an
// identity that still works: a second author would sign under another's name.
func (a *app) vacantRoles(held identities, joining identity) ([]wire.Role, error) {
	if slices.ContainsFunc(held, func(id identity) bool { return id.Token == joining.Token }) {
		return []wire.Role{joining.Role}, nil
	}
	roles := slices.Clone(anyone)
	for _, id := range held {
		switch _, err := id.client().Me(a.ctx); {
		case err == nil:
			roles = slices.DeleteFunc(roles, func(r wire.Role) bool { return r == id.Role })
		case !shutOut(err):
			return nil, err
		}
	}
	if len(roles) == 0 {
		return nil, hinted(fmt.Errorf("this home already holds the admin %s and the author %s", held[0].Label, held[1].Label),
			"The invite is still unused. "+useAnotherHome+" A device's invite is for unsay join.")
	}
	return roles, nil
}

func refusedJoin(p *wire.Problem, held identities) error {
	if p.Field != "roles" {
		return p
	}
	var next []string
	for _, id := range held {
		next = append(next, fmt.Sprintf("This home already holds the %s %s. %s", id.Role, id.Label, useAnotherHome))
	}
	return &failure{err: p, next: next}
}
