package heard

import (
	"reflect"
	"time"

	"github.com/unsay/unsay/shared/speech"
)

// askedRow is an object, since the first release takes any other row for damage.
type askedRow struct {
	At time.Time `json:"at"`
}

// Asked notes that the listener has asked this device for an instruction, and so is near it.
func (l Listener) Asked(now time.Time) { l.ledger.asked.Put(l.Name, askedRow{now}) }

// AskedAt returns when they last did, through any process. It is zero if never.
func (l Listener) AskedAt() time.Time { return l.ledger.asked.Get(l.Name).At }

// Reply is what it takes to say a reply again.
type Reply struct {
	Topics    []string    `json:"topics,omitempty"` // in the order said
	Unasked   bool        `json:"unasked,omitempty"`
	Otherwise speech.Line `json:"otherwise,omitzero"` // what followed them, and was about no topic
}

// Replied notes the listener's last reply.
func (l Listener) Replied(r Reply) {
	if !reflect.DeepEqual(r, l.LastReply()) {
		l.ledger.replies.Put(l.Name, r)
	}
}

// LastReply returns it.
func (l Listener) LastReply() Reply { return l.ledger.replies.Get(l.Name) }
