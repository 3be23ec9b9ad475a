package store

import (
	"cmp"
	"context"

	"github.com/unsay/unsay/shared/wire"
)

// Knows reports whether m's record already holds all that a profile says.
func (m Member) Knows(profile wire.Profile) bool {
	return m.Features == profile.Features && (m.Home != "" || profile.Home == "")
}

// PutProfile replaces a live device's features, and gives it a home if it has none.
// It writes nothing that is stored already.
//
// The patient's record is the one that counts. The directory's copy is written last,
// and lets Authenticate show, at no extra cost, that there is nothing to write.
func (s *Store) PutProfile(ctx context.Context, device Member, profile wire.Profile) error {
	p := s.space(device.Patient)
	put := func(key string, guard func(*change)) error {
		return retry(func() error {
			var c change
			guard(&c)
			m, err := s.amend(ctx, &c, key, device)
			if err != nil || m.Knows(profile) {
				return err
			}
			m.Features, m.Home = profile.Features, cmp.Or(m.Home, profile.Home)
			c.do("HSET", key, m.ID, s.sealJSON(key, m.ID, m))
			if key != MembersKey {
				s.lookAgain(&c, p)
			}
			return s.commit(ctx, &c)
		})
	}
	err := put(p.devices(), func(c *change) {
		c.requirePatient(p)
		c.require(p.state(), grantField(device.ID), s.proof(p, device.ID), ErrNotFound)
	})
	if err != nil {
		return err
	}
	return put(MembersKey, func(c *change) {
		c.forbid(MembersKey, device.ID, "", ErrNotFound)
		c.require(revokedKey, device.ID, "", ErrRevoked)
	})
}

// amend returns m's record in a hash, and makes c depend on its staying so. If the
// record is missing or damaged, it returns m.
func (s *Store) amend(ctx context.Context, c *change, key string, m Member) (Member, error) {
	sealed, err := s.get(ctx, key, m.ID)
	if err != nil {
		return m, err
	}
	c.require(key, m.ID, sealed[0], errMoved)
	var stored Member
	if s.openJSON(key, m.ID, sealed[0], &stored) == nil {
		return stored, nil
	}
	if key != MembersKey {
		m.TokenHash = ""
	}
	return m, nil
}
