package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/unsay/unsay/shared/wire"
)

// ErrNotTheirs means that a member is not an author whom this admin invited.
var ErrNotTheirs = errors.New("the author is not this admin's to take")

// everyone returns every member whose record opens, oldest first.
func (s *Store) everyone(ctx context.Context) ([]Member, error) {
	stored, err := s.getAll(ctx, MembersKey)
	var all []Member
	for id, sealed := range stored {
		var m Member
		if s.openJSON(MembersKey, id, sealed, &m) == nil {
			all = append(all, m)
		}
	}
	sortMembers(all)
	return all, err
}

func ownedBy(all []Member, admin string) []Member {
	return slices.DeleteFunc(slices.Clone(all), func(m Member) bool { return m.Owner != admin })
}

// bind makes author an admin's own. The caller stores author. The admin's record is sealed
// anew, which sends a revocation or a renaming that is under way round again.
func (s *Store) bind(ctx context.Context, c *change, author *Member, adminID string) error {
	c.require(revokedKey, adminID, "", ErrRevoked)
	admin, err := s.amend(ctx, c, MembersKey, Member{ID: adminID})
	if err != nil {
		return err
	} else if admin.Role != wire.Admin {
		return ErrDamaged
	}
	author.Owner, author.Name = adminID, cmp.Or(admin.Name, author.Name)
	s.putMember(c, admin)
	return nil
}

// Own makes an author whom an admin invited that admin's own, and returns them.
func (s *Store) Own(ctx context.Context, admin string, author Member) (m Member, err error) {
	inviter := author.InvitedBy
	if inviter == "" {
		joins, err := s.pastJoins(ctx)
		if err != nil {
			return m, err
		}
		inviter = joins[author.ID].inviter
	}
	if author.Role != wire.Author || inviter != admin {
		return m, ErrNotTheirs
	}
	err = retry(func() error {
		var c change
		if m, err = s.amend(ctx, &c, MembersKey, author); err != nil || m.Owner != "" {
			return err
		}
		if err := s.bind(ctx, &c, &m, admin); err != nil {
			return err
		}
		s.putMember(&c, m)
		s.note(&c, directory, directory.events(), wire.AuditEvent{Action: ActionOwn, Actor: admin, Member: m.ID})
		return s.commit(ctx, &c)
	})
	return m, err
}

// Rename says who an admin or author is, revoked or not. An admin and their own authors share the name.
func (s *Store) Rename(ctx context.Context, actor string, m Member, name string) error {
	return retry(func() error {
		var c change
		head, err := s.amend(ctx, &c, MembersKey, Member{ID: cmp.Or(m.Owner, m.ID)})
		if err != nil {
			return err
		} else if head.Role == "" {
			return ErrDamaged
		}
		all, err := s.everyone(ctx)
		if err != nil {
			return err
		}
		person := []Member{head}
		for _, author := range ownedBy(all, head.ID) {
			if author, err = s.amend(ctx, &c, MembersKey, author); err != nil {
				return err
			}
			person = append(person, author)
		}
		for _, one := range person {
			if one.Name != name {
				// The trail keeps the name that was given, since its other rows show the present one.
				one.Name = name
				s.putMember(&c, one)
				s.note(&c, directory, directory.events(), wire.AuditEvent{Action: ActionRename, Actor: actor, Member: one.ID, Subject: one.Who()})
			}
		}
		return s.commit(ctx, &c)
	})
}
