package device

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// callbackPatience allows for a new connection and a write, with a listener waiting.
const callbackPatience = 3 * time.Second

// ErrNotSent means that a request never left the device.
var ErrNotSent = errors.New("no connection to the relay was made")

// RequestCallback asks the relay for a telephone call, once. It needs no plan, so a
// device whose files are damaged can still ask.
func (d *Device) RequestCallback(ctx context.Context, topic string) error {
	e := d.currentEnrolment()
	if e.err != nil {
		return fmt.Errorf("%w: %w", ErrUnenrolled, e.err)
	}
	ctx, cancel := context.WithTimeout(ctx, callbackPatience)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	_, err := d.client(e).RequestCallback(ctx, e.Patient, topic)
	if err != nil && !connected.Load() {
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return err
}
