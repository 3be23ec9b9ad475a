package rig

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// PatientName is the name that AddPatient gives everyone.
const PatientName = "Ada Example (fictional)"

// Member is an admin, author or device, with a client that holds its token.
type Member struct {
	*client.Client
	ID string
}

// Clinic is an admin of one relay, who enrols the rest. It is safe for concurrent use.
type Clinic struct {
	Admin Member
	heads sync.Map // [2]string{patient, topic} to head: the latest that any of its authors has seen
}

// OpenClinic redeems an admin invite. httpClient may be nil.
func OpenClinic(adminInvite string, httpClient *http.Client) (*Clinic, error) {
	invite, err := wire.ParseInvite(adminInvite)
	if err != nil {
		return nil, err
	}
	admin, err := join(client.Client{URL: invite.Relay, HTTP: httpClient}, adminInvite, wire.Admin, "")
	if err != nil {
		return nil, err
	}
	return &Clinic{Admin: admin}, nil
}

// join redeems an invite at via's address, whatever address the invite holds.
func join(via client.Client, link string, role wire.Role, key record.Key) (Member, error) {
	invite, err := wire.ParseInvite(link)
	if err != nil {
		return Member{}, err
	}
	via.Token = ""
	token := rand.Text()
	self, err := via.Join(context.Background(), wire.Join{Secret: invite.Secret, Token: token, PublicKey: key, Roles: []wire.Role{role}})
	if err != nil {
		return Member{}, fmt.Errorf("join as %s: %w", role, err)
	}
	via.Token = token
	return Member{&via, self.ID}, nil
}

// AddPatient registers a fictional patient in London.
func (c *Clinic) AddPatient(id string) error {
	_, err := c.Admin.AddPatient(context.Background(), wire.Patient{ID: id, Name: PatientName, Timezone: "Europe/London", Born: "1948-03-04"})
	return err
}

func (c *Clinic) invite(req wire.InviteRequest) (string, error) {
	invitation, err := c.Admin.Invite(context.Background(), req)
	return invitation.URL, err
}

// AuthorInvite returns an invite for an author.
func (c *Clinic) AuthorInvite(label string, patients ...string) (string, error) {
	return c.invite(wire.InviteRequest{Role: wire.Author, Label: label, Patients: patients})
}

// DeviceInvite returns an invite for a device, to give to Join.
func (c *Clinic) DeviceInvite(label, patient string, internal bool) (string, error) {
	return c.invite(wire.InviteRequest{Role: wire.Device, Label: label, Patients: []string{patient}, Internal: internal})
}

// DeviceInviteFor is DeviceInvite for a device whose owner is known.
func (c *Clinic) DeviceInviteFor(label, patient string, whose wire.For) (string, error) {
	return c.invite(wire.InviteRequest{Role: wire.Device, Label: label, Patients: []string{patient}, For: whose})
}

// NewAuthor enrols an author.
func (c *Clinic) NewAuthor(label string, patients ...string) (*Author, error) {
	link, err := c.AuthorInvite(label, patients...)
	if err != nil {
		return nil, err
	}
	public, private, _ := ed25519.GenerateKey(nil) // the system's source cannot fail
	member, err := join(*c.Admin.Client, link, wire.Author, record.KeyOf(public))
	if err != nil {
		return nil, err
	}
	return &Author{Member: member, Key: private, clinic: c}, nil
}

// NewDevice enrols a device that has no plugin, for calling the relay as one.
func (c *Clinic) NewDevice(label, patient string, internal bool) (Member, error) {
	link, err := c.DeviceInvite(label, patient, internal)
	if err != nil {
		return Member{}, err
	}
	return join(*c.Admin.Client, link, wire.Device, "")
}

// FindDevice returns the member id of a patient's device with this label.
func (c *Clinic) FindDevice(label, patient string) (string, error) {
	members, err := c.Admin.Members(context.Background())
	for _, m := range members {
		if m.Role == wire.Device && m.Label == label && len(m.Patients) == 1 && m.Patients[0] == patient {
			return m.ID, nil
		}
	}
	return "", errors.Join(fmt.Errorf("found no device labelled %q", label), err)
}

// Revoke ends a membership.
func (c *Clinic) Revoke(member string) error {
	_, err := c.Admin.ChangeMember(context.Background(), wire.MemberChange{Member: member, Action: wire.Revoke})
	return err
}

// Join enrols the plugin that lives in home.
func Join(home, invite string) error { return PluginBinary.Join(home, invite) }

// Join is the function Join, for another build of the plugin.
func (b *Binary) Join(home, invite string) error {
	_, err := b.Run("--home", home, "join", invite)
	return err
}

// Ctl is unsayctl with a home of its own.
type Ctl struct {
	Home   string
	Binary *Binary // default CtlBinary
}

// Run runs one unsayctl command.
func (c Ctl) Run(args ...string) (Output, error) {
	return cmp.Or(c.Binary, CtlBinary).Run(append([]string{"--home", c.Home}, args...)...)
}
