package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/skip2/go-qrcode"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

const qrModulePixels = 6

func (a *API) addJoinRoutes() {
	route(a, endpoint{pattern: "POST /v1/invites", id: "invite", summary: "Make a single-use invite", roles: staff, status: http.StatusCreated, action: store.ActionInvite}, a.invite)
	route(a, endpoint{pattern: "POST /v1/join", id: "join", summary: "Redeem an invite", action: store.ActionJoin}, a.join)
	route(a, endpoint{pattern: "GET /v1/me", id: "me", summary: "Who the token belongs to", roles: everyone},
		func(ctx context.Context, c *caller, _ *struct{}) (wire.Self, error) { return a.self(ctx, c.Member) })
}

func (a *API) invite(ctx context.Context, c *caller, in *struct{ Body wire.InviteRequest }) (out wire.Invitation, err error) {
	invite, err := draftInvite(c, in.Body)
	if err != nil {
		return out, err
	}
	secret, err := invite.Secret(a.Keys)
	if err != nil {
		return out, invalid("patients", "lists too many for one link; invite with fewer, then grant the rest")
	}
	for _, patient := range invite.Patients {
		if _, err := a.patient(ctx, c, patient); err != nil {
			return out, err
		}
	}
	out = wire.Invitation{URL: wire.Invite{Relay: a.publicURL(c.request), Secret: secret}.URL(), ExpiresAt: invite.ExpiresAt}
	if in.Body.QR {
		if out.QR, err = qrcode.Encode(out.URL, qrcode.Medium, -qrModulePixels); err != nil {
			return wire.Invitation{}, invalid("qr", "cannot hold a link this long; invite with fewer patients")
		}
	}
	event := wire.AuditEvent{Action: store.ActionInvite, Actor: c.ID}
	if invite.Role == wire.Device {
		event.Patient = invite.Patients[0]
	}
	return out, a.Store.Audit(ctx, event)
}

func draftInvite(c *caller, req wire.InviteRequest) (access.Invite, error) {
	patients := slices.Compact(slices.Sorted(slices.Values(req.Patients)))
	label, err := access.CleanName("label", req.Label, access.MaxLabelLength)
	switch {
	case c.Role != wire.Admin && req.Role != wire.Device:
		err = refuse(codeForbidden, "role", "An author can invite only devices.")
	case req.Role == wire.Device && len(patients) != 1:
		err = invalid("patients", "must name exactly one patient for a device")
	case req.Role == wire.Admin && len(patients) > 0:
		err = invalid("patients", "must be empty for an admin, who manages every patient")
	case req.Internal && req.Role != wire.Device:
		err = invalid("internal", "is only for a device")
	case req.For != "" && req.Role != wire.Device:
		err = invalid("for", "is only for a device")
	case req.ExpiresIn < 0 || req.ExpiresIn > int(access.MaxLifetime/time.Second):
		err = invalid("expiresIn", fmt.Sprintf("must be from 1 to %d seconds, which is 30 days", access.MaxLifetime/time.Second))
	}
	lifetime := access.DefaultLifetime
	if req.ExpiresIn != 0 {
		lifetime = time.Duration(req.ExpiresIn) * time.Second
	}
	return access.Invite{Role: req.Role, Label: label, Patients: patients, Internal: req.Internal, For: req.For, Inviter: c.ID, ExpiresAt: access.Expiry(lifetime)}, err
}

func (a *API) publicURL(r *http.Request) string {
	switch {
	case a.PublicURL != "":
		return a.PublicURL
	case r.TLS != nil, a.Proxies.Sent(r) && r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (a *API) join(ctx context.Context, c *caller, in *struct{ Body wire.Join }) (wire.Self, error) {
	source := a.Proxies.Source(c.request)
	if a.failedJoins.Wait(source) > 0 {
		return wire.Self{}, refuse(wire.CodeRateLimited, "", "Too many joins from this address have failed.")
	}
	m, err := a.enrol(ctx, in.Body, wire.ProfileOf(c.request.Header, in.Body.Features...))
	if err != nil {
		if problemFor(err).Status < http.StatusInternalServerError {
			a.failedJoins.Allow(source)
		}
		return wire.Self{}, err
	}
	return a.self(ctx, m)
}

func (a *API) enrol(ctx context.Context, join wire.Join, profile wire.Profile) (store.Member, error) {
	invite, err := access.OpenInvite(a.Keys, join.Secret)
	if err != nil {
		return store.Member{}, err
	}
	m := store.Member{Role: invite.Role, Label: invite.Label, Internal: invite.Internal}
	if invite.Role == wire.Device {
		m.Patient, m.For, m.Profile = invite.Patients[0], invite.For, profile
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
	joined, err := a.Store.Join(ctx, store.Enrolment{
		Invite: invite.ID, Inviter: invite.Inviter, ExpiresAt: invite.ExpiresAt, Token: join.Token, Member: m, Patients: invite.Patients,
	})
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
