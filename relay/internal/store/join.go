package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

// Enrolment is an invite being redeemed.
type Enrolment struct {
	Invite    string // its unique id
	Inviter   string // empty if the relay's key made it
	ExpiresAt time.Time
	Token     string
	Member    Member // without ID, JoinedAt, TokenHash and InvitedBy
	Patients  []string
}

// Join enrols a member. Repeated with the same invite and token, it finishes what
// the first call began and returns the same member, even after the invite has
// expired. It never gives back what has been taken away since.
func (s *Store) Join(ctx context.Context, e Enrolment) (m Member, err error) {
	if err := retry(func() error { return s.claim(ctx, e) }); err != nil {
		return Member{}, err
	}
	if m, err = s.Authenticate(ctx, e.Token); err != nil {
		return Member{}, err
	}
	s.hadMembers.Store(true)
	for _, patient := range e.Patients {
		p := s.space(patient)
		var c change
		c.require(p.state(), erasedField, "", ErrPatientErased)
		c.forbid(p.state(), patientField, "", errDone) // lost, which is no reason to revoke
		c.require(p.state(), grantField(m.ID), "", errDone)
		if m.Role == wire.Device {
			c.require(p.state(), dischargedField, "", ErrDischarged)
		}
		c.do("HSET", p.state(), grantField(m.ID), s.proof(p, m.ID))
		s.putDevice(&c, p, m)
		s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionJoin, Actor: e.Inviter, Member: m.ID, Patient: patient})
		if m.Role == wire.Device {
			s.lookAgain(&c, p)
		}
		if err = s.commit(ctx, &c); errors.Is(err, ErrPatientErased) {
			err = s.forgetPatient(ctx, m.ID, p)
		} else if errors.Is(err, ErrDischarged) {
			if _, err = s.Revoke(ctx, "", m); err == nil {
				err = ErrInviteVoid
			}
		}
		if err != nil {
			return Member{}, err
		}
	}
	return m, nil
}

// claim uses the invite up and makes the member, who has no access yet.
func (s *Store) claim(ctx context.Context, e Enrolment) error {
	m := e.Member
	m.TokenHash, m.JoinedAt, m.InvitedBy = s.TokenHash(e.Token), time.Now().UTC(), e.Inviter
	m.ID = m.TokenHash[:memberIDLength]
	var c change
	patients, err := s.CheckInvite(ctx, e)
	if used, ok := errors.AsType[*UsedError](err); ok && used.By == m.ID {
		// Changes nothing, but waits for the replicas as the first call did.
		c.require(invitesKey, e.Invite, m.ID, errMoved)
		return s.commit(ctx, &c)
	} else if err != nil {
		return err
	}
	c.require(invitesKey, e.Invite, "", errMoved)
	c.require(MembersKey, m.ID, "", ErrTokenInUse)
	c.require(revokedKey, e.Inviter, "", ErrInviteVoid)
	if m.Owner != "" {
		err = s.bind(ctx, &c, &m, m.Owner)
	} else if m.Home != "" {
		m.Replaces, err = s.predecessors(ctx, m)
	}
	if err != nil {
		return err
	}
	s.putMember(&c, m)
	c.do("HSET", invitesKey, e.Invite, m.ID)
	c.do("HDEL", offersKey, e.Invite)
	c.do("ZADD", rosterKey, "0", m.ID)
	for _, patient := range patients {
		s.listGrant(&c, m.ID, patient)
	}
	s.note(&c, directory, directory.events(), wire.AuditEvent{Action: ActionJoin, Actor: e.Inviter, Member: m.ID, Invite: e.Invite})
	return s.commit(ctx, &c)
}

// CheckInvite returns why an invite cannot be used or, if it can, those of its
// patients that its sender can still grant. It needs no Token.
func (s *Store) CheckInvite(ctx context.Context, e Enrolment) (patients []string, err error) {
	if err := s.checkUnspent(ctx, e.Invite); err != nil {
		return nil, err
	}
	if !time.Now().Before(e.ExpiresAt) {
		return nil, ErrInviteExpired
	}
	inviter := Member{Role: wire.Admin}
	if e.Inviter != "" {
		if inviter, err = s.Member(ctx, e.Inviter); errors.Is(err, ErrNotFound) || inviter.Revoked() {
			return nil, ErrInviteVoid
		} else if err != nil {
			return nil, err
		}
	}
	for _, id := range e.Patients {
		switch patient, err := s.Authorize(ctx, inviter, id); {
		case err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrRevoked):
			return nil, err
		case e.Member.Role == wire.Device && (err != nil || !patient.DischargedAt.IsZero()):
			return nil, ErrInviteVoid
		case err == nil:
			patients = append(patients, id)
		}
	}
	return patients, nil
}

// predecessors returns what a joining device Replaces: the live memberships of its home, with
// the same patient. Once a home is known to have been copied, each copy joins with an invite
// of its own, so only the membership that they shared is replaced.
func (s *Store) predecessors(ctx context.Context, device Member) (string, error) {
	p := s.space(device.Patient)
	stored, err := s.getAll(ctx, p.devices())
	if err != nil {
		return "", err
	}
	var all, live []string
	for _, d := range s.openHousehold(p, stored) {
		if d.Home != device.Home {
			continue
		}
		if all = append(all, d.ID); !d.Revoked {
			live = append(live, d.ID)
		}
	}
	runs, err := s.get(ctx, p.instances(), all...)
	var copied []string
	for i, sealed := range runs {
		if !s.openInstances(p, all[i], sealed).CopiedAt.IsZero() {
			copied = append(copied, all[i])
		}
	}
	return strings.Join(slices.DeleteFunc(live, func(id string) bool { return len(copied) > 0 && !slices.Contains(copied, id) }), " "), err
}

// TakeOver revokes the memberships that a device Replaces. It is for when the device first
// uses its token: until then it may not have saved it, and the old one is all that it has.
func (s *Store) TakeOver(ctx context.Context, device Member) error {
	replaced, err := s.members(ctx, strings.Fields(device.Replaces)...)
	if err != nil {
		return err
	}
	for _, old := range replaced {
		if _, err := s.Revoke(ctx, device.ID, old); err != nil {
			return err
		}
	}
	return retry(func() error {
		var c change
		c.require(revokedKey, device.ID, "", errDone)
		m, err := s.amend(ctx, &c, MembersKey, device)
		if err != nil {
			return err
		}
		m.Replaces = ""
		s.putMember(&c, m)
		return s.commit(ctx, &c)
	})
}
