package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/shared/wire"
)

// Fields of a patient's state.
const (
	patientField = "patient"
	erasedField  = "erased"
)

// AddPatient registers a patient under an id that has never been used.
func (s *Store) AddPatient(ctx context.Context, actor string, patient wire.Patient) error {
	p := s.space(patient.ID)
	state, err := s.get(ctx, p.state(), erasedField)
	switch {
	case err != nil:
		return err
	case state[0] != "":
		return ErrPatientErased
	}
	// Listed first: a name in the list with no patient behind it is passed over.
	var list change
	list.do("ZADD", patientsKey, "0", string(p))
	if err := s.commit(ctx, &list); err != nil {
		return err
	}
	sealed := s.sealJSON(p.state(), patientField, patient)
	var add change
	add.forbid(p.state(), patientField, sealed, errDone)
	add.require(p.state(), erasedField, "", ErrPatientErased)
	add.require(p.state(), patientField, "", ErrPatientExists)
	add.do("HSET", p.state(), patientField, sealed)
	s.note(&add, p, p.events(), wire.AuditEvent{Action: ActionAddPatient, Actor: actor, Patient: patient.ID})
	s.lookAgain(&add, p)
	return s.commit(ctx, &add)
}

// EditPatient stores what edit makes of a patient's details. If they are damaged, edit gets only the id.
func (s *Store) EditPatient(ctx context.Context, actor, id string, edit func(*wire.Patient) error) (patient wire.Patient, err error) {
	p := s.space(id)
	err = retry(func() error {
		state, err := s.get(ctx, p.state(), patientField, string(allView), dischargedField)
		if err != nil {
			return err
		} else if state[0] == "" && state[1] == "" { // with a log, only the details were lost
			return ErrNotFound
		}
		patient = wire.Patient{ID: id}
		defer func() { patient.DischargedAt = s.dischargedAt(p, state[2]) }()
		_ = s.openJSON(p.state(), patientField, state[0], &patient)
		was := patient
		if err := edit(&patient); err != nil || patient == was {
			return err
		}
		var c change
		c.require(p.state(), erasedField, "", ErrNotFound)
		c.require(p.state(), patientField, state[0], errMoved)
		c.do("HSET", p.state(), patientField, s.sealJSON(p.state(), patientField, patient))
		s.note(&c, p, p.events(), wire.AuditEvent{Action: ActionEditPatient, Actor: actor, Patient: id})
		s.lookAgain(&c, p)
		return s.commit(ctx, &c)
	})
	return patient, err
}

// Authorize returns a patient that m may read. It returns ErrNotFound alike for
// one that is missing and one that is not granted, and ErrRevoked only when the
// store says so in as many words.
func (s *Store) Authorize(ctx context.Context, m Member, patient string) (wire.Patient, error) {
	p := s.space(patient)
	if m.Role == wire.Device && m.Patient != patient {
		return wire.Patient{}, ErrNotFound
	}
	state, err := s.get(ctx, p.state(), grantField(m.ID), erasedField, patientField, dischargedField)
	if err != nil {
		return wire.Patient{}, err
	}
	if err := checkGrant(m.Role, s.proof(p, m.ID), state[0], state[1]); err != nil {
		return wire.Patient{}, err
	}
	if state[2] == "" {
		return wire.Patient{}, ErrNotFound
	}
	var details wire.Patient
	err = s.openJSON(p.state(), patientField, state[2], &details)
	details.DischargedAt = s.dischargedAt(p, state[3])
	return details, err
}

// PatientKeys returns a page of the keys that the directory lists for m, and the token
// of the next page if there is one. Glances checks the grants.
func (s *Store) PatientKeys(ctx context.Context, m Member, page string) (keys []string, next string, err error) {
	if page != "" && !isHex(page, nameLength) {
		return nil, "", ErrBadPage
	}
	if m.Role == wire.Admin {
		keys, err = s.listAfter(ctx, patientsKey, page)
	} else {
		keys, err = query(ctx, s, func(pipe redis.Pipeliner) reply[[]string] { return pipe.HKeys(ctx, grantsKey(m.ID)) })
		keys = slices.DeleteFunc(keys, func(key string) bool { return key <= page })
		slices.Sort(keys)
	}
	if err != nil {
		return nil, "", fmt.Errorf("list patients: %w", err)
	}
	keys, next = cutPage(keys)
	return keys, next, nil
}

// Patients returns a page of the patients in care that m may read, sorted by id within
// the page, and the token of the next page if there is one. See Details for a damaged one.
func (s *Store) Patients(ctx context.Context, m Member, page string) (patients []wire.Patient, next string, err error) {
	keys, next, err := s.PatientKeys(ctx, m, page)
	if err != nil {
		return nil, "", err
	}
	patients, err = s.PatientsAt(ctx, m, keys)
	return slices.DeleteFunc(patients, func(p wire.Patient) bool { return !p.DischargedAt.IsZero() }), next, err
}

