package main

import (
	"context"
	"time"

	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/relay/internal/front"
	"github.com/unsay/unsay/relay/internal/hub"
	"github.com/unsay/unsay/relay/internal/metrics"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/embedded"
	"github.com/unsay/unsay/relay/internal/store/stamp"
)

func addReadings(m *metrics.Metrics, streams *hub.Hub, listener *front.Listener) {
	m.Gauge("unsay_streams", "Devices' streams that are open.", streams.Count)
	m.Gauge("unsay_connections", "Connections that are open, streams included.", listener.Open)
	m.Counter("unsay_connections_refused_total", "Connections and streams turned away by --max-connections.", listener.Refused)
}

func addStoreReadings(m *metrics.Metrics, st *store.Store, watched *stamp.Watched) {
	m.Gauge("unsay_store_up", "1 if the store answers a read within a second, and has not been emptied.", func() int {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		return oneIf(st.Ping(ctx) == nil)
	})
	m.Gauge("unsay_store_writable", "0 if Redis is full, cannot save or refuses writes for another reason.", func() int { return oneIf(watched.TakesWrites()) })
	if journal, ok := watched.Backend.(*embedded.Store); ok {
		m.Gauge("unsay_journal_bytes", "The size of the embedded store's journal.", func() int { return int(journal.Size()) })
	}
}

func oneIf(is bool) int {
	if is {
		return 1
	}
	return 0
}

func addWorklistReadings(m *metrics.Metrics, service *care.Service) {
	gauge := func(name, help string, read func(context.Context, care.Due) int) {
		m.Gauge(name, help, func() int {
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
			defer cancel()
			due, err := service.Due(ctx)
			due.Incomplete = due.Incomplete || err != nil
			return read(ctx, due)
		})
	}
	gauge("unsay_worklist_rows", "Patients who need a person.", func(_ context.Context, due care.Due) int { return len(due.Rows) })
	gauge("unsay_worklist_oldest_wait_seconds", "The longest wait among them.", func(_ context.Context, due care.Due) (seconds int) {
		for _, row := range due.Rows {
			for _, item := range row.Items {
				seconds = max(seconds, int(time.Since(item.Since).Seconds()))
			}
		}
		return seconds
	})
	gauge("unsay_worklist_incomplete", "1 if rows may be missing, as after a restore, or the store is empty or cannot be read.", func(ctx context.Context, due care.Due) int {
		inUse, _ := service.Store.HasMembers(ctx) // one that was emptied has no rows either
		return oneIf(due.Incomplete || due.Unconfirmed || !inUse)
	})
}
