package eventlog

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"atajo/internal/storage/sqldb"
)

type metrics struct {
	bytes, pendingSeconds prometheus.Gauge
	evictedClicks         prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	return &metrics{
		bytes: factory.NewGauge(prometheus.GaugeOpts{
			Name: "atajo_click_log_bytes",
			Help: "The size of the single clicks in the database, which --click-log-size bounds.",
		}),
		pendingSeconds: factory.NewGauge(prometheus.GaugeOpts{
			Name: "atajo_click_log_pending_seconds",
			Help: "How long the oldest single clicks have waited to be compacted, or to be shipped to ClickHouse.",
		}),
		evictedClicks: factory.NewCounter(prometheus.CounterOpts{
			Name: "atajo_click_log_evicted_clicks_total",
			Help: "Single clicks that were deleted before the end of their retention, because the log was full.",
		}),
	}
}

func (m *metrics) observe(status sqldb.ClickLogStatus, feed sqldb.FeedStatus) {
	m.bytes.Set(float64(status.SegmentBytes + status.PendingBytes + feed.Bytes))
	m.pendingSeconds.Set(status.Now.Sub(status.PendingSince).Seconds())
}
