package wire

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// Status sums up a revision over all of a patient's devices.
type Status string

// The statuses. From StatusDiverged to StatusNotTold, the first that holds is the one given.
const (
	StatusDiverged    Status = "diverged"     // a device holds a revision that the relay lost
	StatusNoDevice    Status = "no_device"    // nobody can be told but by telephone
	StatusNotReceived Status = "not_received" // a device has not reported these words
	StatusOwed        Status = "owed"         // a listener may still hold other words
	StatusNotTold     Status = "not_told"     // every device has it, and nobody has been told
	StatusDelivered   Status = "delivered"
	StatusSuperseded  Status = "superseded" // no longer current; its receipts say who was told
)

// Delivery is how far one revision of a spoken topic has got.
type Delivery struct {
	Patient     string         `json:"patient"`
	PatientName string         `json:"patientName"`
	Timezone    string         `json:"timezone" doc:"The patient's."`
	Topic       string         `json:"topic"`
	Title       string         `json:"title,omitempty"`
	Version     record.Version `json:"version"`
	Hash        record.Hash    `json:"hash"`
	Author      string         `json:"author" doc:"Who introduced these words."`
	ChangedAt   time.Time      `json:"changedAt" doc:"When the words or state last changed. A re-confirmation does not move it."`
	Status      Status         `json:"status" enum:"diverged,no_device,not_received,owed,not_told,delivered,superseded"`
	Overdue     bool           `json:"overdue" doc:"Someone should telephone."`
	Handled     *Handled       `json:"handled,omitempty"`
	Receipts    []DeviceState  `json:"receipts"`
	Diverged    []Divergence   `json:"diverged,omitempty"`
}

// DeviceState is one listener's receipt as a clinician sees it.
type DeviceState struct {
	Device   string       `json:"device"`
	Label    string       `json:"label"`
	Listener string       `json:"listener,omitempty" doc:"Absent while pending."`
	State    ReceiptState `json:"state" enum:"pending,received,not_told,not_needed,given,played,interrupted,superseded,diverged"`
	Owed     bool         `json:"owed"`
	At       time.Time    `json:"at,omitzero" required:"false"`
}

// HandledRequest is the body of POST /v1/patients/{id}/topics/{topic}/handled.
type HandledRequest struct {
	Hash record.Hash `json:"hash,omitempty" doc:"The revision that was passed on. If the words have changed since, 409."`
	Note string      `json:"note,omitempty"`
}

// Handled records that someone told the patient themselves.
type Handled struct {
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Note string    `json:"note,omitempty"`
}

// PatientSummary is an item of GET /v1/patients.
type PatientSummary struct {
	Patient
	Devices    int `json:"devices"`
	Overdue    int `json:"overdue" doc:"Topics whose change is overdue."`
	ReviewsDue int `json:"reviewsDue" doc:"Topics past their review date."`
}
