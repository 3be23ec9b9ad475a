package wire

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// Reason is why a patient needs a person.
type Reason string

// The reasons, most urgent first.
const (
	ReasonUrgent      Reason = "urgent"       // tell: now, and no sign that the patient has heard it
	ReasonCallback    Reason = "callback"     // they asked to be telephoned
	ReasonUnreadable  Reason = "unreadable"   // the relay, or one of their devices, cannot read something
	ReasonDiverged    Reason = "diverged"     // a device holds a revision that the relay lost
	ReasonOwed        Reason = "owed"         // a listener may still hold other words
	ReasonNotReceived Reason = "not_received" // a device has not reported the change
	ReasonNotTold     Reason = "not_told"     // every device has the change, and the patient has not been told
	ReasonNoDevice    Reason = "no_device"    // nobody can be told but by telephone
)

// Worklist is a page of GET /v1/worklist: most urgent first, then the longest wait.
type Worklist struct {
	Items       []WorklistRow `json:"items"`
	Next        string        `json:"next,omitempty" doc:"Send as ?page= for more. Absent at the end."`
	Total       int           `json:"total" doc:"The caller's rows on all pages."`
	Incomplete  bool          `json:"incomplete,omitempty" doc:"The relay is still going through its patients, so rows may be missing. An empty list then proves nothing."`
	Unconfirmed bool          `json:"unconfirmed,omitempty" doc:"The store was restored, and a device has not reported since. Its patient is listed once that has lasted for the limit."`
	Time        time.Time     `json:"time" doc:"The relay's clock."`
}

// WorklistRow is a patient who needs a person.
type WorklistRow struct {
	Key         string         `json:"key" doc:"Names the row for as long as the patient exists, and says nothing about them."`
	Patient     string         `json:"patient" doc:"Empty only if damage has left nothing that names them."`
	PatientName string         `json:"patientName" doc:"Empty if their details cannot be read, as are phone, born and timezone."`
	Phone       string         `json:"phone,omitempty"`
	Born        string         `json:"born,omitempty"`
	Timezone    string         `json:"timezone"`
	Items       []WorklistItem `json:"items" doc:"At least one. The first ranks the row."`
}

// WorklistItem is one thing to telephone about.
type WorklistItem struct {
	Topic      string         `json:"topic" doc:"Empty if the item is about no one topic."`
	Title      string         `json:"title,omitempty"`
	Reason     Reason         `json:"reason" enum:"urgent,callback,unreadable,diverged,owed,not_received,not_told,no_device"`
	Since      time.Time      `json:"since" doc:"When the patient's wait began."`
	DueAt      time.Time      `json:"dueAt" doc:"When it reached the worklist."`
	Version    record.Version `json:"version,omitempty"`
	Stage      int            `json:"stage,omitempty" doc:"How many of that version's stages have started."`
	Hash       record.Hash    `json:"hash,omitempty" doc:"What handled takes."`
	State      record.State   `json:"state,omitempty" enum:"active,ended,withdrawn" doc:"Absent if the relay cannot read the present words."`
	Text       string         `json:"text,omitempty" doc:"The present words. Those of an instruction that has ended no longer apply."`
	EndsAt     time.Time      `json:"endsAt,omitzero" required:"false" doc:"Their end date, which a recorded call counts as passing on."`
	Author     string         `json:"author,omitempty"`
	AuthorID   string         `json:"authorId,omitempty"`
	AuthorName string         `json:"authorName,omitempty" nameOf:"AuthorID"`
	Held       []HeldWords    `json:"held,omitempty" doc:"Other words that someone may still hold."`
	Before     string         `json:"before,omitempty" doc:"The words that the change replaced, if nobody is known to hold any. The patient may have them on paper."`
	Detail     string         `json:"detail,omitempty" doc:"What is wrong and what to do, if a call alone does not put it right."`
	ReplacedBy string         `json:"replacedBy,omitempty" doc:"The topic that takes over from a withdrawal."`
	// Replacement is absent unless the topic that takes over has words in force.
	Replacement *Replacement `json:"replacement,omitempty" doc:"What takes over from a withdrawal. Pass it on in the same call."`
	// Callback is set if that is the reason. The topic is then the last that they asked about.
	Callback *Callback `json:"callback,omitempty" doc:"With the reason callback: who asked, about what, and the id that an answer takes."`
}

// Replacement is the instruction that takes over from a withdrawn one.
type Replacement struct {
	Topic string `json:"topic"`
	Title string `json:"title,omitempty"`
	Text  string `json:"text"`
}

// HeldWords is what a listener was told, and is no longer true.
type HeldWords struct {
	Text     string       `json:"text,omitempty" doc:"Absent if the relay cannot read them, or they were a withdrawal."`
	State    record.State `json:"state,omitempty" enum:"active,ended,withdrawn" doc:"What the listener was told of them. Absent if not known."`
	Label    string       `json:"label,omitempty" doc:"The device that gave them."`
	Listener string       `json:"listener,omitempty"`
	For      For          `json:"for,omitempty" enum:"patient,carer" doc:"Whose device that is."`
	Call     bool         `json:"call,omitempty" doc:"They were given by telephone."`
	At       time.Time    `json:"at,omitzero" required:"false"`
}

// PatientEdit is the body of POST /v1/patients/{id}, which answers with the Patient.
// A field that is left out stays as it is.
type PatientEdit struct {
	Name     *string `json:"name,omitempty"`
	Timezone *string `json:"timezone,omitempty"`
	Born     *string `json:"born,omitempty" doc:"Empty removes it."`
	Phone    *string `json:"phone,omitempty" doc:"Empty removes it."`
}
