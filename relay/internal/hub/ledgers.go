package hub

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

// ledgerBytes bounds one ledger. A frame is closed once it has as much, which with a
// page of revisions is inside wire.MaxFrameBytes.
const ledgerBytes = 256 << 10

// withLedgers returns the frames that stand for the last page of an answer: that page,
// with any ledgers that the stream lacks, more pages if they need them, and the disputes.
func (s *stream) withLedgers(ctx context.Context, frame wire.Frame, seen store.Sighting, all bool) ([]wire.Frame, error) {
	if !s.feed.Has(wire.FeatureTellings) || !all && seen.Told == s.told && len(s.disputed) == 0 {
		return []wire.Frame{frame}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	disputed, err := s.hub.store.Disputed(ctx, s.feed)
	if err != nil {
		return nil, err
	}
	// The feed gives each ledger once, so nothing that can fail comes after this.
	ledgers, instance, err := s.hub.store.Ledgers(ctx, s.feed, all)
	if err != nil {
		return nil, err
	}
	frame.Instance = instance
	frames, size := []wire.Frame{frame}, 0
	for _, l := range ledgers {
		data, _ := json.Marshal(l)
		if len(data) > ledgerBytes {
			continue // it stays owed here
		}
		if size > ledgerBytes {
			frames[len(frames)-1].More, size = true, 0
			frames = append(frames, wire.Frame{Type: frame.Type, Time: frame.Time, Changes: wire.Changes{From: frame.Cursor, Cursor: frame.Cursor}})
		}
		last := &frames[len(frames)-1]
		last.Ledgers, size = append(last.Ledgers, l), size+len(data)
	}
	frames[len(frames)-1].Disputed = disputed
	return frames, nil
}

// notePlayingLocked remembers the receipts whose replies are still to be reported on.
func (q *receiptQueue) notePlayingLocked(receipts []wire.Receipt) {
	for _, r := range receipts {
		if r.Ledger != nil {
			q.playing = slices.DeleteFunc(q.playing, func(old wire.Receipt) bool { return old.Topic == r.Topic && old.Listener == r.Listener })
		}
		if store.Playing(r) && len(q.playing) < store.MaxTopics {
			q.playing = append(q.playing, r)
		}
	}
}

// endPlayingLocked records what was playing when the stream closed as interrupted. A
// report that comes after all is a later edit, and stands.
func (s *stream) endPlayingLocked() {
	frame := wire.Frame{Receipts: s.receipts.playing}
	for i, r := range frame.Receipts {
		l := wire.Ledger{Open: slices.Clone(r.Ledger.Open), Seen: r.Ledger.Seen}
		for j, t := range l.Open {
			l.Open[j].Playing = t.Playing && t.Device != ""
		}
		frame.Receipts[i].Ledger = &l
	}
	if q := &s.receipts; len(frame.Receipts) > 0 {
		q.frames, q.sizes = append(q.frames, frame), append(q.sizes, 0)
		s.storeReceiptsLocked()
	}
}

// storeInstance passes on which run of its home a device is, when that is news.
func (s *stream) storeInstance(ctx context.Context, frame wire.Frame) error {
	said := frame.Instance + " " + frame.Rival
	if frame.Instance == "" || said == s.instance {
		return nil
	}
	copied, err := s.hub.store.PutInstance(ctx, s.feed, frame.Instance, frame.Rival)
	if copied {
		s.hub.log.Warn("two copies of one device's home are running; revoke it and join each with an invite of its own", "member", s.feed.Member())
	}
	if err == nil {
		s.instance = said
	}
	return err
}
