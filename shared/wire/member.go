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
	Name      string     `json:"name,omitempty" doc:"Who an admin or author is. No device is sent it."`
	Patients  []string   `json:"patients" doc:"The patients granted. A device has one; an admin needs none."`
	Internal  bool       `json:"internal,omitempty" doc:"The device also gets notes for the assistant."`
	For       For        `json:"for,omitempty" enum:"patient,carer" doc:"Whom the device speaks to, if its invite said."`
	PublicKey record.Key `json:"publicKey,omitempty"`
	JoinedAt  time.Time  `json:"joinedAt"`
	RevokedAt time.Time  `json:"revokedAt,omitzero" required:"false"`
	InvitedBy string     `json:"invitedBy,omitempty" doc:"The member whose invite they used. Absent if the relay's key made it, or an earlier relay enrolled them."`
	Owner     string     `json:"owner,omitempty" doc:"The admin whose own author this is. They share a name, and revoking the admin revokes both."`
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

// MemberAction is what POST /v1/members does.
type MemberAction string

// The member actions.
const (
	Grant  MemberAction = "grant"
	Revoke MemberAction = "revoke"
	Rename MemberAction = "rename"
	// Own has an admin take an author that they invited for their own.
	Own MemberAction = "own"
)

// MemberChange is the body of POST /v1/members, which answers with the Member.
type MemberChange struct {
	Member  string       `json:"member"`
	Action  MemberAction `json:"action" enum:"grant,revoke,rename,own"`
	Patient string       `json:"patient,omitempty" doc:"The patient to grant. Left out of a revoke, the whole membership ends."`
	Like    string       `json:"like,omitempty" doc:"In place of patient: grant every patient that this author has, unless discharged."`
	Name    string       `json:"name,omitempty" doc:"Required to rename."`
	Token   string       `json:"token,omitempty" doc:"Required to own: the author's token, which shows that they are the caller."`
}

// Review is what revoking a member ends, and what it leaves for a person to decide.
// It can be read before and after.
type Review struct {
	Member    Member       `json:"member"`
	LastAdmin bool         `json:"lastAdmin,omitempty" doc:"No other admin is left. Only unsay-relay invite, with the relay's key file, makes another."`
	Own       []Member     `json:"own" doc:"An admin's own authors, who are revoked with them."`
	Devices   []Member     `json:"devices" doc:"The devices that this person invited. They keep working."`
	Staff     []Member     `json:"staff" doc:"The other admins and authors that this person invited. They keep working."`
	LikelyOwn []string     `json:"likelyOwn,omitempty" doc:"Those of staff who may be this admin's own browser, from before relays recorded that: they joined within seconds of an invite."`
	Spares    []OpenInvite `json:"spares" doc:"Unused invites that may be meant for the same person or device. They work until cancelled."`
}

// Patient is the body and the answer of POST /v1/patients.
type Patient struct {
	ID           string    `json:"id"`
	Name         string    `json:"name"`
	Timezone     string    `json:"timezone" doc:"An IANA zone, such as Europe/London."`
	Born         string    `json:"born,omitempty" doc:"Sent as 1948-03-04 or 4 Mar 1948; returned in the first form."`
	Phone        string    `json:"phone,omitempty" doc:"Digits, with + ( ) - . and spaces. Without its spaces it is a tel: link. No device is sent it."`
	DischargedAt time.Time `json:"dischargedAt,omitzero" required:"false" doc:"Present while they are discharged. It is ignored in a request."`
}

// Show says which patients a list has.
type Show string

// The choices.
const (
	ShowCurrent    Show = "current"
	ShowDischarged Show = "discharged"
	ShowAll        Show = "all"
)

// RefreshHeader marks a read that keeps an open page up to date. If the reader has
// lost the patient meanwhile, its refusal is left out of the audit trail.
const RefreshHeader = "Unsay-Refresh"

// Page is part of a list. It may be short, or empty, before the end.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"Send as ?page= for more. Absent at the end."`
}
