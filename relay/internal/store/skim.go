package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Skim reads several patients' current revisions in two round trips and no script, which
// costs far less than a Plan of each. It reports which patients are worth a Plan: those with
// a revision that is wanted, and those with anything amiss.
func (s *Store) Skim(ctx context.Context, patients []Glance, wanted func(record.Revision) bool) (worth []bool, err error) {
	all := make([]struct {
		heads  *redis.MapStringStringCmd
		topics *redis.IntCmd
		fields []string
		sealed *redis.SliceCmd
	}, len(patients))
	err = s.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, g := range patients {
			all[i].heads, all[i].topics = pipe.HGetAll(ctx, space(g.Key).heads()), pipe.HLen(ctx, space(g.Key).topics())
		}
	})
	if err == nil {
		err = s.pipeline(ctx, func(pipe redis.Pipeliner) {
			for i, g := range patients {
				for name, head := range all[i].heads.Val() {
					version, _ := parseHead(head)
					all[i].fields = append(all[i].fields, revisionField(name, version))
				}
				all[i].sealed = pipe.HMGet(ctx, space(g.Key).revisions(), append(all[i].fields, "")...) // never with no field
			}
		})
	}
	if IsDamage(err) {
		return slices.Repeat([]bool{true}, len(patients)), nil
	} else if err != nil {
		return nil, err
	}
	worth = make([]bool, len(patients))
	for i, a := range all {
		sealed := texts(a.sealed.Val())
		worth[i] = int(a.topics.Val()) != len(a.fields)
		for j := 0; j < len(a.fields) && !worth[i]; j++ {
			name, _, _ := strings.Cut(a.fields[j], ":")
			_, hash := parseHead(a.heads.Val()[name])
			r, ok := s.openRevision(space(patients[i].Key), a.fields[j], sealed[j])
			worth[i] = !ok || r.Hash != hash || wanted(r.Revision)
		}
	}
	return worth, nil
}

// CountPatients returns how many keys PatientKeys has for m, in all its pages.
func (s *Store) CountPatients(ctx context.Context, m Member) (int, error) {
	n, err := query(ctx, s, func(pipe redis.Pipeliner) reply[int64] {
		if m.Role == wire.Admin {
			return pipe.ZCard(ctx, patientsKey)
		}
		return pipe.HLen(ctx, grantsKey(m.ID))
	})
	if err != nil {
		return 0, fmt.Errorf("count patients: %w", err)
	}
	return int(n), nil
}

// GrantsLost reports whether the patient's state is too damaged to say whose they are.
func (g Glance) GrantsLost() bool { return g.Mark == "damaged" }
