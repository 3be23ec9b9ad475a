package history

import (
	"strings"
	"time"
)

// Time counts from the start of the run, on one monotonic clock.
type Time = time.Duration

// History is all that happened in a run.
type History struct {
	Seed        uint64
	Revisions   []Revision // a revision's ID is its index plus one
	Hosts       []Host
	Calls       []Call
	Deliveries  []Delivery
	Recalls     []Recall // each patient's in order
	Alerts      []Alert
	Faults      []Fault
	Checkpoints []Checkpoint // the last one follows every write
}

// ID names a revision. Zero is none.
type ID int

// Words is an instruction's text and state.
type Words struct {
	Text      string `json:",omitempty"`
	Withdrawn bool   `json:",omitempty"`
}

// folded leaves out the differences that a run's authors make in the same words.
func (w Words) folded() Words {
	w.Text = strings.TrimSuffix(strings.ToLower(w.Text), ".")
	return w
}

func (w Words) same(o Words) bool {
	return w.Withdrawn == o.Withdrawn && strings.EqualFold(strings.TrimSuffix(w.Text, "."), strings.TrimSuffix(o.Text, "."))
}

func (w Words) String() string {
	if w.Withdrawn {
		return "withdrawn “" + w.Text + "”"
	}
	return "“" + w.Text + "”"
}

// Revision is one signed request, however often it was sent.
type Revision struct {
	ID             ID
	Store          string // which store holds its patient
	Patient, Topic string
	Version        int
	Words
	Prev      ID   `json:",omitempty"`
	Resolves  []ID `json:",omitempty"`
	Internal  bool `json:",omitempty"` // its text holds its topic's name
	Forbidden bool `json:",omitempty"` // its author was not granted the patient
	// Set is the first revision of its change set, all of which have the same attempts.
	Set        ID      `json:",omitempty"`
	Stages     []Stage `json:",omitempty"`
	DropStages bool    `json:",omitempty"`
	Attempts   []Attempt
}

// Stage is a later wording of a revision.
type Stage struct {
	From Time
	Text string
}

// Outcome is what an author learned from sending a revision.
type Outcome string

// The outcomes.
const (
	Acknowledged Outcome = "acknowledged"
	Refused      Outcome = "refused"     // with a 4xx
	Unavailable  Outcome = "unavailable" // not sent, or the relay said that nothing was written
	Unknown      Outcome = "unknown"
)

// Attempt is one sending of a revision.
type Attempt struct {
	Invoked, Returned Time
	Outcome           Outcome
	Code              string `json:",omitempty"`
	Hash              string `json:",omitempty"`
}

// Call is a clinician's record that they telephoned the patient with a topic's words.
type Call struct {
	Store, Patient, Topic string
	Words
	Invoked, Returned Time
	Outcome           Outcome // Acknowledged or Unknown
}

// Delivery is a request to which a relay answered that a revision was delivered.
type Delivery struct {
	Patient, Topic, Hash string
	Stage                int `json:",omitempty"`
	Invoked, Returned    Time
}

// longestCall is longer than any request or tool call can last.
const longestCall = time.Minute

// Whom a device can be for. One that is for neither is the patient's, and shares no ledger.
const (
	ForPatient = "patient"
	ForCarer   = "carer"
)

// Host is one listener on one device, which is not granted internal topics. A device
// whose home is wiped, copied, put back or enrolled anew goes on as another Host.
type Host struct {
	Name, Store, Patient string
	Home                 string // the same for every Host that a folder, or a copy of it, has been
	For                  string `json:",omitempty"`
	Subscribes, Reports  bool
	Origin               *Origin `json:",omitempty"` // nil for a new home
	// Ended is zero for one that ran to the end.
	Born, Ended Time
	// Revoked is when its revocation was first sent, and Barred when that was answered.
	Revoked, Barred Time     `json:",omitempty"`
	Events          []Event  // in the order of the plugin's output
	Uploads         []Upload // in order
}

// Origin is the moment of an earlier Host from which a home's files come.
type Origin struct {
	Host, Events int // its index, and how many of its events had happened
	// Kept means that the files are whole, and Damaged that the device can tell that they are not.
	Kept, Damaged bool
}

