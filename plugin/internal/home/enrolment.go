package home

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	enrolmentFile   = "device.json"
	enrolmentFormat = 1
)

// features is what this plugin tells its relay that it supports.
var features = wire.FeaturesOf(wire.FeatureTellings, wire.FeatureTitle, wire.FeatureAlso, wire.FeatureTell,
	wire.FeatureStages, wire.FeatureReplacedBy, wire.FeatureNeeds, wire.FeatureEd25519, wire.FeatureMediaType)

// Enrolment is who this device is to its relay.
type Enrolment struct {
	Format int `json:"format"`
	// Seed is saved before the first join. Each invite's token is derived from it,
	// so a join that is repeated, or raced by a second process, sends the same one.
	Seed string `json:"seed"`
	// Invites holds a hash of each invite redeemed here.
	Invites []record.Hash `json:"invites,omitempty"`

	Relay    string `json:"relay,omitempty"`
	Token    string `json:"token,omitempty"`
	Member   string `json:"member,omitempty"`
	Label    string `json:"label,omitempty"`
	Patient  string `json:"patient,omitempty"`
	Timezone string `json:"timezone,omitempty"`
	Internal bool   `json:"internal,omitempty"`
	Revoked  bool   `json:"revoked,omitempty"`
	// Shares means that the patient's other rooms can settle what this one has said.
	Shares bool `json:"shares,omitempty"`
}

// Active reports whether the device has joined and has not been revoked.
func (e Enrolment) Active() bool { return e.Token != "" }

// Redeemed reports whether this home has joined with the invite before.
func (e Enrolment) Redeemed(invite wire.Invite) bool {
	return slices.Contains(e.Invites, record.HashOf(invite.Secret))
}

// Client returns a client that acts as this device.
func (e Enrolment) Client() *client.Client {
	return &client.Client{URL: e.Relay, Token: e.Token, Profile: e.profile()}
}

func (e Enrolment) profile() wire.Profile {
	return wire.Profile{Features: features, Home: e.derive("home id")[:32]}
}

// derive returns a value that only this home can make, and that does not give the seed away.
func (e Enrolment) derive(purpose string) string {
	mac := hmac.New(sha256.New, []byte(e.Seed))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

// Enrolment reads the enrolment. Before the first join it is not Active.
func (h Home) Enrolment() (Enrolment, error) {
	var e Enrolment
	path := h.Path(enrolmentFile)
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return e, nil
	case err != nil:
		return e, fmt.Errorf("cannot read this device's enrolment: %w", err)
	}
	err = json.Unmarshal(data, &e)
	switch {
	case e.Format > enrolmentFormat:
		return Enrolment{}, fmt.Errorf("%s was written by a newer unsay (format %d); upgrade this one", path, e.Format)
	case err != nil || e.Seed == "":
		return Enrolment{}, fmt.Errorf("%s is damaged; restore it, or move it away and join with a new invite for the same patient", path)
	}
	return e, nil
}

func (h Home) updateEnrolment(change func(*Enrolment) error) (Enrolment, error) {
	unlock, err := h.Lock("device", 5*time.Second)
	if err != nil {
		return Enrolment{}, err
	}
	defer unlock()
	e, err := h.Enrolment()
	if err != nil {
		return e, err
	}
	if e.Seed == "" {
		e.Format, e.Seed = enrolmentFormat, rand.Text()
	}
	if err := change(&e); err != nil {
		return e, err
	}
	if err := h.Replace(enrolmentFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(e) }); err != nil {
		return e, fmt.Errorf("cannot save this device's enrolment: %w", err)
	}
	return e, nil
}

// Join redeems an invite. A home that is enrolled takes another invite only for
// the same patient, whose ledger it keeps, and only from the same relay unless
// that relay has moved.
func (h Home) Join(ctx context.Context, invite wire.Invite, moved bool) (Enrolment, error) {
	e, err := h.updateEnrolment(func(e *Enrolment) error {
		if e.Active() && e.Relay != invite.Relay && !moved {
			return fmt.Errorf("%s belongs to the relay at %s; pass another --home, or --moved if that relay now has this address", h, e.Relay)
		}
		return nil
	})
	if err != nil {
		return e, err
	}
	token := e.derive(invite.Secret)
	relay := client.Client{URL: invite.Relay, Profile: e.profile()}
	self, err := relay.Join(ctx, wire.Join{Secret: invite.Secret, Token: token, Roles: []wire.Role{wire.Device}, Patient: e.Patient})
	if err != nil {
		return e, err
	}
	return h.updateEnrolment(func(e *Enrolment) error {
		if len(self.Patients) != 1 || (e.Active() && e.Patient != self.Patients[0]) {
			return fmt.Errorf("%s belongs to another patient; pass another --home", h)
		}
		if !e.Redeemed(invite) {
			e.Invites = append(e.Invites, record.HashOf(invite.Secret))
		}
		e.Relay, e.Token, e.Member, e.Label = invite.Relay, token, self.ID, self.Label
		e.Patient, e.Timezone, e.Internal, e.Revoked = self.Patients[0], self.Timezone, self.Internal, false
		e.Shares = self.For == wire.ForPatient
		return nil
	})
}

// Revoke forgets the token and the patient. It does nothing if the home has
// since joined as another member.
func (h Home) Revoke(member string) error {
	_, err := h.updateEnrolment(func(e *Enrolment) error {
		if e.Member == member {
			*e = Enrolment{Format: e.Format, Seed: e.Seed, Invites: e.Invites, Revoked: true}
		}
		return nil
	})
	return err
}