// PatientsAt returns the patients with these keys that m may read, discharged ones too, sorted by id.
func (s *Store) PatientsAt(ctx context.Context, m Member, keys []string) ([]wire.Patient, error) {
	patients, err := s.patientsByKey(ctx, m, keys)
	return slices.SortedFunc(maps.Values(patients), func(a, b wire.Patient) int { return cmp.Compare(a.ID, b.ID) }), err
}

func (s *Store) patientsByKey(ctx context.Context, m Member, keys []string) (map[string]wire.Patient, error) {
	glances, err := s.Glances(ctx, m, "", slices.Compact(slices.Sorted(slices.Values(keys)))...)
	if err != nil {
		return nil, err
	}
	patients := map[string]wire.Patient{}
	for _, g := range glances {
		if g.Hidden || g.Gone && g.DischargedAt.IsZero() {
			continue
		}
		patient, err := s.Details(ctx, g)
		if err != nil {
			return nil, err
		}
		patient.DischargedAt = g.DischargedAt
		patients[g.Key] = patient
	}
	return patients, nil
}

// listAfter returns one more than a page of a sorted set whose scores are all 0.
func (s *Store) listAfter(ctx context.Context, key, after string) ([]string, error) {
	return query(ctx, s, func(pipe redis.Pipeliner) reply[[]string] {
		return pipe.ZRangeByLex(ctx, key, &redis.ZRangeBy{Min: "(" + after, Max: "+", Count: pageSize + 1})
	})
}

func cutPage(names []string) (page []string, next string) {
	if len(names) <= pageSize {
		return names, ""
	}
	return names[:pageSize], names[pageSize-1]
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}

// ErasePatient deletes all that is held about a patient and revokes their devices.
// Only a flag under the HMAC of the id stays, so that the id is never reused.
// Repeated once it is complete, it returns both ErrNotFound and ErrPatientErased.
func (s *Store) ErasePatient(ctx context.Context, actor, patient string) error {
	ctx = backend.EvenIfFull(ctx)
	p := s.space(patient)
	state, err := s.get(ctx, p.state(), patientField, erasedField)
	if err != nil {
		return err
	}
	// The patient leaves the list last, so an erasure that was cut short is still in it.
	err = s.backend.Query(ctx, func(pipe redis.Pipeliner) { pipe.ZScore(ctx, patientsKey, string(p)) })
	listed := err == nil
	switch {
	case !listed && !errors.Is(err, redis.Nil):
		return fmt.Errorf("look up a patient: %w", err)
	case state[0] == "" && state[1] == "":
		return ErrNotFound
	case state[0] == "" && !listed:
		return errors.Join(ErrNotFound, ErrPatientErased)
	}

	var shut change
	shut.do("HSET", p.state(), erasedField, "1")
	shut.do("HDEL", p.state(), patientField)
	shut.announce(s.channel, string(p))
	if err := s.commit(ctx, &shut); err != nil {
		return err
	}
	s.heads.Clear()

	// Nothing can be added now, so this is all there is.
	fields, err := s.getAll(ctx, p.state())
	if err != nil {
		return err
	}
	if offers := offersIn(fields); len(offers) > 0 {
		var drop change
		for _, id := range offers {
			drop.do("HDEL", offersKey, id)
		}
		if err := s.commit(ctx, &drop); err != nil {
			return err
		}
	}
	var wipe change
	for field := range fields {
		if member, ok := strings.CutPrefix(field, grantField("")); ok {
			if err := s.forgetPatient(ctx, member, p); err != nil {
				return err
			}
			wipe.do("DEL", p.present(member))
			wipe.do("DEL", p.receipts(member))
		}
		if field != erasedField {
			wipe.do("HDEL", p.state(), field)
		}
	}
	end, _ := parseEnds(fields[string(allView)], fields[string(spokenView)])
	for _, v := range []view{allView, spokenView} {
		for seq := uint64(0); seq <= end.of(v).seq; seq += bucketSize {
			wipe.do("DEL", p.log(v, seq))
		}
	}
	for _, key := range []string{
		p.topics(), p.heads(), p.revisions(), p.index(), p.devices(), p.diverged(), p.resolved(), p.handled(), p.callbacks(),
		p.tellings(), p.requests(), p.instances(), p.audit(), p.events(), p.refusals(),
	} {
		wipe.do("DEL", key)
	}
	if err := s.commit(ctx, &wipe); err != nil {
		return err
	}

	var unlist change
	s.note(&unlist, directory, directory.events(), wire.AuditEvent{Action: ActionErasePatient, Actor: actor})
	unlist.do("ZREM", patientsKey, string(p))
	return s.commit(ctx, &unlist)
}

// forgetPatient takes an erased patient out of what the directory holds on a member.
func (s *Store) forgetPatient(ctx context.Context, member string, p space) error {
	m, err := s.MemberToList(ctx, member)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	var c change
	if m.Role == wire.Device {
		m.Label, m.Patient, m.Home = "", "", "" // a device's label often names its patient
		s.putRevoked(&c, m)
	}
	c.do("HDEL", grantsKey(member), string(p))
	return s.commit(ctx, &c)
}
