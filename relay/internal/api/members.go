package api

import (
	"context"
	"crypto/subtle"
	"errors"
	"slices"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addMemberRoutes() {
	route(a, endpoint{pattern: "GET /v1/members", id: "members", summary: "List members; for an author, their patients' devices", roles: staff}, a.members)
	route(a, endpoint{pattern: "POST /v1/members", id: "change-member", summary: "Grant, revoke or name; an author may revoke their patients' devices", roles: staff, action: store.ActionRevoke}, a.changeMember)
	route(a, endpoint{pattern: "GET /v1/members/{member}/review", id: "review-member", summary: "What revoking a member ends, and what it leaves to review", roles: staff},
		func(ctx context.Context, c *caller, in *struct {
			Member string `path:"member" doc:"The member's id."`
		}) (wire.Review, error) {
			m, err := a.Store.MemberToList(ctx, in.Member)
			if err == nil && c.Role != wire.Admin {
				_, err = a.Store.Authorize(ctx, c.Member, m.Patient)
			}
			if err != nil {
				return wire.Review{}, err
			}
			return a.Store.Review(ctx, c.Member, m)
		})
	route(a, endpoint{pattern: "GET /v1/audit", id: "audit", summary: "Writes, refusals and membership changes, newest first", roles: admins}, a.audit)
}

func (a *API) members(ctx context.Context, c *caller, in *struct {
	PageParam
	Patient string   `query:"patient" doc:"Only this patient's devices and, for an admin, authors. Each then lists no other patient."`
	Staff   bool     `query:"staff" doc:"For admins: only admins and authors."`
	IDs     []string `query:"id" maxItems:"200" doc:"For admins: only these members."`
}) (page wire.Page[wire.Member], err error) {
	var members []store.Member
	var next string
	switch forAdmins := in.Staff || len(in.IDs) > 0; {
	case forAdmins && c.Role != wire.Admin:
		return page, refuse(codeForbidden, "", "Only an admin can list members by staff or id.")
	case forAdmins && in.Patient != "", in.Staff && len(in.IDs) > 0:
		return page, invalid("patient", "or staff or id may be given, but only one of them")
	case in.Patient != "":
		return a.team(ctx, c, in.Patient)
	case in.Staff:
		members, next, err = gather(in.Page, func(page string) ([]store.Member, string, error) { return a.Store.Members(ctx, c.Member, page) })
		members = slices.DeleteFunc(members, func(m store.Member) bool { return m.Role == wire.Device })
	case len(in.IDs) > 0:
		members, err = a.Store.MembersByID(ctx, in.IDs)
	default:
		members, next, err = a.Store.Members(ctx, c.Member, in.Page)
	}
	if err != nil {
		return page, err
	}
	described, err := a.Store.Describe(ctx, members...)
	return pageOf(described, next), err
}

func (a *API) team(ctx context.Context, c *caller, patient string) (wire.Page[wire.Member], error) {
	if _, err := a.patient(ctx, c, patient); err != nil {
		return wire.Page[wire.Member]{}, err
	}
	team, err := a.Store.Team(ctx, patient)
	return pageOf(slices.DeleteFunc(team, func(m wire.Member) bool { return c.Role != wire.Admin && m.Role != wire.Device }), ""), err
}

func (a *API) changeMember(ctx context.Context, c *caller, in *struct{ Body wire.MemberChange }) (wire.Member, error) {
	change := in.Body
	c.event.Action = string(change.Action)
	if err := checkChange(c, change); err != nil {
		return wire.Member{}, err
	}
	m, err := a.Store.MemberToList(ctx, change.Member)
	if err != nil {
		return wire.Member{}, err
	}
	c.event.Member = m.ID
	// To an author, a member who is not one of their patients' devices is missing.
	if c.Role != wire.Admin {
		if _, err := a.patient(ctx, c, m.Patient); err != nil {
			return wire.Member{}, err
		}
	}
	if change.Patient != "" {
		if _, err := a.patient(ctx, c, change.Patient); err != nil {
			return wire.Member{}, err
		}
	}
	switch {
	case change.Action == wire.Grant:
		err = a.grant(ctx, c, m, change)
	case change.Action == wire.Rename:
		m, err = a.rename(ctx, c, m, change.Name)
	case change.Action == wire.Own:
		m, err = a.own(ctx, c, m, change.Token)
	case change.Patient == "" || change.Patient == m.Patient:
		m, err = a.Store.Revoke(ctx, c.ID, m)
	case m.Role == wire.Author:
		err = a.Store.Ungrant(ctx, c.ID, m, change.Patient)
	default:
		err = invalid("patient", "is not granted to this member; leave it out to end the whole membership")
	}
	if err != nil {
		return wire.Member{}, err
	}
	described, err := a.Store.Describe(ctx, m)
	if err != nil {
		return wire.Member{}, err
	}
	return described[0], nil
}

// checkChange refuses a property that the action would ignore: a revoke "like" someone must not end the whole membership.
func checkChange(c *caller, change wire.MemberChange) error {
	switch {
	case c.Role != wire.Admin && change.Action == wire.Grant:
		return refuse(codeForbidden, "action", "Only an admin can grant a patient.")
	case c.Role != wire.Admin && change.Action != wire.Revoke:
		return refuse(codeForbidden, "action", "Only an admin can say who a member is.")
	case change.Like != "" && (change.Action != wire.Grant || change.Patient != ""):
		return invalid("like", "is only for a grant, in place of patient")
	case change.Name != "" && change.Action != wire.Rename:
		return invalid("name", "is only for rename")
	case change.Token != "" && change.Action != wire.Own:
		return invalid("token", "is only for own")
	}
	return nil
}

func (a *API) rename(ctx context.Context, c *caller, m store.Member, name string) (_ store.Member, err error) {
	if m.Role == wire.Device {
		return m, invalid("member", "must be an admin or author: a device has only its label")
	}
	if m.Name, err = access.CleanName("name", name, access.MaxLabelLength); err != nil {
		return m, err
	}
	return m, a.Store.Rename(ctx, c.ID, m, m.Name)
}

func (a *API) own(ctx context.Context, c *caller, m store.Member, token string) (store.Member, error) {
	if subtle.ConstantTimeCompare([]byte(a.Store.TokenHash(token)), []byte(m.TokenHash)) != 1 {
		return m, invalid("token", "must be that member's own")
	}
	m, err := a.Store.Own(ctx, c.ID, m)
	if errors.Is(err, store.ErrNotTheirs) {
		c.event.Action = "" // a console asks this by itself
		return m, invalid("member", "must be an author whom you invited")
	}
	return m, err
}

func (a *API) grant(ctx context.Context, c *caller, m store.Member, change wire.MemberChange) (err error) {
	switch {
	case change.Patient == "" && change.Like == "":
		return invalid("patient", "is required to grant")
	case m.Unreadable:
		return store.ErrDamaged
	case m.Role != wire.Author:
		return invalid("member", "must be an author: a device belongs to one patient for good, and an admin needs no grant")
	}
	if change.Like == "" {
		err = a.Store.Grant(ctx, c.ID, m, change.Patient)
	} else {
		err = a.grantLike(ctx, c, m, change.Like)
	}
	if errors.Is(err, store.ErrRevoked) {
		return refuse(codeMemberRevoked, "", "") // "revoked" would be about the caller
	}
	return err
}

func (a *API) grantLike(ctx context.Context, c *caller, m store.Member, id string) error {
	switch like, err := a.Store.MemberToList(ctx, id); {
	case err != nil:
		return err
	case m.Revoked():
		return store.ErrRevoked
	case like.Role != wire.Author:
		return invalid("like", "must be an author")
	case like.Revoked():
		return invalid("like", "is revoked, and so has no patients; grant them one by one")
	default:
		return a.Store.GrantLike(ctx, c.ID, m, like)
	}
}

func (a *API) audit(ctx context.Context, c *caller, in *struct {
	PageParam
	Patient string `query:"patient" doc:"Leave it out for the events that belong to no patient."`
}) (wire.Page[wire.AuditEvent], error) {
	if in.Patient != "" {
		if _, err := a.patient(ctx, c, in.Patient); err != nil && !errors.Is(err, store.ErrDamaged) {
			return wire.Page[wire.AuditEvent]{}, err
		}
	}
	events, next, err := a.Store.Trail(ctx, in.Patient, in.Page)
	return pageOf(events, next), err
}
