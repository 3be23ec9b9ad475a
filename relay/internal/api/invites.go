package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

const qrModulePixels = 6

func (a *API) addInviteRoutes() {
	route(a, endpoint{pattern: "POST /v1/invites", id: "invite", summary: "Make a single-use invite", roles: staff, status: http.StatusCreated, action: store.ActionInvite}, a.invite)
	route(a, endpoint{pattern: "GET /v1/invites", id: "invites", summary: "List the invites that can still be used; for an author, those of their patients' devices", roles: staff}, a.invites)
	route(a, endpoint{pattern: "POST /v1/invites/cancel", id: "cancel-invite", summary: "Cancel an unused invite", roles: staff, status: http.StatusNoContent, action: store.ActionCancelInvite}, a.cancelInvite)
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
	out = wire.Invitation{ID: invite.ID, URL: wire.Invite{Relay: a.publicURL(c.request), Secret: secret}.URL(), ExpiresAt: invite.ExpiresAt}
	if in.Body.QR {
		if out.QR, err = qrcode.Encode(out.URL, qrcode.Medium, -qrModulePixels); err != nil {
			return wire.Invitation{}, invalid("qr", "cannot hold a link this long; invite with fewer patients")
		}
	}
	return out, a.Store.PutInvite(ctx, listing(invite))
}

func draftInvite(c *caller, req wire.InviteRequest) (access.Invite, error) {
	patients := slices.Compact(slices.Sorted(slices.Values(req.Patients)))
	label, err := access.CleanName("label", req.Label, access.MaxLabelLength)
	name := req.Name
	if err == nil && name != "" {
		name, err = access.CleanName("name", name, access.MaxLabelLength)
	}
	c.event.Subject.Role = req.Role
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
	case req.Name != "" && req.Role == wire.Device:
		err = invalid("name", "is only for an admin or author: a device has its label")
	case req.Own && req.Role != wire.Author:
		err = invalid("own", "is only for an author")
	case req.ExpiresIn < 0 || req.ExpiresIn > int(access.MaxLifetime/time.Second):
		err = invalid("expiresIn", fmt.Sprintf("must be from 1 to %d seconds, which is 30 days", access.MaxLifetime/time.Second))
	}
	lifetime := access.DefaultLifetime
	if req.ExpiresIn != 0 {
		lifetime = time.Duration(req.ExpiresIn) * time.Second
	}
	if req.Own {
		name = cmp.Or(c.Name, name)
	}
	return access.Invite{
		ID: access.NewInviteID(), Role: req.Role, Label: label, Name: name, Own: req.Own, Patients: patients, Internal: req.Internal, For: req.For,
		Inviter: c.ID, ExpiresAt: access.Expiry(lifetime),
	}, err
}

func (a *API) publicURL(r *http.Request) string {
	used, err := wire.ParseInvite(wire.Invite{Relay: strings.TrimRight(r.Header.Get(wire.AddressHeader), "/"), Secret: "any"}.URL())
	switch {
	case a.PublicURL != "":
		return a.PublicURL
	case err == nil:
		return used.Relay
	case r.TLS != nil, a.Proxies.Sent(r) && r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func listing(i access.Invite) wire.OpenInvite {
	return wire.OpenInvite{
		ID: i.ID, Role: i.Role, Label: i.Label, Name: i.Name, Patients: i.Patients, Internal: i.Internal, For: i.For, Own: i.Own,
		InvitedBy: i.Inviter, ExpiresAt: i.ExpiresAt,
	}
}

func (a *API) invites(ctx context.Context, c *caller, in *struct {
	Patient string `query:"patient" doc:"Only those for this patient's devices."`
}) (wire.Page[wire.OpenInvite], error) {
	var open []wire.OpenInvite
	var err error
	if in.Patient == "" {
		open, err = a.Store.OpenInvites(ctx, c.Member)
	} else if _, err = a.patient(ctx, c, in.Patient); err == nil {
		open, err = a.Store.DeviceInvites(ctx, c.Member, in.Patient)
	}
	return pageOf(open, ""), err
}

func (a *API) cancelInvite(ctx context.Context, c *caller, in *struct{ Body wire.InviteCancel }) (struct{}, error) {
	invite, err := a.inviteToCancel(ctx, c, in.Body)
	if err == nil {
		err = a.Store.CancelInvite(ctx, c.ID, invite)
	}
	if used, ok := errors.AsType[*store.UsedError](err); ok {
		p := refuse(codeInviteUsed, "id", "")
		p.Detail = "This invite has already been used, so it was not cancelled. To end its access, revoke the member " + used.By + "."
		return struct{}{}, p
	} else if errors.Is(err, store.ErrInviteCancelled) {
		err = nil
	} else if errors.Is(err, store.ErrNotFound) {
		err = refuse(wire.CodeNotFound, "id", "No invite that you may cancel has this id: it may have expired.")
	}
	return struct{}{}, err
}

func (a *API) inviteToCancel(ctx context.Context, c *caller, which wire.InviteCancel) (wire.OpenInvite, error) {
	if (which.ID == "") == (which.Secret == "") {
		return wire.OpenInvite{}, invalid("id", "or secret must be given, but only one of them")
	} else if which.ID != "" {
		return a.Store.OpenInvite(ctx, c.Member, strings.ToUpper(strings.TrimSpace(which.ID)))
	}
	invite, err := access.OpenInvite(a.Keys, which.Secret)
	switch {
	case err != nil, c.Role == wire.Admin:
	case invite.Role != wire.Device:
		err = refuse(codeForbidden, "", "An author can cancel only a device's invite.")
	default:
		_, err = a.patient(ctx, c, invite.Patients[0])
	}
	return listing(invite), err
}
