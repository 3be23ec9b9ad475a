package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// This file keeps a faulty relay from getting a signature on anything but what was typed.
// It reads the same input with the same code, from the revisions that the claims are
// chained to, and signs only if both readings agree.

var errNotAsTyped = errors.New("the relay's reading of this change is not what you typed, so it was not signed; check this computer's clock, then tell whoever runs the relay")

// signingTime is the relay's time of reading, which says which stages had started. If
// this computer's clock denies it, this clock's is signed, and a sound relay says why not.
func signingTime(relays time.Time) time.Time {
	if time.Since(relays).Abs() > record.MaxClockSkew {
		return time.Now().Truncate(time.Second)
	}
	return relays
}

// opened returns a revision as its envelope has it, whatever the relay says beside that.
func opened(r *wire.Revision) (held record.Revision) {
	if r == nil {
		return held
	}
	held, err := record.Decode(r.Envelope)
	if err != nil { // damaged, so there is nothing to carry forward
		held.Topic, held.Version, held.Hash, held.Audience = r.Topic, r.Version, r.Hash, r.Audience
	}
	return held
}

// checkDraft returns the claims to sign for d.
func checkDraft(p wire.Preview, patient string, d wire.Draft) (record.Claims, error) {
	b := draft.Base{Patient: patient, Current: opened(p.Current), Diverged: p.Diverged, Zone: zoneOf(p.Patient.Timezone), Now: signingTime(time.Unix(p.Claims.IssuedAt, 0))}
	b.Topic, _ = record.TopicID(d.Topic)
	if p.Replacement != nil {
		b.Add(opened(p.Replacement).Claims)
	}
	if d.Confirm || d.KeepStages { // words that nobody has just typed
		if _, err := record.Open(b.Current.Raw); err != nil && p.Current != nil {
			return record.Claims{}, errNotAsTyped
		}
	}
	typed, err := draft.Claims(d, b)
	if err != nil {
		return record.Claims{}, errNotAsTyped
	}
	return agreed(typed, b, p)
}

// checkTable returns the claims to sign for a table, in the order of p's changes.
func checkTable(p wire.SetPreview, patient string, table wire.SetDraft) ([]record.Claims, error) {
	plan := draft.Plan{Patient: patient, Zone: zoneOf(p.Patient.Timezone), Now: signingTime(p.Time)}
	var shown []*wire.Revision
	for _, c := range p.Changes {
		shown = append(shown, c.Current, c.Replacement)
	}
	for _, s := range p.Unchanged {
		shown = append(shown, s.Current, s.Replacement)
	}
	for _, r := range shown {
		if r != nil && !slices.ContainsFunc(plan.Heads, func(h record.Revision) bool { return h.Topic == r.Topic }) {
			plan.Heads = append(plan.Heads, opened(r))
		}
	}
	changes, faults := draft.Table(table, plan)
	if len(faults) > 0 {
		return nil, errNotAsTyped
	}
	var all []record.Claims
	for _, c := range changes {
		// To leave a change out would be to sign half a set.
		if c.Skip != "" || slices.ContainsFunc(p.Unchanged, func(s wire.SetSkip) bool {
			return s.Topic == c.Base.Topic && draft.Same(withoutUnreadable(c.Claims, s.Findings), c.Base.Current.Claims, plan.Now)
		}) {
			continue
		}
		if len(all) == len(p.Changes) {
			return nil, errNotAsTyped
		}
		claims, err := agreed(c.Claims, c.Base, p.Changes[len(all)].Preview)
		if err != nil {
			return nil, err
		}
		all = append(all, claims)
	}
	if len(all) != len(p.Changes) {
		return nil, errNotAsTyped
	}
	return all, nil
}

// agreed returns the typed claims as the devices can read them, if they are the preview's.
func agreed(typed record.Claims, b draft.Base, p wire.Preview) (record.Claims, error) {
	claims, theirs := withoutUnreadable(typed, p.Findings), p.Claims
	if claims.Tell == record.TellAsked && theirs.Tell == "" {
		claims.Tell = ""
	}
	theirs.IssuedAt = claims.IssuedAt
	ours, _ := json.Marshal(claims) // as they would be signed
	shown, _ := json.Marshal(theirs)
	foreign := b.Current.Raw != "" && (b.Current.Patient != b.Patient || b.Current.Topic != b.Topic)
	if foreign || !bytes.Equal(ours, shown) || cmp.Or(claims.Tell, p.TellBeside) != typed.Tell || p.DropStages != (len(b.Current.Dropped(claims, b.Now)) > 0) {
		return record.Claims{}, errNotAsTyped
	}
	return claims, nil
}

// withoutUnreadable leaves out what the author is warned that an old device cannot read.
func withoutUnreadable(c record.Claims, findings []wire.Finding) record.Claims {
	for _, f := range findings {
		if f.Rule != "device_too_old" {
			continue
		}
		switch f.Words {
		case "title":
			c.Title = ""
		case "also":
			c.Also = nil
		case "tell":
			c.Tell = ""
		case "replacedBy":
			c.ReplacedBy = ""
		}
	}
	return c
}
