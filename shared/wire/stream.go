// Package wire holds what crosses the network between the relay and its members.
//
// A device's stream, in order:
//
//  1. The device dials GET /v1/stream?since=CURSOR with its bearer token and the
//     subprotocol unsay.v1. That counts as a sync with id 0.
//  2. The relay answers every sync with changes frames, read from the store
//     after the sync arrived: all but the last have More set, each page's From
//     is the Cursor of the one before, and the last carries the sync's ID. If
//     the cursor is not a point of this log, the first page has Reset set and
//     the pages hold the whole log. Nothing else comes between the pages.
//  3. The relay pushes each later revision in a changes frame with no ID. A change
//     set may take several, all but the last with More set.
//  4. Every 5 s it sends a heartbeat with the head, freshly read from the store.
//     It sends none while it cannot read the store.
//  5. The device applies changes only if From is its own cursor, and pages with
//     More only together with the last. Whenever its cursor and the relay's
//     disagree, or it must know that it is up to date, it sends a sync.
//  6. The device sends receipts, and the relay acks once they are stored.
//  7. A device that has the feature tellings sends a ledger with each present
//     receipt. The relay sends its own with the last pages of a sync's answer, if
//     they are new to the stream, and pushes them when they change.
//
// Both sides ignore frames and fields that they do not know. A device sends its
// [Profile] in the headers Unsay-Features, a list with commas, and Unsay-Home.
//
// Receipts are safe to send again. Their Seq starts from the time in milliseconds,
// and one that is ahead of the relay's clock gives way to a receipt with a ledger
// that is not. The relay acks and drops one that is malformed, is about an internal
// topic or one that never existed, or says diverged without the signed envelope. It
// keeps 64 listeners for each device and topic, 16 wordings in Told, and 128 tellings in a ledger.
//
// The relay closes a stream with one of these codes:
//
//   - 4403: the device is revoked, or its patient erased. Do not dial again.
//   - 1012: the relay is restarting, or was restored. Dial after a random delay.
//   - 1013: the store failed or has no record of the device, a frame took 15 s to write,
//     the device is past its share, or pings went unanswered for 45 s. Back off, and dial.
//   - 1009: a frame was over [MaxRequestBytes].
package wire

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// Terms of the stream.
const (
	Subprotocol       = "unsay.v1"
	HeartbeatInterval = 5 * time.Second
	// MaxRequestBytes bounds a request body and a frame from a device.
	MaxRequestBytes = 64 << 10
	// MaxFrameBytes bounds a frame from the relay.
	MaxFrameBytes = 1 << 20
	// CloseRevoked is the one close code after which a device must not redial.
	CloseRevoked = 4403
)

// FrameType says what a frame is.
type FrameType string

// The frame types.
const (
	FrameChanges   FrameType = "changes"   // down: ID, Changes, Time, Ledgers, Disputed, Instance
	FrameHeartbeat FrameType = "heartbeat" // down: Cursor, Time
	FrameAck       FrameType = "ack"       // down: ID
	FrameSync      FrameType = "sync"      // up: ID, Cursor
	FrameReceipts  FrameType = "receipts"  // up: ID, Receipts, Instance, Rival
)

// Frame is one websocket text message.
type Frame struct {
	Type FrameType `json:"type"`
	ID   uint64    `json:"id,omitempty"`
	Changes
	Time     time.Time `json:"time,omitzero"` // the relay's clock
	Receipts []Receipt `json:"receipts,omitempty"`
	Ledgers  []Ledger  `json:"ledgers,omitempty"`
	// Disputed lists every topic of which another of the patient's devices holds a
	// revision that the relay lost. It is on each changes frame that has no More.
	Disputed []string `json:"disputed,omitempty"`
	// Instance names a running home: up, the sender's; down, the newest that has used
	// the token. A device that is sent another's names it as Rival.
	Instance string `json:"instance,omitempty"`
	Rival    string `json:"rival,omitempty"`
}

// Changes is a stretch of a patient's log, oldest first.
type Changes struct {
	From      Cursor  `json:"from,omitempty" doc:"The cursor this page continues from, exactly as it was sent."`
	Cursor    Cursor  `json:"cursor,omitempty" doc:"Where this page ends: the next since."`
	Reset     bool    `json:"reset,omitempty" doc:"The cursor sent is not a point of this log, so the page starts from the beginning."`
	More      bool    `json:"more,omitempty" doc:"Another page follows."`
	Revisions []Entry `json:"revisions,omitzero"`
}

// Entry is a revision in transit. Topic and Version stand outside the envelope
// so that a reader who cannot open it still knows which topic to distrust.
type Entry struct {
	Topic    string         `json:"topic"`
	Version  record.Version `json:"version"`
	Envelope string         `json:"envelope" doc:"The exact bytes that the revision's hash covers. Empty if the relay cannot unseal them."`
}
