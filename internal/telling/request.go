package telling

import (
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Request is a revision that said when the patient is to be told, or the start of a stage.
type Request struct {
	// Origin and Stage introduced its words. A telling of those or later ones meets it.
	Origin record.Version `json:"origin"`
	Stage  int            `json:"stage,omitempty"`
	At     time.Time      `json:"at"`
}

// Place returns the words that r asks for.
func (r Request) Place() Place { return Place{r.Origin, r.Stage} }

// Requests holds a topic's last request of each kind. A zero one was never made.
type Requests struct {
	Now   Request `json:"now,omitzero"`
	Next  Request `json:"next,omitzero"`
	Asked Request `json:"asked,omitzero"`
	// Stage is the last that started by itself. It binds as Next does.
	Stage Request `json:"stage,omitzero"`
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
// any. told is the newest words that they were told, and b their device's backlog.
func (r Requests) Binding(told Place, b wire.Backlog) record.Tell {
	binds := func(made Request, patient Place) bool {
		return told.Before(made.Place()) && (patient.Before(made.Place()) || !made.At.Before(b.JoinedAt))
	}
	switch {
	case binds(r.Now, Heard(b)):
		return record.TellNow
	case binds(r.Next, Told(b)), binds(r.Stage, Told(b)):
		return record.TellNext
	}
	return ""
}
