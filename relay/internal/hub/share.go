package hub

import (
	"context"
	"errors"
	"time"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/relay/internal/share"
)

// MaxStreams is how many streams one device may have on a node. Each plugin process has one.
const MaxStreams = 32

// ErrTooManyStreams means that the device has MaxStreams already. It has not been answered.
var ErrTooManyStreams = errors.New("the device has too many streams")

// A device's two shares, over all its streams. They are apart so that receipts delay
// no answer, and a push waits for neither.
var (
	syncTerms    = share.Terms{Rate: 256 << 10, Burst: 16 << 20, Fee: 1 << 10, Lanes: MaxStreams}
	receiptTerms = share.Terms{Rate: 512 << 10, Burst: 16 << 20, Fee: 24 << 10, Lanes: 4}
)

const (
	// dialCost is for the handshake, and the receipts that a new stream may queue.
	dialCost = 64 << 10
	// frameCost is for a frame, besides its bytes, which cost more to parse than to read.
	frameCost = 2 << 10
	// controlGap is the least time between two pings or pongs from a device.
	controlGap = 100 * time.Millisecond
)

func costOfFrame(size int) int { return frameCost + 4*size }

// admitLocked reports whether a device may have another stream, and if it is at the limit
// closes those that have missed a ping: a bad link leaves them behind as it redials.
func (h *Hub) admitLocked(subject, member string) bool {
	var own []*stream
	for _, s := range h.streams[subject] {
		if s.feed.Member() == member && !s.isClosed() {
			own = append(own, s)
		}
	}
	if len(own) < MaxStreams {
		return true
	}
	room := false
	for _, s := range own {
		if s.silence(h.now()) > h.timing.quiet+2*h.timing.heartbeat {
			room = true
			s.close(websocket.CloseTryAgainLater, "no answer to pings")
		}
	}
	return room
}

// takeDialTurn returns the turn in which a new stream gets its first answer.
func (h *Hub) takeDialTurn(ctx context.Context, subject, member string) (*share.Turn, error) {
	turn, err := h.syncs.Begin(ctx, member)
	if err != nil {
		return nil, err
	}
	turn.Add(dialCost)
	h.mu.RLock()
	defer h.mu.RUnlock()
	if !h.admitLocked(subject, member) {
		turn.End()
		return nil, ErrTooManyStreams
	}
	return turn, nil
}

// hearControl slows a device down that sends pings or pongs without pause.
func (s *stream) hearControl() {
	if s.silence(s.hub.now()) < controlGap {
		time.Sleep(controlGap)
	}
	s.hear()
}
