package record

import "fmt"

// Tell says when the patient is to be told of a revision. It is not carried forward,
// but TellNow and TellNext bind later revisions until the patient has been told.
type Tell string

// The choices. Whoever holds other words is corrected under any of them, or none.
const (
	TellNow   Tell = "now"   // at once, at any hour, asked or not
	TellNext  Tell = "next"  // at the next chance
	TellAsked Tell = "asked" // when they ask
)

// Check returns a *FieldError unless t is absent, or a choice that suits the audience.
func (t Tell) Check(audience Audience) error {
	switch {
	case t == "":
	case t != TellNow && t != TellNext && t != TellAsked:
		return &FieldError{"tell", fmt.Sprintf(`must be "now", "next" or "asked", not %.20q`, t)}
	case audience == Assistant:
		return &FieldError{"tell", "does not apply to an internal note, which is never spoken; leave it out"}
	}
	return nil
}
