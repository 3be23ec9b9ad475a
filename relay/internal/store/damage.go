package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Details returns the patient that g saw. If their details are damaged it has no Name,
// and an ID only if another record holds one.
func (s *Store) Details(ctx context.Context, g Glance) (patient wire.Patient, err error) {
	p := space(g.Key)
	if s.openJSON(p.state(), patientField, g.details, &patient) == nil {
		return patient, nil
	}
	id, err := s.findID(ctx, p)
	return wire.Patient{ID: id}, err
}

// findID looks for a patient's id in their devices, revisions and audit trail. It is "" if none of them opens.
func (s *Store) findID(ctx context.Context, p space) (string, error) {
	for _, key := range []string{p.devices(), p.heads(), p.audit()} {
		stored, err := s.getAll(ctx, key)
		if err != nil && !IsDamage(err) {
			return "", err
		}
		for field, value := range stored {
			var holder struct{ Patient string }
			if key == p.heads() {
				version, _ := parseHead(value)
				field = revisionField(field, version)
				sealed, err := s.get(ctx, p.revisions(), field)
				if err != nil && !IsDamage(err) {
					return "", err
				}
				r, _ := s.openRevision(p, field, strings.Join(sealed, ""))
				holder.Patient = r.Patient
			} else {
				_ = s.openJSON(key, field, value, &holder)
			}
			if holder.Patient != "" {
				return holder.Patient, nil
			}
		}
	}
	return "", nil
}

// Damage is what a patient's other readers pass over, each in the way that errs towards a telephone call.
type Damage struct {
	// Topics has the id of each topic with a damaged receipt, call or tell.
	Topics map[string]bool
	// LockedOut is the live devices whose membership is damaged, so that they cannot connect.
	LockedOut []Member
}

// Damage looks for it among a patient's devices and the topics of these heads, in one round trip.
func (s *Store) Damage(ctx context.Context, patient string, devices []Member, heads []Head) (Damage, error) {
	p := s.space(patient)
	keys, origins := []string{p.requests()}, make([]record.Hash, len(heads))
	live := slices.DeleteFunc(slices.Clone(devices), Member.Revoked)
	for _, device := range devices {
		keys = append(keys, p.present(device.ID))
	}
	for i, head := range heads {
		origins[i] = head.Origin.Hash
	}
	byTopic, members := make([]*redis.MapStringStringCmd, len(keys)), make([]*redis.SliceCmd, len(live))
	var calls *redis.SliceCmd
	err := s.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, key := range keys {
			byTopic[i] = pipe.HGetAll(ctx, key)
		}
		for i, device := range live {
			members[i] = pipe.HMGet(ctx, MembersKey, device.ID)
		}
		calls = pipe.HMGet(ctx, p.handled(), append(hashFields(origins), "")...) // never with no field
	})
	if err != nil {
		return Damage{}, err
	}
	damaged := func(key, field, sealed string) bool {
		_, err := s.keys.Open(slot(key, field), sealed)
		return sealed != "" && err != nil
	}
	names := map[string]bool{}
	for i, key := range keys {
		for field, sealed := range byTopic[i].Val() {
			if name, _, _ := strings.Cut(field, ":"); damaged(key, field, sealed) {
				names[name] = true
			}
		}
	}
	found, called := Damage{Topics: map[string]bool{}}, texts(calls.Val())
	for i, head := range heads {
		if len(names) > 0 && names[s.topicName(p, head.Topic)] || damaged(p.handled(), string(origins[i]), called[i]) {
			found.Topics[head.Topic] = true
		}
	}
	for i, device := range live {
		if damaged(MembersKey, device.ID, texts(members[i].Val())[0]) {
			found.LockedOut = append(found.LockedOut, device)
		}
	}
	return found, nil
}

// MemberToList is Member, but returns what is known of one whose record is damaged, which
// is enough to revoke them. A device has a second record, with its patient.
func (s *Store) MemberToList(ctx context.Context, id string) (Member, error) {
	m, err := s.Member(ctx, id)
	if !errors.Is(err, ErrDamaged) {
		return m, err
	}
	m = Member{ID: id, Role: wire.Author, Label: "Unreadable record"}
	grants, err := s.getAll(ctx, grantsKey(id))
	if err != nil {
		return m, err
	}
	if len(grants) == 1 {
		key := space(slices.Collect(maps.Keys(grants))[0]).devices()
		sealed, err := s.get(ctx, key, id)
		if err != nil && !IsDamage(err) {
			return m, err
		}
		_ = s.openJSON(key, id, strings.Join(sealed, ""), &m)
	}
	m.Unreadable = true
	return m, nil
}
