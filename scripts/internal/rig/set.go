package rig

import (
	"context"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Stage adds a later wording.
func Stage(from time.Time, text string) Option {
	return func(c *record.Claims) {
		c.Stages, c.Needs = append(c.Stages, record.Stage{From: from, Text: text}), []string{record.ClaimStages}
	}
}

// Withdrawn makes a revision a withdrawal. replacedBy may be empty.
func Withdrawn(replacedBy string) Option {
	return func(c *record.Claims) { c.Action, c.ReplacedBy = record.Withdraw, replacedBy }
}

// PublishTogether signs one patient's drafts and posts them as a change set. The same drafts make the same set.
func (a *Author) PublishTogether(drafts ...record.Claims) (wire.PublishedSet, error) {
	var set wire.ChangeSet
	for _, claims := range drafts {
		w, err := a.Sign(claims)
		if err != nil {
			return wire.PublishedSet{}, err
		}
		set.Revisions = append(set.Revisions, w.JWS)
	}
	published, err := a.PublishSet(context.Background(), drafts[0].Patient, set)
	for i, r := range published.Revisions {
		a.stored(drafts[i], r.Published)
	}
	return published, err
}

// stored notes a topic's latest revision, unless a later one is known.
func (a *Author) stored(claims record.Claims, p wire.Published) {
	key := [2]string{claims.Patient, claims.Topic}
	if known, ok := a.clinic.heads.Load(key); !ok || known.(head).version < p.Version {
		a.clinic.heads.Store(key, head{p.Version, p.Hash, claims.Audience})
	}
}
