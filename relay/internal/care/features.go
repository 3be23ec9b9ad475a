package care

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// addition is something in a revision that only a device with a feature can read.
type addition struct {
	field   string // the claim or header
	feature wire.Feature
	in      func(record.Signed) bool
	// leaveOut takes it from a preview's claims, and without says what that costs.
	// It is nil for what a draft never has, or cannot do without.
	leaveOut func(*record.Claims)
	without  string
}

// additions is all that a revision can have and the first release cannot read.
var additions = []addition{
	{
		field: "title", feature: wire.FeatureTitle, in: func(s record.Signed) bool { return s.Title != "" },
		leaveOut: func(c *record.Claims) { c.Title = "" }, without: "the topic goes by its id",
	},
	{
		field: "tell", feature: wire.FeatureTell, in: func(s record.Signed) bool { return s.Tell != "" },
		leaveOut: func(c *record.Claims) { c.Tell = "" }, without: "no device will announce this: a patient who has not asked hears nothing until someone telephones",
	},
	{
		field: "also", feature: wire.FeatureAlso, in: func(s record.Signed) bool { return len(s.Also) > 0 },
		leaveOut: func(c *record.Claims) { c.Also = nil }, without: "the topic is found by its own name and words alone",
	},
	{
		field: "replacedBy", feature: wire.FeatureReplacedBy, in: func(s record.Signed) bool { return s.ReplacedBy != "" },
		leaveOut: func(c *record.Claims) { c.ReplacedBy = "" }, without: "the patient will hear that this is withdrawn, but not what takes its place: say that in its words, or telephone",
	},
	{field: "stages", feature: wire.FeatureStages, in: func(s record.Signed) bool { return len(s.Stages) > 0 }},
	{field: "needs", feature: wire.FeatureNeeds, in: func(s record.Signed) bool { return len(s.Needs) > 0 }},
	{field: "alg", feature: wire.FeatureEd25519, in: func(s record.Signed) bool { return s.AlgEd25519 }},
	{field: "typ", feature: wire.FeatureMediaType, in: func(s record.Signed) bool { return s.TypApplication }},
}

// defeats reports whether the device would be sent s, and could not read this in it.
func (a addition) defeats(device store.Member, s record.Signed) bool {
	return a.in(s) && !device.Has(a.feature) && (s.Audience == record.User || device.SeesInternal())
}

func (a addition) defeated(devices []store.Member, s record.Signed) (names []string) {
	for _, device := range devices {
		if a.defeats(device, s) {
			names = append(names, fmt.Sprintf("%s (%s)", device.Label, device.ID))
		}
	}
	return names
}

// tooOld reports whether a device lacks a feature that it needs to read s.
func tooOld(device store.Member, s record.Signed) bool {
	return slices.ContainsFunc(additions, func(a addition) bool { return a.defeats(device, s) })
}

// TooOldError means that some of the patient's devices could not read a revision.
type TooOldError struct {
	Field   string
	Devices []string // each one's label and id
}

func (e *TooOldError) Error() string { return "a device is too old to read " + e.Field }

// asksForMore reports whether s has anything that the first release cannot read.
func asksForMore(s record.Signed) bool {
	return slices.ContainsFunc(additions, func(a addition) bool { return a.in(s) })
}

// tooOldAmong returns a *TooOldError if one of the devices could not read s.
func tooOldAmong(devices []store.Member, s record.Signed) error {
	for _, a := range additions {
		if names := a.defeated(devices, s); len(names) > 0 {
			return &TooOldError{a.field, names}
		}
	}
	return nil
}

// leaveOutUnreadable takes from claims what a device could not read, with a warning
// for each, so that an old device never blocks a stop.
func leaveOutUnreadable(claims *record.Claims, devices []store.Member) (warnings []wire.Finding) {
	for _, a := range additions {
		if names := a.defeated(devices, record.Signed{Claims: *claims}); len(names) > 0 && a.leaveOut != nil {
			a.leaveOut(claims)
			warnings = append(warnings, wire.Finding{
				Rule: "device_too_old", Level: "warn", Words: a.field,
				Risk: fmt.Sprintf("The Unsay on %s is too old to read it, so it is left out, and %s.", strings.Join(names, " and "), a.without),
				Fix:  "Upgrade and restart Unsay there, then give it again.",
			})
		}
	}
	return warnings
}
