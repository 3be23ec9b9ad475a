package dialogue

import (
	"context"
	"errors"
	"net/http"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// Whether a request for a call reached the care team, as hosts see it.
const (
	CallbackSent    = "sent"
	CallbackNotSent = "not_sent"
	CallbackUnknown = "unknown"
)

// Callback is what became of a request for a call.
type Callback struct {
	Outcome string
	Say     speech.Line
	Err     error // nil if it was sent
}

// RequestCallback asks that someone telephone, about the topic with this name if there
// is certainly one. It waits on the network, so the caller must not have the turn.
func (d *Dialogue) RequestCallback(ctx context.Context, typed string) Callback {
	var topic string
	_ = d.device.View(func(v device.View) { // with no plan, the request has no topic
		if t := Find(v, typed).Topic; t.Spoken() {
			topic = t.ID
		}
	})
	err := d.device.RequestCallback(ctx, topic)
	outcome, phrase := callbackOutcome(err)
	return Callback{outcome, speech.Join(phrase.Say(), speech.NotForEmergencies.Say()), err}
}

func callbackOutcome(err error) (string, speech.Phrase) {
	refusal, refused := errors.AsType[*wire.Problem](err)
	switch {
	case err == nil:
		return CallbackSent, speech.CallbackSent
	case HasNoPlan(err), refused && refusal.Code == wire.CodeRevoked:
		return CallbackNotSent, speech.CallbackNoDevice
	case errors.Is(err, device.ErrNotSent):
		return CallbackNotSent, speech.CallbackOffline
	case !refused, refusal.Code == wire.CodeOutcomeUnknown:
		return CallbackUnknown, speech.CallbackUnknown
	case refusal.Status == http.StatusNotFound && refusal.Code != wire.CodeNotFound: // the first release has no such route
		return CallbackNotSent, speech.CallbackNotTaken
	}
	return CallbackNotSent, speech.CallbackRefused
}
