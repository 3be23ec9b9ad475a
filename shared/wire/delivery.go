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
	StatusNotReceived Status = "not_received" // a device has not reported these words and dates
	StatusOwed        Status = "owed"         // a listener may still hold other words
	StatusNotTold     Status = "not_told"     // every device has it, and the patient has not been told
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
	Stage       int            `json:"stage,omitempty" doc:"How many of the revision's stages have started. The status is of those words."`
	Author      string         `json:"author" doc:"Who introduced these words."`
	AuthorID    string         `json:"authorId,omitempty"`
	AuthorName  string         `json:"authorName,omitempty" nameOf:"AuthorID"`
	ChangedAt   time.Time      `json:"changedAt" doc:"When the words or state last changed. A re-confirmation does not move it."`
	Status      Status         `json:"status" enum:"diverged,no_device,not_received,owed,not_told,delivered,superseded"`
	Evidence    Evidence       `json:"evidence,omitempty" enum:"given,announced,played,acknowledged" doc:"The weakest that a delivery rests on. For a superseded revision, the best that the patient had."`
	Tell        record.Tell    `json:"tell,omitempty" enum:"now,next,asked" doc:"now or next while the patient has yet to be told, whichever revision asked for it. asked if these words wait for a question."`
	Unconfirmed bool           `json:"unconfirmed,omitempty" doc:"The store was restored, and a device has not reported since. The status is then never delivered."`
	Overdue     bool           `json:"overdue" doc:"Someone should telephone."`
	Routine     bool           `json:"routine,omitempty" doc:"Overdue only as the first release counts it: the words can wait for a question, and are not on the worklist."`
	Handled     *Handled       `json:"handled,omitempty" doc:"The latest call about these words, unless it has lapsed."`
	Calls       []Call         `json:"calls,omitempty" doc:"Every call about these words, oldest first. In a topic's history, those made while this revision was current."`
	Receipts    []DeviceState  `json:"receipts"`
	Diverged    []Divergence   `json:"diverged,omitempty"`
	Unreadable  bool           `json:"unreadable,omitempty" doc:"On the overdue list only: it stands in for a patient whose records are damaged, and names no topic."`
}

// DeviceState is one listener's receipt as a clinician sees it.
type DeviceState struct {
	Device   string       `json:"device"`
	Label    string       `json:"label"`
	Listener string       `json:"listener,omitempty" doc:"Absent while pending."`
	State    ReceiptState `json:"state" enum:"pending,received,not_told,not_needed,given,playing,played,interrupted,superseded,diverged"`
	Owed     bool         `json:"owed"`
	At       time.Time    `json:"at,omitzero" required:"false"`
	Evidence Evidence     `json:"evidence,omitempty" enum:"given,announced,played,acknowledged" doc:"What shows that this listener has the words."`
	Ended    bool         `json:"ended,omitempty" doc:"The row is about the news that the instruction has ended."`
	Stage    int          `json:"stage,omitempty" doc:"In a topic's history: how many of the revision's stages had started."`
	For      For          `json:"for,omitempty" enum:"patient,carer" doc:"Whose device it is."`
	Revoked  bool         `json:"revoked,omitempty"`
	Call     bool         `json:"call,omitempty" doc:"No device: the patient holds other words from a telephone call."`
	CopiedAt time.Time    `json:"copiedAt,omitzero" required:"false" doc:"When two copies of this device's home were last found running."`
}

// HandledRequest is the body of POST /v1/patients/{id}/topics/{topic}/handled.
type HandledRequest struct {
	Hash record.Hash `json:"hash,omitempty" doc:"The revision that was passed on. If the words have changed since, 409."`
	Text string      `json:"text,omitempty" doc:"The words that were passed on. If a stage has replaced them since, 409."`
	Note string      `json:"note,omitempty"`
}

// Handled records that someone told the patient themselves.
type Handled struct {
	By     string    `json:"by"`
	ByID   string    `json:"byId,omitempty"`
	ByName string    `json:"byName,omitempty" nameOf:"ByID"`
	At     time.Time `json:"at"`
	Note   string    `json:"note,omitempty"`
}

// Call is a record that someone told the patient, and whether it still counts.
type Call struct {
	Handled
	Lapsed Lapse `json:"lapsed,omitempty" enum:"words_changed,ended,other_words,device_ended,device_moved_on" doc:"Why it is no longer the last word that the patient had."`
}

// Lapse is why a call no longer counts.
type Lapse string

// The reasons.
const (
	LapseWordsChanged  Lapse = "words_changed"   // the instruction has changed since
	LapseEnded         Lapse = "ended"           // its end date has passed since
	LapseOtherWords    Lapse = "other_words"     // a device has since reported giving other words
	LapseDeviceEnded   Lapse = "device_ended"    // a device that missed a new end date has since ended it
	LapseDeviceMovedOn Lapse = "device_moved_on" // a device that missed a change has since started an old stage
)

// PatientSummary is an item of GET /v1/patients.
type PatientSummary struct {
	Patient
	Devices    int `json:"devices"`
	Overdue    int `json:"overdue" doc:"Topics whose change is overdue."`
	ReviewsDue int `json:"reviewsDue" doc:"Topics past their review date."`
	// Unreadable means that the counts, and any detail that is empty, are not known.
	Unreadable bool `json:"unreadable,omitempty" doc:"Some of their records are damaged, so the counts prove nothing, and overdue is at least 1. The worklist says more."`
}
