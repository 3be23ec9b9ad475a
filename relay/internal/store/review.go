package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

// promptJoin is too soon after an invite for anyone to have passed its link on by hand.
const promptJoin = 5 * time.Second

// Review returns what revoking m ends and leaves, for a reader who may revoke them.
func (s *Store) Review(ctx context.Context, reader, m Member) (wire.Review, error) {
	described, err := s.Describe(ctx, m)
	if err != nil {
		return wire.Review{}, err
	}
	r := wire.Review{Member: described[0], Own: []wire.Member{}, Devices: []wire.Member{}, Staff: []wire.Member{}}
	if m.Role != wire.Device {
		if err := s.addInvited(ctx, &r, m); err != nil {
			return wire.Review{}, err
		}
	}
	open, err := s.OpenInvites(ctx, reader)
	r.Spares = slices.DeleteFunc(open, func(i wire.OpenInvite) bool {
		// Their own invites end with them.
		return i.InvitedBy == m.ID || !spare(i, r.Member) && !slices.ContainsFunc(r.Own, func(own wire.Member) bool { return spare(i, own) })
	})
	return r, err
}

// spare reports whether an invite may have been meant for m. Many people share a label, so a person decides.
func spare(i wire.OpenInvite, m wire.Member) bool {
	switch {
	case !m.RevokedAt.IsZero() && i.CreatedAt.After(m.RevokedAt):
		return false
	case i.Name != "" && m.Name != "":
		return strings.EqualFold(i.Name, m.Name)
	}
	return i.Role == m.Role && strings.EqualFold(i.Label, m.Label) && (m.Role != wire.Device || slices.Equal(i.Patients, m.Patients))
}

// addInvited fills in what a review says of other members.
func (s *Store) addInvited(ctx context.Context, r *wire.Review, m Member) error {
	all, err := s.everyone(ctx)
	if err != nil {
		return err
	}
	person := map[string]bool{m.ID: true}
	for _, author := range ownedBy(all, m.ID) {
		person[author.ID] = true
	}
	others := slices.DeleteFunc(all, func(o Member) bool { return o.ID == m.ID || o.Revoked() && o.Owner != m.ID })
	r.LastAdmin = m.Role == wire.Admin && !slices.ContainsFunc(others, func(o Member) bool { return o.Role == wire.Admin })
	var joins map[string]pastJoin
	if slices.ContainsFunc(others, func(o Member) bool { return o.InvitedBy == "" && o.JoinedAt.After(m.JoinedAt.Add(-time.Hour)) }) {
		if joins, err = s.pastJoins(ctx); err != nil {
			return err
		}
	}
	theirs, err := s.Describe(ctx, slices.DeleteFunc(others, func(o Member) bool { return !person[cmp.Or(o.InvitedBy, joins[o.ID].inviter)] })...)
	for _, o := range theirs {
		switch {
		case o.Owner == m.ID:
			r.Own = append(r.Own, o)
		case o.Role == wire.Device:
			r.Devices = append(r.Devices, o)
		default:
			r.Staff = append(r.Staff, o)
			if o.Role == wire.Author && o.InvitedBy == "" && joins[o.ID].prompt {
				r.LikelyOwn = append(r.LikelyOwn, o.ID)
			}
		}
	}
	return err
}

// pastJoin is what the audit trail says of a member whose record, from the first release, names no inviter.
type pastJoin struct {
	inviter string
	prompt  bool
}

// pastJoins reads the whole general trail. Its result is by member.
func (s *Store) pastJoins(ctx context.Context) (map[string]pastJoin, error) {
	stored, err := s.getAll(ctx, directory.audit())
	joins, invitedAt := map[string]pastJoin{}, map[string]time.Time{}
	for _, id := range slices.Sorted(maps.Keys(stored)) {
		var e wire.AuditEvent
		switch {
		case s.openJSON(directory.audit(), id, stored[id], &e) != nil, e.Refused != "":
		case e.Action == ActionInvite:
			invitedAt[e.Actor] = e.At
		case e.Action == ActionJoin:
			joins[e.Member] = pastJoin{e.Actor, e.At.Sub(invitedAt[e.Actor]) < promptJoin}
		}
	}
	return joins, err
}
