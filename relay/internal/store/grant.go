package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/wire"
)

// A grant lives in the patient's state, where the append script and the sweep see
// it. The directory's copy only lists. In place of its proof, a grant may hold:
const (
	ungranted = "ungranted" // it can be granted again
	revoked   = "revoked"   // for good
)

func grantField(member string) string { return "m:" + member }

// proof is the value of a live grant. Without the key, one cannot be made up.
func (s *Store) proof(p space, member string) string {
	return s.keys.Name("grant", string(p), member)[:nameLength]
}

// checkGrant says whether a grant and an erased flag, as stored, let a member in.
func checkGrant(role wire.Role, proof, grant, erased string) error {
	switch {
	case grant == revoked, erased != "" && role == wire.Device:
		return ErrRevoked
	case erased != "", grant != proof && role != wire.Admin:
		return ErrNotFound
	}
	return nil
}

// Enrolment is an invite being redeemed.
type Enrolment struct {
	Invite    string // its unique id
	Inviter   string // empty if the relay's key made it
	ExpiresAt time.Time
	Token     string
	Member    Member // without ID, JoinedAt and TokenHash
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
	for _, patient := range e.Patients {
		p := s.space(patient)
		var c change
		c.require(p.state(), erasedField, "", ErrPatientErased)
		c.forbid(p.state(), patientField, "", errDone) // lost, which is no reason to revoke
		c.require(p.state(), grantField(m.ID), "", errDone)
		c.do("HSET", p.state(), grantField(m.ID), s.proof(p, m.ID))
		s.putDevice(&c, p, m)
		s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionJoin, Actor: e.Inviter, Member: m.ID, Patient: patient})
		if m.Role == wire.Device {
			s.lookAgain(&c, p)
		}
		if err = s.commit(ctx, &c); errors.Is(err, ErrPatientErased) {
			err = s.forgetPatient(ctx, m.ID, p)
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
	m.TokenHash, m.JoinedAt = s.TokenHash(e.Token), time.Now().UTC()
	m.ID = m.TokenHash[:memberIDLength]
	usedBy, err := s.get(ctx, invitesKey, e.Invite)
	if err != nil {
		return err
	}
	var c change
	switch {
	case usedBy[0] == m.ID:
		// Changes nothing, but waits for the replicas as the first call did.
		c.require(invitesKey, e.Invite, m.ID, errMoved)
		return s.commit(ctx, &c)
	case usedBy[0] != "":
		return ErrInviteUsed
	case !m.JoinedAt.Before(e.ExpiresAt):
		return ErrInviteExpired
	}
	patients, err := s.stillOffered(ctx, e)
	if err != nil {
		return err
	}
	c.require(invitesKey, e.Invite, "", errMoved)
	c.require(membersKey, m.ID, "", ErrTokenInUse)
	c.require(revokedKey, e.Inviter, "", ErrInviteVoid)
	c.do("HSET", membersKey, m.ID, s.sealJSON(membersKey, m.ID, m))
	c.do("HSET", invitesKey, e.Invite, m.ID)
	c.do("ZADD", rosterKey, "0", m.ID)
	for _, patient := range patients {
		s.listGrant(&c, m.ID, patient)
	}
	s.note(&c, directory, directory.events(), wire.AuditEvent{Action: ActionJoin, Actor: e.Inviter, Member: m.ID})
	return s.commit(ctx, &c)
}

// stillOffered returns the invite's patients that its sender can still grant.
func (s *Store) stillOffered(ctx context.Context, e Enrolment) (patients []string, err error) {
	inviter := Member{Role: wire.Admin}
	if e.Inviter != "" {
		if inviter, err = s.Member(ctx, e.Inviter); errors.Is(err, ErrNotFound) {
			return nil, ErrInviteVoid
		} else if err != nil {
			return nil, err
		}
	}
	for _, patient := range e.Patients {
		switch _, err := s.Authorize(ctx, inviter, patient); {
		case err == nil:
			patients = append(patients, patient)
		case !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrRevoked):
			return nil, err
		case e.Member.Role == wire.Device:
			return nil, ErrInviteVoid
		}
	}
	return patients, nil
}

func (s *Store) listGrant(c *change, member, patient string) {
	name := string(s.space(patient))
	c.do("HSET", grantsKey(member), name, s.sealJSON(grantsKey(member), name, patient))
}

// openGrant returns the id of a listed grant's patient, or "" if damage has left none.
func (s *Store) openGrant(ctx context.Context, member, name, sealed string) (patient string, err error) {
	if s.openJSON(grantsKey(member), name, sealed, &patient) == nil {
		return patient, nil
	}
	return s.findID(ctx, space(name))
}

