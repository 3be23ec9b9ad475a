package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/relay/internal/store/backend"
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
		m.TokenHash, m.Replaces = "", ""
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

// GrantLike gives an author each patient of another's who is not discharged.
func (s *Store) GrantLike(ctx context.Context, actor string, author, like Member) error {
	for page, more := "", true; more; more = page != "" {
		patients, next, err := s.Patients(ctx, like, page)
		if err != nil {
			return err
		}
		keys := make([]string, len(patients))
		for i, patient := range patients {
			keys[i] = s.Key(patient.ID)
		}
		// Passing over those that they have lets a run that was cut short get further.
		glances, err := s.Glances(ctx, author, "", keys...)
		if err != nil {
			return err
		}
		for i, g := range glances {
			if !g.Hidden {
				continue
			}
			if err := s.Grant(ctx, actor, author, patients[i].ID); err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		page = next
	}
	return nil
}

// Ungrant takes one patient away from an author.
func (s *Store) Ungrant(ctx context.Context, actor string, author Member, patient string) error {
	ctx = backend.EvenIfFull(ctx)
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

// Revoke ends a membership for good, and returns the member as they now stand. An admin's
// own authors come first, so that no admin is shown as revoked who can still publish.
func (s *Store) Revoke(ctx context.Context, actor string, m Member) (out Member, err error) {
	ctx = backend.EvenIfFull(ctx)
	if m.Role != wire.Admin && !m.Unreadable {
		return s.revoke(ctx, actor, m, change{})
	}
	err = retry(func() error {
		var unchanged change // as it is not if they gain an author
		unchanged.require(revokedKey, m.ID, "", errDone)
		admin, err := s.amend(ctx, &unchanged, MembersKey, m)
		if err != nil {
			return err
		}
		all, err := s.everyone(ctx)
		if err != nil {
			return err
		}
		for _, author := range ownedBy(all, m.ID) {
			if _, err := s.revoke(ctx, actor, author, change{}); err != nil {
				return err
			}
		}
		out, err = s.revoke(ctx, actor, admin, unchanged)
		return err
	})
	return out, err
}

// revoke ends one membership, provided that c's guards hold.
func (s *Store) revoke(ctx context.Context, actor string, m Member, c change) (Member, error) {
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
	s.putMember(c, m)
	c.do("HSET", revokedKey, m.ID, "1")
}

func (s *Store) putMember(c *change, m Member) {
	c.do("HSET", MembersKey, m.ID, s.sealJSON(MembersKey, m.ID, m))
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

// Lost reports whether m is refused a patient because of an erasure, or a grant that was taken away.
func (s *Store) Lost(ctx context.Context, m Member, patient string) bool {
	state, err := s.get(ctx, s.space(patient).state(), erasedField, grantField(m.ID))
	return err == nil && (state[0] != "" || state[1] == ungranted)
}
