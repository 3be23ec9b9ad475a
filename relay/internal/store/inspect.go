package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/unsay/unsay/shared/wire"
)

// Inspect is Verify, and also opens everything else that is sealed about a patient.
// Such a fault has no version, and a topic only if the record is about one.
func (s *Store) Inspect(ctx context.Context, patient string) (wire.Verification, error) {
	out, err := s.Verify(ctx, patient)
	if IsDamage(err) {
		out = wire.Verification{Faults: []wire.Fault{{Reason: "the record of where the plan and its log end is damaged, so no revision could be checked"}}}
	} else if err != nil {
		return out, err
	}
	p := s.space(patient)
	heads, _, err := s.snapshot(ctx, patient)
	if IsDamage(err) {
		err = nil // Verify has said so
	}
	found := map[wire.Fault]bool{}
	fault := func(field, what string) {
		name, _, _ := strings.Cut(field, ":")
		found[wire.Fault{Topic: heads[name].Topic, Reason: what + " does not unseal"}] = true
	}
	// check returns a hash's fields, having opened those given or else all.
	check := func(key, what string, fields ...string) map[string]string {
		stored, failed := s.getAll(ctx, key)
		if IsDamage(failed) {
			fault("", what)
		} else {
			err = cmp.Or(err, failed)
		}
		for field, sealed := range stored {
			if len(fields) > 0 && !slices.Contains(fields, field) {
				continue
			}
			if _, unopened := s.keys.Open(slot(key, field), sealed); unopened != nil {
				fault(field, what)
			}
		}
		return stored
	}

	check(p.state(), "the patient's details, discharge or waiting request for a call", patientField, dischargedField, callbackField)
	for device := range check(p.devices(), "the record of a device") {
		check(p.present(device), "a device's latest receipt")
		check(p.receipts(device), "a receipt in the history")
	}
	check(p.diverged(), "a lost revision that a device holds")
	check(p.handled(), "the record of a call")
	check(p.callbacks(), "an answered request for a call")
	check(p.tellings(), "the record of what the patient was told")
	check(p.requests(), "the record of when to tell the patient")
	check(p.instances(), "the record of a device's runs")
	check(p.audit(), "an event in the audit trail")

	out.Faults = append(out.Faults, slices.SortedFunc(maps.Keys(found), func(a, b wire.Fault) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Reason, b.Reason))
	})...)
	out.OK = len(out.Faults) == 0
	return out, err
}
