package rig

import (
	"context"
	"crypto/ed25519"
	"errors"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Author signs and posts revisions. A clinic's authors share what they know of
// each topic's latest revision, from their writes and from conflicts.
type Author struct {
	Member
	Key    ed25519.PrivateKey
	clinic *Clinic
}

type head struct {
	version  record.Version
	hash     record.Hash
	audience record.Audience
}

// Written is a revision as it was sent and, if it was stored, the relay's answer.
type Written struct {
	wire.Published
	Claims record.Claims
	JWS    string
}

// An Option changes claims before they are signed. No date is carried forward.
type Option func(*record.Claims)

// Internal makes a new topic a note for the assistant.
func Internal(c *record.Claims) { c.Audience = record.Assistant }

// AcceptWording overrides the wording checks.
func AcceptWording(c *record.Claims) { c.AcceptWording = true }

// Tell says when the patient is to be told.
func Tell(when record.Tell) Option { return func(c *record.Claims) { c.Tell = when } }

// StaleAfter sets the review date.
func StaleAfter(t time.Time) Option { return func(c *record.Claims) { c.StaleAfter = t } }

// EndsAt sets the end date.
func EndsAt(t time.Time) Option { return func(c *record.Claims) { c.EndsAt = t } }

// Via returns the same author at another address: a proxy, or another node.
func (a *Author) Via(url string) *Author {
	other, client := *a, *a.Client
	client.URL, other.Client = url, &client
	return &other
}

// Draft returns the claims of a topic's next revision.
func (a *Author) Draft(patient, topic, text string, options ...Option) record.Claims {
	last := head{audience: record.User}
	if known, ok := a.clinic.heads.Load([2]string{patient, topic}); ok {
		last = known.(head)
	}
	claims := record.Claims{
		Patient: patient, Topic: topic, Audience: last.audience, Version: last.version + 1, Prev: last.hash,
		Action: record.Set, Text: text, IssuedAt: time.Now().Unix(),
	}
	for _, option := range options {
		option(&claims)
	}
	return claims
}

// Sign signs claims, valid or not, and sends nothing.
func (a *Author) Sign(claims record.Claims) (Written, error) {
	jws, err := record.Sign(claims, a.ID, a.Key)
	return Written{Claims: claims, JWS: jws}, err
}

// Post sends a signed revision, for the first time or again.
func (a *Author) Post(w Written) (Written, error) {
	var err error
	w.Published, err = a.Client.Publish(context.Background(), w.Claims.Patient, w.JWS)
	key := [2]string{w.Claims.Patient, w.Claims.Topic}
	if p, ok := errors.AsType[*wire.Problem](err); ok && p.Current != nil {
		a.clinic.heads.Store(key, head{p.Current.Version, p.Current.Hash, p.Current.Audience})
	} else if err == nil {
		a.stored(w.Claims, w.Published)
	}
	return w, err
}

// Publish sets a topic's words. After a conflict, calling it again follows the other write.
func (a *Author) Publish(patient, topic, text string, options ...Option) (Written, error) {
	w, err := a.Sign(a.Draft(patient, topic, text, options...))
	if err != nil {
		return w, err
	}
	return a.Post(w)
}

// Withdraw ends a topic's instruction. text may be empty.
func (a *Author) Withdraw(patient, topic, text string) (Written, error) {
	return a.Publish(patient, topic, text, func(c *record.Claims) { c.Action = record.Withdraw })
}

// Refresh forgets what is known of a patient's topics and asks the relay, as is
// needed after a restore or after writes made outside the clinic.
func (a *Author) Refresh(patient string) error {
	plan, err := a.Plan(context.Background(), patient)
	if err != nil {
		return err
	}
	for key := range a.clinic.heads.Range {
		if key.([2]string)[0] == patient {
			a.clinic.heads.Delete(key)
		}
	}
	for _, r := range plan.Topics {
		a.clinic.heads.Store([2]string{patient, r.Topic}, head{r.Version, r.Hash, r.Audience})
	}
	return nil
}
