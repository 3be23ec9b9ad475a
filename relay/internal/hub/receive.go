package hub

import (
	"context"
	"encoding/json"
	"io"

	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/unsay/unsay/shared/wire"
)

// Past these, a device is slowed down by not being read. Nothing is dropped.
const (
	syncRate         = 100 // a second
	syncBurst        = 500
	maxQueuedReceipt = 4 * wire.MaxRequestBytes // in bytes of frames
	maxQueuedFrames  = 256
)

// read runs for the life of the stream. Each frame is handled by a goroutine of
// its own, so that this one's stack never grows.
func (s *stream) read() {
	for {
		_, frame, err := s.conn.NextReader()
		if err != nil {
			break
		}
		handled := make(chan struct{})
		go func() {
			defer close(handled)
			s.receive(frame)
		}()
		<-handled
	}
	s.mu.Lock()
	s.closed = true
	s.endPlayingLocked()
	s.mu.Unlock()
	s.hub.remove(s)
	close(s.gone)
	_ = s.conn.Close()
}

// parseFrame returns a frame of no type for one that cannot be read, which is then ignored.
func parseFrame(data []byte) wire.Frame {
	var frame struct {
		Type            wire.FrameType `json:"type"`
		ID              uint64         `json:"id"`
		Cursor          wire.Cursor    `json:"cursor"`
		Receipts        []json.RawMessage
		Instance, Rival string
	}
	if json.Unmarshal(data, &frame) != nil {
		return wire.Frame{}
	}
	out := wire.Frame{Type: frame.Type, ID: frame.ID, Changes: wire.Changes{Cursor: frame.Cursor}, Instance: frame.Instance, Rival: frame.Rival}
	// One bad receipt must not cost the others, nor a list of "{}" much memory.
	for _, raw := range frame.Receipts {
		var receipt wire.Receipt
		if json.Unmarshal(raw, &receipt) == nil && receipt.Hash.Valid() {
			out.Receipts = append(out.Receipts, receipt)
		}
	}
	return out
}

func (s *stream) receive(r io.Reader) {
	data, err := io.ReadAll(r)
	if err != nil || s.isClosed() {
		return
	}
	s.hear()
	frame := parseFrame(data)
	if frame.Type == wire.FrameReceipts {
		s.queueReceipts(frame, len(data))
		return
	}
	if s.pace == nil {
		s.pace = rate.NewLimiter(syncRate, syncBurst)
	}
	if s.pace.Wait(s.hub.life) != nil {
		return
	}
	turn, err := s.hub.syncs.Begin(s.hub.life, s.feed.Member())
	if err != nil {
		s.close(websocket.CloseTryAgainLater, "this device is asking for more than its share")
		return
	}
	turn.Add(2 * len(data))
	sync := syncRequest{frame.ID, frame.Cursor, turn, make(chan struct{})}
	if frame.Type != wire.FrameSync || !s.post(func(w *work) { w.syncs = append(w.syncs, sync) }) {
		turn.End()
		return
	}
	<-sync.answered
}

// receiptQueue holds receipts until they are stored. They are stored apart from
// the reader and the sender, so that a slow write delays no sync and no correction.
type receiptQueue struct {
	frames  []wire.Frame
	sizes   []int
	bytes   int
	storing chan struct{} // closed when the batch under way has been tried; nil if there is none
	playing []wire.Receipt
}

func (q *receiptQueue) full() bool {
	return q.bytes > maxQueuedReceipt || len(q.frames) > maxQueuedFrames
}

func (s *stream) queueReceipts(frame wire.Frame, size int) {
	s.mu.Lock()
	q := &s.receipts
	q.frames, q.sizes, q.bytes = append(q.frames, frame), append(q.sizes, size), q.bytes+size
	q.notePlayingLocked(frame.Receipts)
	s.storeReceiptsLocked()
	for q.full() && q.storing != nil {
		tried := q.storing
		s.mu.Unlock()
		<-tried
		s.mu.Lock()
	}
	failing := q.full()
	s.mu.Unlock()
	if failing {
		s.close(websocket.CloseTryAgainLater, "the relay cannot store receipts, or not this many")
	}
}

// retryReceipts tries again with receipts that the store refused. The stream stays
// open meanwhile, because a full store can still be read.
func (s *stream) retryReceipts() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.storeReceiptsLocked()
	}
}

func (s *stream) storeReceiptsLocked() {
	q := &s.receipts
	if q.storing != nil || len(q.frames) == 0 {
		return
	}
	batch, sizes := q.frames, q.sizes
	q.storing = make(chan struct{})
	s.hub.workers.Go(func() {
		ids, err := s.storeBatch(batch, sizes)
		if err == nil && s.post(func(w *work) { w.acks = append(w.acks, ids...) }) {
			s.closeIfAcksPileUp()
		}

		s.mu.Lock()
		defer s.mu.Unlock()
		close(q.storing)
		if q.storing = nil; err != nil {
			return
		}
		for _, size := range sizes {
			q.bytes -= size
		}
		q.frames, q.sizes = append([]wire.Frame(nil), q.frames[len(batch):]...), append([]int(nil), q.sizes[len(batch):]...)
		s.storeReceiptsLocked()
	})
}

// storeBatch waits for the device's turn, and returns the ids to ack.
func (s *stream) storeBatch(batch []wire.Frame, sizes []int) (ids []uint64, err error) {
	turn, err := s.hub.receipts.Begin(s.hub.life, s.feed.Member())
	if err != nil {
		return nil, err
	}
	defer turn.End()
	var receipts []wire.Receipt
	for i, frame := range batch {
		receipts, ids = append(receipts, frame.Receipts...), append(ids, frame.ID)
		turn.Add(costOfFrame(sizes[i]))
	}
	ctx, cancel := context.WithTimeout(turn.Meter(s.hub.life), storeTimeout)
	defer cancel()
	if err := s.hub.store.PutReceipts(ctx, s.feed, receipts); err != nil {
		return nil, err
	}
	if s.feed.Dropped.Load() > 0 && !s.warned {
		s.warned = true
		s.hub.log.Warn("a device reports on topics that it cannot show to have existed, which is not stored; check it, or revoke it", "member", s.feed.Member())
	}
	return ids, s.storeInstance(ctx, batch[len(batch)-1])
}

// closeIfAcksPileUp cuts off a device that sends receipts and does not read.
func (s *stream) closeIfAcksPileUp() {
	s.mu.Lock()
	waiting := len(s.todo.acks)
	s.mu.Unlock()
	if waiting > 16*maxQueuedFrames {
		s.close(websocket.CloseTryAgainLater, "too slow; reconnect to resume")
	}
}
