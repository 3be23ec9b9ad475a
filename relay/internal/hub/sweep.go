package hub

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
)

const (
	// sweepSlices spreads a sweep over its second, so that a delivery never
	// queues behind more than a small part of it.
	sweepSlices = 20
	sweepBatch  = 1000
)

// slice is the streams that are swept together. Hub.mu guards the map.
type slice struct {
	streams map[*stream]struct{}
	poke    chan struct{}
}

// sweepNow has every slice swept by a read that starts after this call.
func (h *Hub) sweepNow() {
	for i := range h.slices {
		select {
		case h.slices[i].poke <- struct{}{}:
		default:
		}
	}
}

func (h *Hub) keepSweeping(ctx context.Context, i int) {
	ticker := time.NewTicker(h.timing.sweep * time.Duration(i+1) / sweepSlices)
	defer ticker.Stop()
	for staggered := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-h.slices[i].poke:
		case <-ticker.C:
			if !staggered {
				staggered = true
				ticker.Reset(h.timing.sweep)
			}
		}
		h.mu.RLock()
		streams := slices.AppendSeq(make([]*stream, 0, len(h.slices[i].streams)), maps.Keys(h.slices[i].streams))
		h.mu.RUnlock()
		for batch := range slices.Chunk(streams, sweepBatch) {
			h.sweep(ctx, batch)
		}
	}
}

func (h *Hub) sweep(ctx context.Context, streams []*stream) {
	began := h.now()
	feeds := make([]*store.Feed, len(streams))
	for i, s := range streams {
		s.dropIfDead(began)
		feeds[i] = s.feed
	}
	ctx, cancel := context.WithTimeout(ctx, h.timing.fresh)
	defer cancel()
	for i, sighting := range h.store.Sweep(ctx, feeds) {
		s := streams[i]
		if sighting.Err != nil {
			s.closeIfShutOut(sighting.Err)
			continue
		}
		// Half a sweep early, or timer jitter would make some intervals a second longer.
		due := began >= s.nextHeartbeat-h.timing.sweep/2
		if due {
			s.nextHeartbeat = began + h.timing.heartbeat
			s.retryReceipts()
		}
		s.compare(sighting, began, due)
	}
}
