package redirect

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/valyala/fasthttp"
)

type metrics struct {
	byStatus   *prometheus.CounterVec
	redirected prometheus.Counter // byStatus for 302, looked up once to keep the hot path fast
	latency    prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	byStatus := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "atajo_redirects_total",
		Help: "Visits to short links, by the status of the answer.",
	}, []string{"status"})
	// These series exist from the start, so that a rate can see their first increase.
	for _, status := range []string{"404", "429", "503"} {
		byStatus.WithLabelValues(status)
	}
	return &metrics{
		byStatus:   byStatus,
		redirected: byStatus.WithLabelValues("302"),
		latency: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "atajo_redirect_duration_seconds",
			Help:    "Time from reading a visit to having its answer.",
			Buckets: []float64{.0001, .0005, .001, .005, .01, .02, .05, .1, .5, 2},
		}),
	}
}

// observe records one answered visit.
func (m *metrics) observe(status int, elapsed time.Duration) {
	m.latency.Observe(elapsed.Seconds())
	if status == fasthttp.StatusFound {
		m.redirected.Inc()
	} else {
		m.byStatus.WithLabelValues(strconv.Itoa(status)).Inc()
	}
}
