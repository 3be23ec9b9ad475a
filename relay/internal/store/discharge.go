package store

import (
	"context"
	"errors"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

// dischargedField, in a patient's state, holds when they were discharged. append.lua reads it too.
const dischargedField = "discharged"

// dischargedAt is zero only if the field is absent, as it is for the scripts.
func (s *Store) dischargedAt(p space, sealed string) (at time.Time) {
	if sealed != "" && s.openJSON(p.state(), dischargedField, sealed, &at) != nil {
		return time.Unix(0, 0).UTC()
	}
	return at
}

// Discharge ends a patient's care and keeps their record: it stops writes, revokes their devices
// and cancels invites for more. It does so only if object, which reads the record, has no objection
// and nothing has been written or reported meanwhile. Repeated, it finishes what it began.
func (s *Store) Discharge(ctx context.Context, actor, patient string, object func() error) error {
	p := s.space(patient)
	err := retry(func() error {
		watched := []string{dischargedField, string(allView), toldField, lookField, callbackField}
		state, err := s.get(ctx, p.state(), watched...)
		if err != nil || state[0] != "" {
			return err
		}
		devices, err := s.Devices(ctx, patient)
		if objection := object(); objection != nil {
			return objection
		} else if err != nil {
			return err
		}
		var c change
		c.requirePatient(p)
		for i, field := range watched {
			c.require(p.state(), field, state[i], errMoved)
		}
		now := time.Now().UTC()
		c.do("HSET", p.state(), dischargedField, s.sealJSON(p.state(), dischargedField, now))
		s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionDischarge, Actor: actor, Patient: patient})
		// In the same script, or a device could go on speaking for a patient whom no worklist watches.
		for _, device := range devices {
			device.RevokedAt = now
			c.do("HSET", p.state(), grantField(device.ID), revoked)
			s.putDevice(&c, p, device)
			s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionRevoke, Actor: actor, Member: device.ID, Patient: patient})
		}
		s.lookAgain(&c, p)
		c.announce(s.channel, string(p))
		return s.commit(ctx, &c)
	})
	if err != nil {
		return err
	}
	return s.finishDischarge(ctx, actor, patient)
}

// finishDischarge brings the directory into line with a discharge.
func (s *Store) finishDischarge(ctx context.Context, actor, patient string) error {
	devices, err := s.AllDevices(ctx, patient)
	if err != nil {
		return err
	}
	for _, device := range devices {
		m, err := s.MemberToList(ctx, device.ID)
		if err == nil && device.Revoked() && !m.Revoked() {
			m.RevokedAt = device.RevokedAt
			_, err = s.Revoke(ctx, actor, m)
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	// They are void already, but would work again after a readmission.
	offers, err := s.DeviceInvites(ctx, Member{Role: wire.Admin}, patient)
	if err != nil {
		return err
	}
	for _, invite := range offers {
		err := s.CancelInvite(ctx, actor, invite)
		if err != nil && !errors.Is(err, ErrInviteUsed) && !errors.Is(err, ErrInviteCancelled) {
			return err
		}
	}
	return nil
}

// Readmit undoes a discharge. The patient's authors are as they were, and their devices stay revoked.
func (s *Store) Readmit(ctx context.Context, actor, patient string) error {
	p := s.space(patient)
	state, err := s.get(ctx, p.state(), dischargedField)
	if err != nil || state[0] == "" {
		return err
	}
	if err := s.finishDischarge(ctx, actor, patient); err != nil && !IsDamage(err) {
		return err
	}
	var c change
	c.requirePatient(p)
	c.forbid(p.state(), dischargedField, "", errDone)
	c.do("HDEL", p.state(), dischargedField)
	s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionReadmit, Actor: actor, Patient: patient})
	s.lookAgain(&c, p)
	return s.commit(ctx, &c)
}