func (s *Store) putDevice(c *change, p space, m Member) {
	if m.Role == wire.Device {
		m.TokenHash = ""
		c.do("HSET", p.devices(), m.ID, s.sealJSON(p.devices(), m.ID, m))
	}
}

// Grant lets an author publish for a patient. It returns ErrRevoked if they are revoked.
func (s *Store) Grant(ctx context.Context, actor string, author Member, patient string) error {
	p := s.space(patient)
	// Listed first, so that a revocation finds every grant.
	var list change
	list.require(revokedKey, author.ID, "", ErrRevoked)
	s.listGrant(&list, author.ID, patient)
	if err := s.commit(ctx, &list); err != nil {
		return err
	}
	var c change
	c.requirePatient(p)
	c.forbid(p.state(), grantField(author.ID), revoked, ErrRevoked)
	c.forbid(p.state(), grantField(author.ID), s.proof(p, author.ID), errDone)
	c.do("HSET", p.state(), grantField(author.ID), s.proof(p, author.ID))
	s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionGrant, Actor: actor, Member: author.ID, Patient: patient})
	err := s.commit(ctx, &c)
	if errors.Is(err, ErrNotFound) {
		return errors.Join(err, s.forgetPatient(ctx, author.ID, p))
	}
	return err
}

// Ungrant takes one patient away from an author.
func (s *Store) Ungrant(ctx context.Context, actor string, author Member, patient string) error {
	p := s.space(patient)
	if err := s.shutOut(ctx, actor, author, p, patient, ungranted); err != nil {
		return err
	}
	var c change
	c.do("HDEL", grantsKey(author.ID), string(p))
	if err := s.commit(ctx, &c); err != nil {
		return err
	}
	// A grant made in between is no longer listed, so a revocation would miss it.
	return s.shutOut(ctx, actor, author, p, patient, ungranted)
}

// Revoke ends a membership for good, and returns the member as they now stand.
func (s *Store) Revoke(ctx context.Context, actor string, m Member) (Member, error) {
	if !m.Revoked() {
		m.RevokedAt = time.Now().UTC()
	}
	done := map[string]bool{}
	shutOutAll := func() error {
		grants, err := s.getAll(ctx, grantsKey(m.ID))
		if err != nil {
			return err
		}
		for name, sealed := range grants {
			if done[name] {
				continue
			}
			patient, err := s.openGrant(ctx, m.ID, name, sealed)
			if err == nil {
				err = s.shutOut(ctx, actor, m, space(name), patient, revoked)
			}
			if err != nil {
				return err
			}
			done[name] = true
		}
		return nil
	}
	// The patients come first, so nobody is shown as revoked who can still write.
	if err := shutOutAll(); err != nil {
		return Member{}, err
	}
	var c change
	c.require(revokedKey, m.ID, "", errDone)
	s.putRevoked(&c, m)
	s.note(&c, directory, directory.events(), wire.AuditEvent{Action: ActionRevoke, Actor: actor, Member: m.ID})
	if err := s.commit(ctx, &c); err != nil {
		return Member{}, err
	}
	// And again, for a grant made in between. None can be made from here on.
	return m, shutOutAll()
}

func (s *Store) putRevoked(c *change, m Member) {
	if !m.Revoked() {
		m.RevokedAt = time.Now().UTC()
	}
	c.do("HSET", membersKey, m.ID, s.sealJSON(membersKey, m.ID, m))
	c.do("HSET", revokedKey, m.ID, "1")
}

// shutOut replaces a member's grant with ending, and tells every node.
func (s *Store) shutOut(ctx context.Context, actor string, m Member, p space, patient, ending string) error {
	action := ActionRevoke
	if ending == ungranted {
		action = ActionUngrant
	}
	err := retry(func() error {
		var c change
		c.forbid(p.state(), patientField, "", errDone)
		c.forbid(p.state(), grantField(m.ID), revoked, errDone)
		c.forbid(p.state(), grantField(m.ID), ending, errDone)
		c.do("HSET", p.state(), grantField(m.ID), ending)
		if m.Role == wire.Device {
			// The patient's record of a device can be ahead of the directory's.
			device, err := s.amend(ctx, &c, p.devices(), m)
			if err != nil {
				return err
			}
			device.RevokedAt = m.RevokedAt
			s.putDevice(&c, p, device)
			c.do("HSET", p.state(), lookField, telling.NewRun())
		}
		s.note(&c, p, p.events(), wire.AuditEvent{Action: action, Actor: actor, Member: m.ID, Patient: patient})
		c.announce(s.channel, string(p))
		return s.commit(ctx, &c)
	})
	if err != nil {
		return fmt.Errorf("end a grant: %w", err)
	}
	return nil
}
