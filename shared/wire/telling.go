package wire

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// Evidence is what shows that words reached a listener, all of them.
type Evidence string

// The kinds of evidence, weakest first.
const (
	EvidenceGiven        Evidence = "given"        // handed to an assistant that reports nothing
	EvidenceAnnounced    Evidence = "announced"    // sent to a loudspeaker while the listener was known to be near
	EvidencePlayed       Evidence = "played"       // the host reports that the audio finished
	EvidenceAcknowledged Evidence = "acknowledged" // the listener said that they heard it
)

// Ledger is what one side knows of the words that a listener may hold on a topic.
//
// A telling is settled once Seen covers it and Open lacks it. So a side that has
// forgotten a telling, and with it the mark, settles nothing; and two ledgers can
// be merged in any order, any number of times.
type Ledger struct {
	// Topic and Listener are left out inside a Receipt, which names them.
	Topic    string    `json:"topic,omitempty"`
	Listener string    `json:"listener,omitempty"`
	Open     []Telling `json:"open,omitempty"`
	Seen     []Mark    `json:"seen,omitempty"`
	// Words has the text of each telling in Open, by [Told.Key]. Only the relay sends it.
	Words map[record.Hash]string `json:"words,omitempty"`
	// Backlog is for all of the device's listeners. Only the relay sends it.
	Backlog Backlog `json:"backlog,omitzero" required:"false"`
}

// Backlog spares a device's listeners the announcements that were written before
// it joined, and that the patient has had.
type Backlog struct {
	JoinedAt time.Time `json:"joinedAt"`
	// Told is the newest version that the patient was told. Heard is the newest by
	// telephone or on better evidence than given, which is not enough for tell: now.
	Told  record.Version `json:"told"`
	Heard record.Version `json:"heard,omitempty"`
	// ToldStage and HeardStage are the furthest stage of each.
	ToldStage  int `json:"toldStage,omitempty"`
	HeardStage int `json:"heardStage,omitempty"`
}

// Telling is one occasion on which words may have reached a listener.
type Telling struct {
	// Run and N name it. A run belongs to one process, so a copy of a home cannot reuse a name.
	Run string `json:"run"`
	N   int    `json:"n"`
	// Edit counts the changes to its outcome. The higher stands.
	Edit int `json:"edit,omitempty"`
	Told
	// Evidence is absent unless it finished. Until the host reports, it is Playing.
	Evidence Evidence `json:"evidence,omitempty" enum:"given,announced,played,acknowledged"`
	Playing  bool     `json:"playing,omitempty"`
	// Corrects means that it took back other words.
	Corrects bool `json:"corrects,omitempty"`
	// Call means that the care team gave the words by telephone. Otherwise Device
	// gave them, or the stream's own home if that is empty.
	Call   bool   `json:"call,omitempty"`
	Device string `json:"device,omitempty"`
	// Aside means that the stream's device has taken it back, on too little evidence to settle it.
	Aside bool `json:"aside,omitempty"`
	// Current means that its text is that of the receipt's revision, whatever its own hash.
	Current bool `json:"current,omitempty"`
}

// Mark covers a run's tellings up to N.
type Mark struct {
	Run string `json:"run"`
	N   int    `json:"n"`
	// Turn is higher for a mark that changed later. The lowest are dropped first.
	Turn int `json:"turn"`
}
