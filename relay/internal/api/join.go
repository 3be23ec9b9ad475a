package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addJoinRoutes() {
	route(a, endpoint{pattern: "POST /v1/join/look", id: "look-at-invite", summary: "What an invite is for, or why it cannot be used, without using it"}, a.look)
	route(a, endpoint{pattern: "POST /v1/join", id: "join", summary: "Redeem an invite", action: store.ActionJoin}, a.join)
	route(a, endpoint{pattern: "GET /v1/me", id: "me", summary: "Who the token belongs to", roles: everyone},
		func(ctx context.Context, c *caller, _ *struct{}) (wire.Self, error) { return a.self(ctx, c.Member) })
}

// withInvite opens a secret for use, and holds back an address whose secrets keep being refused.
func (a *API) withInvite(c *caller, secret string, use func(access.Invite) error) error {
	source := a.Proxies.Source(c.request)
	if a.failedJoins.Wait(source) > 0 {
		return refuse(wire.CodeRateLimited, "", "Too many joins from this address have failed.")
	}
	invite, err := access.OpenInvite(a.Keys, secret)
	if err == nil {
		err = use(invite)
	}
	if err != nil && problemFor(err).Status < http.StatusInternalServerError {
		a.failedJoins.Allow(source)
	}
	return err
}

func enrolment(invite access.Invite) store.Enrolment {
	m := store.Member{Role: invite.Role, Label: invite.Label, Name: invite.Name, Internal: invite.Internal}
	if invite.Role == wire.Device {
		m.Patient, m.For = invite.Patients[0], invite.For
	} else if invite.Own {
		m.Owner = invite.Inviter
	}
	return store.Enrolment{Invite: invite.ID, Inviter: invite.Inviter, ExpiresAt: invite.ExpiresAt, Member: m, Patients: invite.Patients}
}

func (a *API) look(ctx context.Context, c *caller, in *struct{ Body wire.InviteLook }) (offer wire.InviteOffer, err error) {
	err = a.withInvite(c, in.Body.Secret, func(invite access.Invite) error {
		offer = wire.InviteOffer{Role: invite.Role, Label: invite.Label, Name: invite.Name, ExpiresAt: invite.ExpiresAt}
		_, err := a.Store.CheckInvite(ctx, enrolment(invite))
		return err
	})
	return offer, err
}

func (a *API) join(ctx context.Context, c *caller, in *struct{ Body wire.Join }) (wire.Self, error) {
	var m store.Member
	err := a.withInvite(c, in.Body.Secret, func(invite access.Invite) (err error) {
		m, err = a.enrol(ctx, invite, in.Body, wire.ProfileOf(c.request.Header, in.Body.Features...))
		c.event.Invite = invite.ID
		if used, ok := errors.AsType[*store.UsedError](err); ok {
			c.event.Member = used.By // who may have stolen it
		} else {
			c.event.Subject = enrolment(invite).Member.Who()
		}
		return err
	})
	if err != nil {
		return wire.Self{}, err
	}
	return a.self(ctx, m)
}

func (a *API) enrol(ctx context.Context, invite access.Invite, join wire.Join, profile wire.Profile) (store.Member, error) {
	e := enrolment(invite)
	m := e.Member
	if invite.Role == wire.Device {
		m.Profile = profile
	}
	switch {
	case len(join.Roles) > 0 && !slices.Contains(join.Roles, invite.Role):
		return m, refuse(codeWrongRole, "roles", "This invite is for "+withArticle(invite.Role)+".")
	case join.Patient != "" && join.Patient != m.Patient:
		return m, refuse(codeWrongPatient, "", "")
	case !access.ValidToken(join.Token):
		return m, invalid("token", "must be 26 to 256 random letters, digits or -._~")
	case invite.Role == wire.Author:
		if _, err := join.PublicKey.Public(); err != nil {
			return m, invalid("publicKey", "must be an author's Ed25519 key: 32 bytes in unpadded base64url")
		}
		m.PublicKey = join.PublicKey
	}
	e.Token, e.Member = join.Token, m
	joined, err := a.Store.Join(ctx, e)
	if err == nil && joined.PublicKey != m.PublicKey {
		return m, invalid("publicKey", "is not the key that this token joined with")
	}
	return joined, err
}

func (a *API) self(ctx context.Context, m store.Member) (wire.Self, error) {
	var patient wire.Patient
	if m.Role == wire.Device {
		var err error
		if patient, err = a.Store.Authorize(ctx, m, m.Patient); errors.Is(err, store.ErrNotFound) {
			return wire.Self{}, store.ErrUnknownToken // the store has lost its half of the enrolment
		} else if err != nil {
			return wire.Self{}, err
		}
	}
	described, err := a.Store.Describe(ctx, m)
	if err != nil {
		return wire.Self{}, err
	}
	return wire.Self{Member: described[0], Timezone: patient.Timezone, Time: time.Now().UTC()}, nil
}
