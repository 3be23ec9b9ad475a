package wire

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// Role is the kind of a member.
type Role string

// The roles.
const (
	Admin  Role = "admin"
	Author Role = "author"
	Device Role = "device"
)

// For says whom a device speaks to. A device without one counts as the patient's,
// and shares no ledger.
type For string

// Whose a device can be.
const (
	ForPatient For = "patient"
	ForCarer   For = "carer"
)

// Member is an enrolled admin, author or device.
type Member struct {
	ID        string     `json:"id"`
	Role      Role       `json:"role" enum:"admin,author,device"`
	Label     string     `json:"label"`
	Patients  []string   `json:"patients" doc:"The patients granted. A device has one; an admin needs none."`
	Internal  bool       `json:"internal,omitempty" doc:"The device also gets notes for the assistant."`
	For       For        `json:"for,omitempty" enum:"patient,carer" doc:"Whom the device speaks to, if its invite said."`
	PublicKey record.Key `json:"publicKey,omitempty"`
	JoinedAt  time.Time  `json:"joinedAt"`
	RevokedAt time.Time  `json:"revokedAt,omitzero" required:"false"`
	// Unreadable means that the rest may be wrong.
	Unreadable bool `json:"unreadable,omitempty" doc:"Their record is damaged, so the rest may be wrong. Revoke them, and invite them again."`
}

// Self answers POST /v1/join and GET /v1/me.
type Self struct {
	Member
	Timezone string    `json:"timezone,omitempty" doc:"For a device: its patient's time zone."`
	Time     time.Time `json:"time" doc:"The relay's clock."`
}

// Join is the body of POST /v1/join. Sent again with the same secret and token
// it gets the same member, even once the invite has expired.
type Join struct {
	Secret    string     `json:"secret" doc:"The invite's fragment."`
	Token     string     `json:"token" doc:"A random bearer token of 26 to 256 URL-safe characters, saved before this request."`
	PublicKey record.Key `json:"publicKey,omitempty" doc:"Required for an author's invite, ignored for others."`
	Roles     []Role     `json:"roles,omitempty" doc:"If set, an invite for another role is refused and stays unused."`
	Patient   string     `json:"patient,omitempty" doc:"If set, an invite for another patient's device is refused and stays unused."`
	Features  []Feature  `json:"features,omitempty" doc:"What a device supports, in place of the Unsay-Features header."`
}

// InviteRequest is the body of POST /v1/invites.
type InviteRequest struct {
	Role      Role     `json:"role" enum:"admin,author,device"`
	Label     string   `json:"label" doc:"An author's label is spoken: \"Your physio changed it\"."`
	Patients  []string `json:"patients,omitempty"`
	Internal  bool     `json:"internal,omitempty"`
	For       For      `json:"for,omitempty" enum:"patient,carer" doc:"Whom a device speaks to. A carer's never counts as telling the patient."`
	ExpiresIn int      `json:"expiresIn,omitempty" doc:"Seconds. The default is 3 days and the most is 30."`
	QR        bool     `json:"qr,omitempty" doc:"Also return the link as a QR code."`
}

// Invitation answers POST /v1/invites.
type Invitation struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expiresAt"`
	QR        []byte    `json:"qr,omitempty" doc:"A PNG."`
}

// MemberAction is what POST /v1/members does.
type MemberAction string

// The member actions.
const (
	Grant  MemberAction = "grant"
	Revoke MemberAction = "revoke"
)

// MemberChange is the body of POST /v1/members, which answers with the Member.
type MemberChange struct {
	Member  string       `json:"member"`
	Action  MemberAction `json:"action" enum:"grant,revoke"`
	Patient string       `json:"patient,omitempty" doc:"Required to grant. Left out of a revoke, the whole membership ends."`
}

// Patient is the body and the answer of POST /v1/patients.
type Patient struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Timezone string `json:"timezone" doc:"An IANA zone, such as Europe/London."`
	Born     string `json:"born,omitempty" doc:"Sent as 1948-03-04 or 4 Mar 1948; returned in the first form."`
	Phone    string `json:"phone,omitempty" doc:"Digits, with + ( ) - . and spaces. Without its spaces it is a tel: link. No device is sent it."`
}

// AuditEvent is one write, refusal or membership change. It holds no instruction text.
type AuditEvent struct {
	At      time.Time      `json:"at"`
	Action  string         `json:"action"`
	Actor   string         `json:"actor,omitempty" doc:"The member who acted."`
	Member  string         `json:"member,omitempty" doc:"The member acted on."`
	Patient string         `json:"patient,omitempty"`
	Topic   string         `json:"topic,omitempty"`
	Version record.Version `json:"version,omitempty"`
	Refused Code           `json:"refused,omitempty" doc:"Why it was refused; absent if it took effect."`
}

// Page is part of a list. It may be short, or empty, before the end.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"Send as ?page= for more. Absent at the end."`
}
