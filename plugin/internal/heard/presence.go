package heard

import "time"

// askedRow is an object, since the first release takes any other row for damage.
type askedRow struct {
	At time.Time `json:"at"`
}

// Asked notes that the listener has asked this device for an instruction, and so is near it.
func (l Listener) Asked(now time.Time) { l.ledger.asked.Put(l.Name, askedRow{now}) }

// AskedAt returns when they last did, through any process. It is zero if never.
func (l Listener) AskedAt() time.Time { return l.ledger.asked.Get(l.Name).At }
