package wire

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// AuditEvent is one write, refusal or membership change. It holds no instruction text.
type AuditEvent struct {
	At          time.Time      `json:"at"`
	Action      string         `json:"action"`
	Actor       string         `json:"actor,omitempty" doc:"The member who acted."`
	By          Who            `json:"by,omitzero" required:"false" doc:"Who the actor is."`
	Member      string         `json:"member,omitempty" doc:"The member acted on."`
	Invite      string         `json:"invite,omitempty" doc:"The invite acted on."`
	Subject     Who            `json:"subject,omitzero" required:"false" doc:"Who that member is, or whom that invite is for."`
	Patient     string         `json:"patient,omitempty"`
	PatientName string         `json:"patientName,omitempty"`
	Topic       string         `json:"topic,omitempty"`
	Version     record.Version `json:"version,omitempty"`
	Refused     Code           `json:"refused,omitempty" doc:"Why it was refused; absent if it took effect."`
}

// Who tells one member from another, also once they are revoked.
type Who struct {
	Role  Role   `json:"role" enum:"admin,author,device"`
	Label string `json:"label,omitempty" doc:"Absent for the device of an erased patient."`
	Name  string `json:"name,omitempty"`
}
