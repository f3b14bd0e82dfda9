package redirect

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/valyala/fasthttp"
)

type metrics struct {
	byStatus *prometheus.CounterVec
	found    prometheus.Counter // of byStatus, looked up once for the hot path
	latency  prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	byStatus := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "atajo_redirects_total",
		Help: "Visits to short links, by the status of the answer.",
	}, []string{"status"})
	for _, status := range []string{"404", "429", "503"} {
		byStatus.WithLabelValues(status)
	}
	return &metrics{
		byStatus: byStatus,
		found:    byStatus.WithLabelValues("302"),
		latency: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "atajo_redirect_duration_seconds",
			Help:    "Time from reading a visit to having its answer.",
			Buckets: []float64{.0001, .0005, .001, .005, .01, .02, .05, .1, .5, 2},
		}),
	}
}

func (m *metrics) observe(status int, took time.Duration) {
	m.latency.Observe(took.Seconds())
	if status == fasthttp.StatusFound {
		m.found.Inc()
	} else {
		m.byStatus.WithLabelValues(strconv.Itoa(status)).Inc()
	}
}
