package telling

import (
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Request is a revision that said when the patient is to be told.
type Request struct {
	// Origin is the version that introduced its words. A telling of that or a later one meets it.
	Origin record.Version `json:"origin"`
	At     time.Time      `json:"at"`
}

// Requests holds a topic's last request of each kind. A zero one was never made.
type Requests struct {
	Now   Request `json:"now,omitzero"`
	Next  Request `json:"next,omitzero"`
	Asked Request `json:"asked,omitzero"`
}

// With returns the requests after one more, which may be of no kind.
func (r Requests) With(tell record.Tell, made Request) Requests {
	switch tell {
	case record.TellNow:
		r.Now = made
	case record.TellNext:
		r.Next = made
	case record.TellAsked:
		r.Asked = made
	}
	return r
}

// Binding returns the more urgent of now and next that a listener has not had, if
// any. told is the newest version that they were told, and b their device's backlog.
func (r Requests) Binding(told record.Version, b wire.Backlog) record.Tell {
	binds := func(made Request, patient record.Version) bool {
		return made.Origin > told && (made.Origin > patient || !made.At.Before(b.JoinedAt))
	}
	switch {
	case binds(r.Now, b.Heard):
		return record.TellNow
	case binds(r.Next, b.Told):
		return record.TellNext
	}
	return ""
}
