package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/shared/wire"
)

// cancelled stands where a used invite has its member, so the first release refuses it too.
const cancelled = "cancelled"

// offerPrefix, with an invite's id, is a field of the state of the patient whose device it is for.
const offerPrefix = "i:"

// UsedError is ErrInviteUsed, with the member who joined by it.
type UsedError struct{ By string }

func (*UsedError) Error() string { return ErrInviteUsed.Error() }
func (*UsedError) Unwrap() error { return ErrInviteUsed }

// offer is what is kept of an unused invite, so that it can be listed. The link alone admits.
// Patients holds their keys, so that an author's invite keeps nothing of one who is erased.
type offer wire.OpenInvite

func (s *Store) checkUnspent(ctx context.Context, invite string) error {
	switch spent, err := s.get(ctx, invitesKey, invite); {
	case err != nil:
		return err
	case spent[0] == cancelled:
		return ErrInviteCancelled
	case spent[0] != "":
		return &UsedError{spent[0]}
	}
	return nil
}

func inviteEvent(action, actor string, i wire.OpenInvite) wire.AuditEvent {
	event := wire.AuditEvent{Action: action, Actor: actor, Invite: i.ID, Subject: wire.Who{Role: i.Role, Label: i.Label, Name: i.Name}}
	if i.Role == wire.Device && len(i.Patients) > 0 {
		event.Patient = i.Patients[0]
	}
	return event
}

// PutInvite lists a new invite, and notes it in the audit trail.
func (s *Store) PutInvite(ctx context.Context, invite wire.OpenInvite) error {
	o := offer(invite)
	o.CreatedAt, o.Patients = time.Now().UTC(), nil
	for _, patient := range invite.Patients {
		o.Patients = append(o.Patients, s.Key(patient))
	}
	if o.Role == wire.Device {
		var mark change
		p := space(o.Patients[0])
		mark.requirePatient(p)
		mark.require(p.state(), dischargedField, "", ErrDischarged)
		mark.do("HSET", p.state(), offerPrefix+o.ID, "1")
		if err := s.commit(ctx, &mark); err != nil {
			return err
		}
	}
	var c change
	c.do("HSET", offersKey, o.ID, s.sealJSON(offersKey, o.ID, o))
	if err := s.commit(ctx, &c); err != nil {
		return err
	}
	return s.Audit(ctx, inviteEvent(ActionInvite, invite.InvitedBy, invite))
}

// OpenInvites returns the listed invites that can still be used, oldest first: all for an
// admin, and those for their patients' devices for an author.
func (s *Store) OpenInvites(ctx context.Context, reader Member) ([]wire.OpenInvite, error) {
	stored, err := s.getAll(ctx, offersKey)
	if err != nil {
		return nil, err
	}
	return s.openInvites(ctx, reader, stored)
}

// DeviceInvites is those of OpenInvites that are for one patient's devices. It reads no others.
func (s *Store) DeviceInvites(ctx context.Context, reader Member, patient string) ([]wire.OpenInvite, error) {
	state, err := s.getAll(ctx, s.space(patient).state())
	if err != nil {
		return nil, err
	}
	return s.invitesByID(ctx, reader, offersIn(state)...)
}

// offersIn returns the id of each invite that was ever listed for a patient's devices.
func offersIn(state map[string]string) (ids []string) {
	for field := range state {
		if id, ok := strings.CutPrefix(field, offerPrefix); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *Store) invitesByID(ctx context.Context, reader Member, ids ...string) ([]wire.OpenInvite, error) {
	sealed, err := s.get(ctx, offersKey, ids...)
	if err != nil {
		return nil, err
	}
	stored := map[string]string{}
	for i, id := range ids {
		stored[id] = sealed[i]
	}
	return s.openInvites(ctx, reader, stored)
}

// openInvites also drops the offers that can never be used.
func (s *Store) openInvites(ctx context.Context, reader Member, stored map[string]string) ([]wire.OpenInvite, error) {
	var offers []offer
	for id, sealed := range stored {
		var o offer
		if s.openJSON(offersKey, id, sealed, &o) == nil {
			offers = append(offers, o)
		}
	}
	slices.SortFunc(offers, func(a, b offer) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	var ids, inviterIDs, keys []string
	for _, o := range offers {
		ids, inviterIDs, keys = append(ids, o.ID), append(inviterIDs, o.InvitedBy), append(keys, o.Patients...)
	}
	spent, err := s.get(ctx, invitesKey, ids...)
	if err != nil {
		return nil, err
	}
	inviters, err := s.Identify(ctx, inviterIDs)
	if err != nil {
		return nil, err
	}
	patients, err := s.patientsByKey(ctx, reader, keys)
	if err != nil {
		return nil, err
	}
	open := []wire.OpenInvite{}
	var drop change
	for i, o := range offers {
		invite := wire.OpenInvite(o)
		invite.Inviter, invite.Patients = inviters[o.InvitedBy].Who(), []string{}
		for _, key := range o.Patients {
			if patient, ok := patients[key]; ok {
				invite.Patients = append(invite.Patients, patient.ID)
			}
		}
		switch {
		case spent[i] != "", !time.Now().Before(o.ExpiresAt), inviters[o.InvitedBy].Revoked():
			drop.do("HDEL", offersKey, o.ID)
		case o.Role == wire.Device && len(invite.Patients) > 0, o.Role != wire.Device && reader.Role == wire.Admin:
			open = append(open, invite)
		}
	}
	if len(drop.commands) > 0 {
		_ = s.commit(ctx, &drop) // a store that takes no writes can still be read
	}
	return open, nil
}

// OpenInvite returns one of OpenInvites, or why it is not among them.
func (s *Store) OpenInvite(ctx context.Context, reader Member, id string) (wire.OpenInvite, error) {
	if open, err := s.invitesByID(ctx, reader, id); len(open) > 0 {
		return open[0], nil
	} else if err != nil {
		return wire.OpenInvite{}, err
	}
	return wire.OpenInvite{}, cmp.Or(s.checkUnspent(ctx, id), ErrNotFound)
}

// CancelInvite ends an invite, listed or not, unless it is used or cancelled already.
func (s *Store) CancelInvite(ctx context.Context, actor string, invite wire.OpenInvite) error {
	ctx = backend.EvenIfFull(ctx)
	err := retry(func() error {
		if err := s.checkUnspent(ctx, invite.ID); err != nil {
			return err
		}
		var c change
		c.require(invitesKey, invite.ID, "", errMoved)
		c.do("HSET", invitesKey, invite.ID, cancelled)
		c.do("HDEL", offersKey, invite.ID)
		return s.commit(ctx, &c)
	})
	if err != nil {
		return err
	}
	return s.Audit(ctx, inviteEvent(ActionCancelInvite, actor, invite))
}
