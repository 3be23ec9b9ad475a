package rigtest

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// The labels of a Patient's members.
const (
	AuthorLabel = "Your physio"
	DeviceLabel = "Kitchen speaker"
)

// Patient is a patient with an author. Its id is random, so tests can share a relay.
type Patient struct {
	ID     string
	Clinic *rig.Clinic
	Author *rig.Author
	t      testing.TB
}

// NewPatient adds a patient and enrols their author.
func NewPatient(t testing.TB, clinic *rig.Clinic) *Patient {
	t.Helper()
	id := "ada-" + strings.ToLower(rand.Text()[:10])
	Check(t, clinic.AddPatient(id))
	return &Patient{id, clinic, Must(clinic.NewAuthor(AuthorLabel, id))(t), t}
}

// URI names a spoken topic.
func (p *Patient) URI(topic string) string { return "care://" + p.ID + "/" + topic }

// Publish sets a topic's words.
func (p *Patient) Publish(topic, text string, options ...rig.Option) rig.Written {
	p.t.Helper()
	return Must(p.Author.Publish(p.ID, topic, text, options...))(p.t)
}

// Withdraw ends a topic's instruction.
func (p *Patient) Withdraw(topic, text string) rig.Written {
	p.t.Helper()
	return Must(p.Author.Withdraw(p.ID, topic, text))(p.t)
}

// Invite returns an invite for an ordinary device, which leads through via unless that is nil.
func (p *Patient) Invite(via *rig.Proxy) string {
	p.t.Helper()
	invite := Must(p.Clinic.DeviceInvite(DeviceLabel, p.ID, false))(p.t)
	if via != nil {
		invite = Must(via.Invite(invite))(p.t)
	}
	return invite
}

// Enrol joins a new plugin with such an invite, and returns its home.
func (p *Patient) Enrol(via *rig.Proxy) string {
	p.t.Helper()
	home := p.t.TempDir()
	Check(p.t, rig.Join(home, p.Invite(via)))
	return home
}
