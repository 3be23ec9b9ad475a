package hub

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/internal/clock"
	"github.com/unsay/unsay/relay/internal/share"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

// maxUpdates bounds a stream's queue. Past it, the revisions are read from the log instead.
const maxUpdates = 64

const maxSpareSenders = 32

var (
	errClosed    = errors.New("the stream is closed")
	errRewritten = errors.New("the log was rewritten between two pages")
)

// work is what a stream's sender has yet to do.
type work struct {
	syncs   []syncRequest
	check   bool // read the log from where the stream is
	updates []*store.Update
	acks    []uint64

	// A heartbeat is due, and a read that began at seenAt found the log ending at seen.
	heartbeat bool
	seen      wire.Position
	seenAt    time.Duration
}

type syncRequest struct {
	id       uint64
	since    wire.Cursor
	turn     *share.Turn
	answered chan struct{} // nil if nobody waits
}

func (w *work) add(update *store.Update) {
	if len(w.updates) == maxUpdates {
		w.updates, w.check = nil, true
		return
	}
	w.updates = append(w.updates, update)
}

func (w *work) empty() bool {
	return !w.check && !w.heartbeat && len(w.syncs)+len(w.updates)+len(w.acks) == 0
}

// post adds to the stream's work, unless it is closed, and does not block.
func (s *stream) post(add func(*work)) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	if add(&s.todo); !s.sending && !s.todo.empty() {
		s.sending = true
		select {
		case s.hub.spare <- s:
		default:
			s.hub.workers.Go(func() { s.hub.keepSending(s) })
		}
	}
	return true
}

// keepSending does s's work, then waits for another stream's unless enough
// senders are waiting already. A new goroutine would first have to grow its stack.
func (h *Hub) keepSending(s *stream) {
	for {
		s.send()
		if h.spares.Add(1) > maxSpareSenders {
			h.spares.Add(-1)
			return
		}
		select {
		case s = <-h.spare:
			h.spares.Add(-1)
		case <-h.life.Done():
			return
		}
	}
}

// compare acts on what the sweep saw. Any difference, be it a later end, an
// earlier one or another digest, is settled by reading the log.
func (s *stream) compare(seen store.Sighting, seenAt time.Duration, heartbeat bool) {
	s.post(func(w *work) {
		w.check = w.check || seen.End != s.at || s.begun && (seen.Told != s.told || seen.Restored != s.restored)
		if heartbeat {
			w.heartbeat, w.seen, w.seenAt = true, seen.End, seenAt
		}
	})
}

// send is the only writer of frames, so nothing comes between the pages of an answer.
func (s *stream) send() {
	for {
		s.mu.Lock()
		w := s.todo
		s.todo, s.sending = work{}, !w.empty()
		s.mu.Unlock()
		if w.empty() {
			return
		}
		err := s.do(&w)
		for _, sync := range w.syncs {
			if sync.turn.End(); sync.answered != nil {
				close(sync.answered)
			}
		}
		if err != nil {
			if errors.Is(err, store.ErrDamaged) {
				s.hub.log.Error("a stream cannot go on; run unsayctl verify", "error", err)
			}
			s.closeIfShutOut(err)
			s.close(websocket.CloseTryAgainLater, "the relay cannot read its store")
		}
	}
}

// do returns an error if the stream cannot go on.
func (s *stream) do(w *work) error {
	for _, sync := range w.syncs {
		if err := s.catchUp(w, sync.since, &sync); err != nil {
			return err
		}
	}
	// A dispute can end with any write or revocation, which only a read shows.
	w.check = w.check || len(s.disputed) > 0 && len(w.syncs) == 0 && (w.heartbeat || len(w.updates) > 0)
	// A check may be for a revocation, so it goes before any update.
	for !w.check && len(w.updates) > 0 {
		if err := s.push(w); err != nil {
			return err
		}
	}
	if w.check || w.heartbeat && !s.vouchedFor(w) {
		if err := s.catchUp(w, s.at.Cursor(), nil); err != nil {
			return err
		}
	}
	for _, id := range w.acks {
		if err := s.write(wire.Frame{Type: wire.FrameAck, ID: id}); err != nil {
			return err
		}
	}
	if !w.heartbeat || !s.vouchedFor(w) {
		return nil
	}
	if s.silence(s.hub.now()) > s.hub.timing.quiet {
		if err := s.writeMessage(websocket.PingMessage, nil); err != nil {
			return err
		}
	}
	return s.write(wire.Frame{Type: wire.FrameHeartbeat, Changes: wire.Changes{Cursor: s.at.Cursor()}, Time: clock.Wall().UTC()})
}

