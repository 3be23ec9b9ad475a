// Package dialogue decides what a listener is told, records it before it is said,
// and settles the record afterwards. It knows nothing of MCP.
//
// A caller takes the turn, composes a Reply, hands it over, and says what became
// of it before giving the turn up. So no two replies carry the same correction.
package dialogue

import (
	"sync"
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
)

// CorrectionsURI names all that is owed, and a correction that belongs to no topic.
const CorrectionsURI = "unsay://corrections"

// siblingPatience is how long a turn waits for another process that serves the
// same listener. Past it, a correction may be repeated rather than held up.
const siblingPatience = 300 * time.Millisecond

// Dialogue is one process's conversation with the device's listener.
type Dialogue struct {
	device *device.Device

	turn sync.Mutex
	// unrecordedTopic was spoken of after the last serving: an old version, or a reply
	// on a full disk. The ledger lacks it, but it may have been the last thing said.
	unrecordedTopic string
}

// New returns the dialogue with d's listener.
func New(d *device.Device) *Dialogue { return &Dialogue{device: d} }

// TakeTurn shuts out this process's other callers, and other processes of the same listener.
func (d *Dialogue) TakeTurn() (release func()) {
	d.turn.Lock()
	unlock, err := d.device.Home.LockListener(d.device.Listener, siblingPatience)
	return func() {
		if err == nil {
			unlock()
		}
		d.turn.Unlock()
	}
}

// BetweenTurns runs fn while no caller in this process has the turn. It is for
// notifications, which must not overtake the reply that they outdate.
func (d *Dialogue) BetweenTurns(fn func()) {
	d.turn.Lock()
	defer d.turn.Unlock()
	fn()
}

// Mention notes, during a turn, that a topic was spoken of without its current words.
func (d *Dialogue) Mention(topic string) { d.unrecordedTopic = topic }

func (d *Dialogue) movedOnFrom(topic string) bool {
	return d.unrecordedTopic != "" && d.unrecordedTopic != topic
}

// URI names a topic.
func URI(v device.View, t replica.Topic) string {
	return record.URI{Patient: v.Patient, Topic: t.ID, Audience: t.Head.Audience}.String()
}

// Owes reports whether the listener is owed a correction on t. It is false while
// the replica is suspect, when its words may be the older ones.
func Owes(v device.View, t replica.Topic) bool { return !v.Plan.Sync().Suspect && v.Heard.Owed(t) }

// CountOwed counts a listener's corrections and announcements, the warning of a damaged ledger among them.
func CountOwed(v device.View, l heard.Listener) int {
	v.Heard = l
	owed := len(Due(v))
	if l.Gap() {
		owed++
	}
	return owed
}
