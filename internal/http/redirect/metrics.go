package redirect

import (
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/lib/percpu"
)

const (
	latencyBuckets = 10
	// statusLimit is above every HTTP status.
	statusLimit = 600
)

// metrics counts visits by status, and has a histogram of their latency. It is a prometheus.Collector of its own,
// because the library's counters are single words of memory that all cores would compete for.
type metrics struct {
	shards        *percpu.Shards[metricsShard]
	latencyBounds [latencyBuckets]time.Duration
	statusDesc    *prometheus.Desc
	latencyDesc   *prometheus.Desc

	// These count the look-ups that were not made, by the limit that stopped them.
	shedByAddress prometheus.Counter
	shedByNode    prometheus.Counter
}

type metricsShard struct {
	totalNanos atomic.Int64
	byLatency  [latencyBuckets + 1]atomic.Uint64 // the last counts the visits above every bound
	byStatus   [statusLimit]atomic.Uint64
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	const ms = time.Millisecond
	m := &metrics{
		shards: percpu.New[metricsShard](),
		latencyBounds: [...]time.Duration{
			ms / 10, ms / 2, ms, 5 * ms, 10 * ms, 20 * ms, 50 * ms, 100 * ms, 500 * ms, 2 * time.Second,
		},
		statusDesc: prometheus.NewDesc("atajo_redirects_total",
			"Visits to short links, by the status of the answer.", []string{"status"}, nil),
		latencyDesc: prometheus.NewDesc("atajo_redirect_duration_seconds",
			"Time from reading a visit to having its answer.", nil, nil),
	}
	shed := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "atajo_lookups_shed_total",
		Help: "Visits to uncached codes that were rejected without a look-up, by the limit that was reached.",
	}, []string{"limit"})
	m.shedByAddress = shed.WithLabelValues("address")
	m.shedByNode = shed.WithLabelValues("node")
	registerer.MustRegister(m, shed)
	return m
}

// observe records one answered visit.
func (m *metrics) observe(status int, elapsed time.Duration) {
	bucket := 0
	for bucket < latencyBuckets && elapsed > m.latencyBounds[bucket] {
		bucket++
	}
	shard := m.shards.Local()
	shard.byStatus[status].Add(1)
	shard.byLatency[bucket].Add(1)
	shard.totalNanos.Add(int64(elapsed))
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(descs chan<- *prometheus.Desc) {
	descs <- m.statusDesc
	descs <- m.latencyDesc
}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.collectStatuses(out)
	m.collectLatency(out)
}

func (m *metrics) collectStatuses(out chan<- prometheus.Metric) {
	// These series exist from the start, so that a rate can see their first increase.
	always := []int{
		http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
		http.StatusNotFound, http.StatusTooManyRequests, http.StatusServiceUnavailable,
	}
	for status := range statusLimit {
		var count uint64
		for shard := range m.shards.All() {
			count += shard.byStatus[status].Load()
		}
		if count > 0 || slices.Contains(always, status) {
			label := strconv.Itoa(status)
			out <- prometheus.MustNewConstMetric(m.statusDesc, prometheus.CounterValue, float64(count), label)
		}
	}
}

func (m *metrics) collectLatency(out chan<- prometheus.Metric) {
	var count uint64
	cumulative := map[float64]uint64{}
	for bucket := range latencyBuckets + 1 {
		for shard := range m.shards.All() {
			count += shard.byLatency[bucket].Load()
		}
		if bucket < latencyBuckets {
			cumulative[m.latencyBounds[bucket].Seconds()] = count
		}
	}
	var total time.Duration
	for shard := range m.shards.All() {
		total += time.Duration(shard.totalNanos.Load())
	}
	out <- prometheus.MustNewConstHistogram(m.latencyDesc, count, total.Seconds(), cumulative)
}
