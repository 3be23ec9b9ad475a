package wire

import (
	"strconv"
	"time"

	"github.com/unsay/unsay/shared/record"
)

// ReceiptState is how far a revision has got with one listener.
type ReceiptState string

// The receipt states. Pending is the absence of a receipt, and Playing comes from a
// Ledger; devices report the rest.
const (
	Pending     ReceiptState = "pending"
	Received    ReceiptState = "received"    // on the device, and a correction is owed
	NotTold     ReceiptState = "not_told"    // on the device; the listener never asked about the topic
	NotNeeded   ReceiptState = "not_needed"  // the listener already has these words
	Given       ReceiptState = "given"       // handed to the assistant, which is not the same as heard
	Playing     ReceiptState = "playing"     // handed to a host that has yet to report
	Played      ReceiptState = "played"      // the host reports that the audio finished
	Interrupted ReceiptState = "interrupted" // the audio was cut short, or never reported
	Superseded  ReceiptState = "superseded"  // replaced before it was given
	Diverged    ReceiptState = "diverged"    // the device holds this revision, and will not follow the relay's
)

// Receipt is a device's report on one revision and one listener.
type Receipt struct {
	Topic    string         `json:"topic"`
	Version  record.Version `json:"version"`
	Hash     record.Hash    `json:"hash"`
	Listener string         `json:"listener"`
	// Seq orders a device's receipts: of two for one hash and listener the higher
	// stands, and of all for one topic and listener the highest is the present.
	Seq   int64        `json:"seq"`
	State ReceiptState `json:"state"`
	// Evidence is announced with Given, or acknowledged with Played, where the state alone would not say so.
	Evidence Evidence `json:"evidence,omitempty"`
	// At is when State was reached, by the device's estimate of the relay's clock.
	At time.Time `json:"at"`
	// Owed means that the listener may still hold other words.
	Owed bool `json:"owed,omitempty"`
	// Ended means that the receipt speaks of the revision after its end date.
	Ended bool `json:"ended,omitempty"`
	// Stage is how many of the revision's stages had started.
	Stage int `json:"stage,omitempty"`
	// Told lists the wordings the listener may hold, oldest first, and Last says
	// that this topic alone was served last. A preview needs both.
	Told []Told `json:"told,omitempty"`
	Last bool   `json:"last,omitempty"`
	// Held is the revision's envelope, with Diverged only.
	Held string `json:"held,omitempty"`
	// Ledger goes with a topic's present receipt. Without one, the relay goes by Told.
	Ledger *Ledger `json:"ledger,omitempty"`
}

// Delivered reports whether the listener was given these words and is owed nothing.
func (r Receipt) Delivered() bool {
	return !r.Owed && (r.State == Given || r.State == Played || r.State == NotNeeded)
}

// Shows returns the evidence of a Given or Played receipt, and nothing for any other.
func (r Receipt) Shows() Evidence {
	switch {
	case r.State == Given && r.Evidence == EvidenceAnnounced, r.State == Played && r.Evidence == EvidenceAcknowledged:
		return r.Evidence
	case r.State == Given, r.State == Played:
		return Evidence(r.State)
	}
	return ""
}

// Told points at words that a listener was given.
type Told struct {
	Version record.Version `json:"version"`
	Hash    record.Hash    `json:"hash"`
	Stage   int            `json:"stage,omitempty"` // how many of the revision's stages had started
	State   record.State   `json:"state"`
	At      time.Time      `json:"at"`
}

// Key finds t's text in [Ledger.Words]: its hash, and after a slash its stage if that is not 0.
func (t Told) Key() record.Hash {
	if t.Stage == 0 {
		return t.Hash
	}
	return t.Hash + record.Hash("/"+strconv.Itoa(t.Stage))
}
