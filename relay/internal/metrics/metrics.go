// Package metrics measures a relay for Prometheus. Labels come only from fixed
// sets (route patterns, status codes, script names), never from a request.
package metrics

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/unsay/unsay/relay/internal/store/backend"
)

// buckets run from 0.25 ms to 16 s.
var buckets = prometheus.ExponentialBuckets(0.00025, 4, 9)

// Metrics is one relay's measurements.
type Metrics struct {
	registry          *prometheus.Registry
	requests, scripts *prometheus.HistogramVec
}

// New returns metrics that so far cover only the process.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return &Metrics{
		registry: registry,
		requests: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name: "unsay_http_request_duration_seconds", Help: "Time to answer a request.", Buckets: buckets,
		}, []string{"route", "status"}),
		scripts: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name: "unsay_store_script_duration_seconds", Help: "Time to run a script on the store.", Buckets: buckets,
		}, []string{"script", "outcome"}),
	}
}

// Gauge adds a number that is read at each scrape. labels are names and values in turn.
func (m *Metrics) Gauge(name, help string, read func() int, labels ...string) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: pairs(labels)}, func() float64 { return float64(read()) })
}

// Counter adds a number that only grows.
func (m *Metrics) Counter(name, help string, read func() int, labels ...string) {
	promauto.With(m.registry).NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help, ConstLabels: pairs(labels)}, func() float64 { return float64(read()) })
}

func pairs(labels []string) prometheus.Labels {
	all := prometheus.Labels{}
	for pair := range slices.Chunk(labels, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

// Page serves GET /metrics.
func (m *Metrics) Page() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	return mux
}

// Handler measures next, which must leave the pattern that it matched in the request.
func (m *Metrics) Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, answer := time.Now(), &statusWriter{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(answer, r)
		m.requests.WithLabelValues(r.Pattern, strconv.Itoa(answer.status)).Observe(time.Since(began).Seconds())
	})
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	w.status = http.StatusSwitchingProtocols
	return http.NewResponseController(w.ResponseWriter).Hijack()
}

// Backend measures the scripts that b runs.
func (m *Metrics) Backend(b backend.Backend) backend.Backend { return measured{b, m.scripts} }

type measured struct {
	backend.Backend
	scripts *prometheus.HistogramVec
}

func (b measured) Read(ctx context.Context, script *backend.Script, keys []string, args ...string) (_ any, err error) {
	defer b.observe(script, time.Now(), &err)
	return b.Backend.Read(ctx, script, keys, args...)
}

func (b measured) Write(ctx context.Context, script *backend.Script, keys []string, args ...string) (_ any, err error) {
	defer b.observe(script, time.Now(), &err)
	return b.Backend.Write(ctx, script, keys, args...)
}

func (b measured) observe(script *backend.Script, began time.Time, err *error) {
	outcome := "ok"
	if errors.Is(*err, backend.ErrOutcomeUnknown) {
		outcome = "unknown"
	} else if *err != nil {
		outcome = "failed"
	}
	b.scripts.WithLabelValues(script.Name, outcome).Observe(time.Since(began).Seconds())
}
