package store

import (
	"context"
	"slices"
	"strings"

	"github.com/unsay/unsay/shared/wire"
)

// Team returns a patient's devices and authors, revoked ones too, oldest first.
// Each lists this patient alone, so that an author's caseload costs nothing.
func (s *Store) Team(ctx context.Context, patient string) ([]wire.Member, error) {
	state, err := s.getAll(ctx, s.space(patient).state())
	if err != nil {
		return nil, err
	}
	var ids []string
	for field, grant := range state {
		if id, ok := strings.CutPrefix(field, grantField("")); ok && grant != ungranted {
			ids = append(ids, id)
		}
	}
	members, err := s.MembersByID(ctx, ids)
	team := make([]wire.Member, len(members))
	for i, m := range members {
		team[i] = m.describe([]string{patient})
	}
	return team, err
}

// MembersByID returns those of these members that exist, oldest first.
func (s *Store) MembersByID(ctx context.Context, ids []string) ([]Member, error) {
	members, err := s.members(ctx, slices.Compact(slices.Sorted(slices.Values(ids)))...)
	sortMembers(members)
	return members, err
}

// Identify returns who each of these members is. It passes over ids that it does not know.
func (s *Store) Identify(ctx context.Context, ids []string) (map[string]Member, error) {
	members, err := s.MembersByID(ctx, ids)
	known := make(map[string]Member, len(members))
	for _, m := range members {
		known[m.ID] = m
	}
	return known, err
}

func (m Member) describe(patients []string) wire.Member {
	return wire.Member{
		ID: m.ID, Role: m.Role, Label: m.Label, Name: m.Name, InvitedBy: m.InvitedBy, Owner: m.Owner,
		Patients: patients, Internal: m.Internal, For: m.For,
		PublicKey: m.PublicKey, JoinedAt: m.JoinedAt, RevokedAt: m.RevokedAt, Unreadable: m.Unreadable,
	}
}
