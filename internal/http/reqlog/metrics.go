package reqlog

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics has the durations of requests, and counts their failures. Package redirect measures visits itself, because
// most of them get no Entry.
type metrics struct {
	apiSeconds       *prometheus.HistogramVec
	dashboardSeconds *prometheus.HistogramVec

	failedVisits prometheus.Counter
	failedReads  prometheus.Counter
	failedWrites prometheus.Counter
	failedOthers prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	labels := []string{"operation", "status"}
	failures := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "atajo_request_failures_total",
		Help: "Requests that failed through the server's fault, by kind: visit, read, write or other.",
	}, []string{"kind"})
	return &metrics{
		apiSeconds: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "atajo_api_duration_seconds",
			Help: "Time to serve a call of the JSON, Shlink or YOURLS API, by operation and status.",
		}, labels),
		dashboardSeconds: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "atajo_dashboard_duration_seconds",
			Help: "Time to serve a request to the dashboard, by operation and status.",
		}, labels),
		// These series exist from the start, so that a rate can see their first increase.
		failedVisits: failures.WithLabelValues("visit"),
		failedReads:  failures.WithLabelValues("read"),
		failedWrites: failures.WithLabelValues("write"),
		failedOthers: failures.WithLabelValues("other"),
	}
}

func (m *metrics) observe(e *Entry, elapsed time.Duration) {
	switch e.Handler {
	case HandlerAPI:
		m.apiSeconds.WithLabelValues(e.Operation, strconv.Itoa(e.Status)).Observe(elapsed.Seconds())
	case HandlerDashboard:
		m.dashboardSeconds.WithLabelValues(e.Operation, strconv.Itoa(e.Status)).Observe(elapsed.Seconds())
	}

	switch {
	case e.Err == nil || e.Shed:
	case e.Handler == HandlerVisit:
		m.failedVisits.Inc()
	case e.Handler == HandlerOther:
		m.failedOthers.Inc()
	case e.Writes:
		m.failedWrites.Inc()
	default:
		m.failedReads.Inc()
	}
}