// Upload says that by Stored the relay had acknowledged a device's reports of all that it did before Covers.
type Upload struct{ Covers, Stored Time }

// EventKind says what an event is.
type EventKind string

// The kinds of event.
const (
	Tool     EventKind = "tool"   // get_instruction if there is a Topic, else list_topics or whats_changed
	Read     EventKind = "read"   // a topic's resource if there is a Topic, else the corrections
	Report   EventKind = "report" // on the host's last reply
	Notified EventKind = "notified"
	Crash    EventKind = "crash"
)

// Event is a call and its reply, a notification, or the plugin's death.
type Event struct {
	Kind              EventKind
	Invoked, Returned Time
	Topic             string `json:",omitempty"`
	Unanswered        bool   `json:",omitempty"` // the plugin was killed first
	// Checkpoint is the number, from 1, of the checkpoint that this call audits.
	Checkpoint int `json:",omitempty"`

	Text        string         `json:",omitempty"`
	Speech      string         `json:",omitempty"`
	Spoken      *string        `json:",omitempty"` // nil if the run did not record it
	Confirmed   bool           `json:",omitempty"`
	Corrections []Correction   `json:",omitempty"`
	Answer      *Answer        `json:",omitempty"`
	Listed      map[string]int `json:",omitempty"` // versions, by topic

	Playback string `json:",omitempty"` // a report's: finished, interrupted or not_started
	Owed     bool   `json:",omitempty"` // a notification's
}

// Correction is one retraction or announcement in a reply. The warning of a damaged ledger has no topic.
type Correction struct{ Topic, Retraction string }

// Answer is what a reply gave as the asked topic's instruction.
type Answer struct {
	Words
	Version int
	Ended   bool `json:",omitempty"`
}

// FaultKind says what a fault is.
type FaultKind string

// The kinds of fault.
const (
	KillRelay    FaultKind = "kill -9 relay"
	KillPlugin   FaultKind = "kill -9 plugin"
	KillRedis    FaultKind = "kill -9 Redis"
	KillPubSub   FaultKind = "pub/sub killed"
	DeviceHole   FaultKind = "device link black-holed"
	RedisHole    FaultKind = "Redis link black-holed"
	Failover     FaultKind = "failover that loses writes"
	Restore      FaultKind = "restore of an older backup"
	LostIndex    FaultKind = "worklist's index lost"
	OutOfMemory  FaultKind = "Redis out of memory"
	JournalFull  FaultKind = "full disk under the journal"
	LedgerFull   FaultKind = "full disk under the ledger"
	ClockIsWrong FaultKind = "device clock hours wrong"
	Revoke       FaultKind = "device revoked, and rejoined"
	Replace      FaultKind = "device replaced"
	Wipe         FaultKind = "home wiped"
	Clone        FaultKind = "home copied"
	RollBack     FaultKind = "home rolled back"
	Telephone    FaultKind = "patient telephoned"
)

// FaultKinds lists them all.
var FaultKinds = []FaultKind{
	KillRelay, KillPlugin, KillRedis, KillPubSub, DeviceHole, RedisHole, Failover, Restore, OutOfMemory, JournalFull, LedgerFull, ClockIsWrong,
	Revoke, Replace, Wipe, Clone, RollBack, Telephone, LostIndex,
}

// Fault is one fault, from before it began until after it was healed.
type Fault struct {
	Kind       FaultKind
	Target     string // a host's name, a relay's or a store's
	Start, End Time
	// Struck is when a failover or restore began to discard writes made since Start.
	Struck Time `json:",omitempty"`
	// Bit means that its symptom was seen. For those two, Check decides.
	Bit bool `json:",omitempty"`
}

func (f Fault) lossy() bool { return f.Kind == Failover || f.Kind == Restore }

// Checkpoint is a moment when the faults were healed, divergence was resolved,
// and no author was writing.
type Checkpoint struct {
	Healed   Time     // when the last fault had ended
	At, Done Time     // before and after the hosts were audited
	Stored   []Stored // every revision in the relays' histories
	// Outstanding is what the relays still showed as undelivered, and Damaged
	// what their own verification found.
	Outstanding, Damaged []string `json:",omitempty"`
}

// Stored is a revision as a relay holds it.
type Stored struct {
	ID   ID
	Hash string
}