// vouchedFor reports whether a fresh read found the log ending where the stream is.
func (s *stream) vouchedFor(w *work) bool {
	return w.seen == s.at && s.hub.now()-w.seenAt <= s.hub.timing.fresh
}

// push sends the first update if it follows on from where the stream is.
func (s *stream) push(w *work) error {
	update := w.updates[0]
	w.updates = w.updates[1:]
	from, to := s.feed.Step(update)
	if from != s.at {
		w.check = to != s.at
		return nil
	}
	s.moveTo(to)
	changes := wire.Changes{From: from.Cursor(), Cursor: to.Cursor(), Revisions: []wire.Entry{update.Entry}}
	return s.write(wire.Frame{Type: wire.FrameChanges, Changes: changes, Time: clock.Wall().UTC()})
}

// catchUp sends the log after since, in answer to sync if there is one. Its reads
// begin after w was taken, so they cover w's check and updates.
func (s *stream) catchUp(w *work, since wire.Cursor, sync *syncRequest) error {
	w.check, w.updates = false, nil
	fromStart := !s.begun || sync != nil && since == "" // so the device may lack any ledger
	var turn *share.Turn
	if sync != nil {
		turn = sync.turn
	} else {
		// Receipts are what make every stream of a household read its ledgers.
		turn = s.hub.receipts.Tab(s.feed.Member())
		defer turn.End()
	}
	for first := true; !s.isClosed(); first = false {
		began := s.hub.now()
		ctx, cancel := context.WithTimeout(turn.Meter(s.hub.life), storeTimeout)
		page, seen := s.hub.store.Stretch(ctx, s.feed, since)
		if page.Reset && seen.Err == nil {
			seen.Err = s.hub.store.NoteRewound(ctx, s.feed, s.at)
		}
		cancel()
		frames, err := []wire.Frame{{Type: wire.FrameChanges, Changes: page, Time: clock.Wall().UTC()}}, seen.Err
		if fromStart = fromStart || page.Reset; err == nil && !page.More {
			frames, err = s.withLedgers(turn.Meter(s.hub.life), frames[0], seen, fromStart)
		}
		switch {
		case err != nil && first && sync == nil:
			// Nobody is waiting, so the next sweep can try again. Until then, no heartbeat.
			s.closeIfShutOut(err)
			w.heartbeat = false
			return nil
		case err != nil:
			return err
		case page.Reset && !first:
			return errRewritten
		}
		news := page.Cursor != since || seen.Told != s.told && s.feed.Has(wire.FeatureTellings)
		if last := frames[len(frames)-1]; !page.More {
			news = news || len(frames[0].Ledgers) > 0 || !slices.Equal(s.disputed, last.Disputed)
			s.disputed = last.Disputed
		}
		s.moveTo(seen.End)
		if sync != nil && !page.More {
			frames[len(frames)-1].ID = sync.id
		}
		for _, frame := range frames {
			if sync != nil || news {
				if err := s.write(frame); err != nil {
					return err
				}
			}
		}
		if !page.More {
			w.seen, w.seenAt = seen.End, began
			s.caughtUp(seen)
			return nil
		}
		since = page.Cursor
	}
	return errClosed
}

func (s *stream) moveTo(at wire.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.at = at
}

// caughtUp notes what else the stream has been told of. After a restore it asks the
// device to connect again, which is when every release sends all its receipts.
func (s *stream) caughtUp(seen store.Sighting) {
	if s.begun && seen.Restored != s.restored {
		s.close(websocket.CloseServiceRestart, "the relay's store was restored")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begun, s.told, s.restored = true, seen.Told, seen.Restored
}

func (s *stream) write(frame wire.Frame) error {
	data, err := json.Marshal(frame)
	if err != nil {
		return err
	}
	return s.writeMessage(websocket.TextMessage, data)
}

// writeMessage sets no deadline, which would cost a timer: the sweep closes a stream that is stuck.
func (s *stream) writeMessage(kind int, data []byte) error {
	if s.isClosed() {
		return errClosed
	}
	s.writingSince.Store(max(1, int64(s.hub.now())))
	defer s.writingSince.Store(0)
	return s.conn.WriteMessage(kind, data)
}
