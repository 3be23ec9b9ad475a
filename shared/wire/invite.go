package wire

import (
	"errors"
	"net/url"
	"strings"
	"time"
)

const (
	invitePath      = "/join"
	maxInviteLength = 4096
)

// Invite admits one member. The secret travels in the URL's fragment, which
// browsers send to no server and proxies never log.
type Invite struct {
	Relay  string // base URL, with no trailing slash
	Secret string
}

// URL returns the link that is handed to the new member.
func (i Invite) URL() string {
	return strings.TrimRight(i.Relay, "/") + invitePath + "#" + i.Secret
}

// The error never quotes the input, which may hold the secret.
var errInvite = errors.New("that is not a whole invite: paste the full link, which looks like https://relay.example/join#SECRET, in quotes")

// ParseInvite reads an invite link, allowing for the quotes, brackets and white
// space that come with pasting.
func ParseInvite(link string) (Invite, error) {
	if len(link) > maxInviteLength {
		return Invite{}, errInvite
	}
	u, err := url.Parse(strings.Trim(strings.Join(strings.Fields(link), ""), `"'<>“”‘’`))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || u.Fragment == "" {
		return Invite{}, errInvite
	}
	base, ok := strings.CutSuffix(u.EscapedPath(), invitePath)
	if !ok {
		return Invite{}, errInvite
	}
	relay := url.URL{Scheme: u.Scheme, Host: u.Host}
	return Invite{Relay: relay.String() + strings.TrimRight(base, "/"), Secret: u.EscapedFragment()}, nil
}

// AddressHeader, on POST /v1/invites, is the address at which the inviter reached the relay. A proxy hides
// that, and it goes into the link unless the relay has been given its own.
const AddressHeader = "Unsay-Address"

// InviteRequest is the body of POST /v1/invites.
type InviteRequest struct {
	Role      Role     `json:"role" enum:"admin,author,device"`
	Label     string   `json:"label" doc:"An author's label is spoken: \"Your physio changed it\"."`
	Name      string   `json:"name,omitempty" doc:"Who an admin or author is. Only staff see it."`
	Own       bool     `json:"own,omitempty" doc:"The author is the calling admin: they share a name, and are revoked with that admin."`
	Patients  []string `json:"patients,omitempty"`
	Internal  bool     `json:"internal,omitempty"`
	For       For      `json:"for,omitempty" enum:"patient,carer" doc:"Whom a device speaks to. A carer's never counts as telling the patient."`
	ExpiresIn int      `json:"expiresIn,omitempty" doc:"Seconds. The default is 3 days and the most is 30."`
	QR        bool     `json:"qr,omitempty" doc:"Also return the link as a QR code."`
}

// Invitation answers POST /v1/invites.
type Invitation struct {
	ID        string    `json:"id,omitempty" doc:"What lists and cancels it."`
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expiresAt"`
	QR        []byte    `json:"qr,omitempty" doc:"A PNG."`
}

// OpenInvite is an item of GET /v1/invites: one that can still be used. It never has the secret.
type OpenInvite struct {
	ID        string    `json:"id"`
	Role      Role      `json:"role" enum:"admin,author,device"`
	Label     string    `json:"label"`
	Name      string    `json:"name,omitempty"`
	Patients  []string  `json:"patients"`
	Internal  bool      `json:"internal,omitempty"`
	For       For       `json:"for,omitempty" enum:"patient,carer"`
	Own       bool      `json:"own,omitempty"`
	InvitedBy string    `json:"invitedBy"`
	Inviter   Who       `json:"inviter"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// InviteCancel is the body of POST /v1/invites/cancel. It has one of the two.
type InviteCancel struct {
	ID     string `json:"id,omitempty"`
	Secret string `json:"secret,omitempty" doc:"The link's fragment, for an invite that is not listed."`
}

// InviteLook is the body of POST /v1/join/look.
type InviteLook struct {
	Secret string `json:"secret" doc:"The invite's fragment."`
}

// InviteOffer answers a look at an invite that can be used. Any other gets the refusal that a join would.
type InviteOffer struct {
	Role      Role      `json:"role" enum:"admin,author,device"`
	Label     string    `json:"label"`
	Name      string    `json:"name,omitempty" doc:"Whom an admin's or author's invite is meant for."`
	ExpiresAt time.Time `json:"expiresAt"`
}
