package main

import (
	"errors"
	"strings"

	"github.com/unsay/unsay/shared/wire"
)

type whoamiCmd struct{}

type membership struct {
	wire.Member
	Relay string `json:"relay"`
	Error string `json:"error,omitempty"` // why the relay did not confirm it
}

func (whoamiCmd) Run(a *app) error {
	ids, err := a.as(anyone)
	if err != nil {
		return err
	}
	var all []membership
	failed := errors.New("the relay confirmed none of this home's identities")
	for _, id := range ids {
		s := membership{Relay: id.Relay, Member: wire.Member{ID: id.Member, Role: id.Role, Label: id.Label, Patients: []string{}}}
		if self, err := id.client().Me(a.ctx); err != nil {
			s.Error = err.Error()
		} else {
			s.Member, failed = self.Member, nil
		}
		all = append(all, s)
	}
	return errors.Join(failed, a.report(all, func(out printer) {
		for _, s := range all {
			out.line("%s %s on %s", s.Role, memberName(s.Member), s.Relay)
			if s.Error != "" {
				out.line("  Not confirmed: %s", s.Error)
			} else {
				out.line("  Patients: %s", patientsOf(s.Member))
			}
		}
	}))
}

func patientsOf(m wire.Member) string {
	switch {
	case m.Role == wire.Admin:
		return "(all)"
	case len(m.Patients) == 0:
		return "(none)"
	}
	return strings.Join(m.Patients, ", ")
}
