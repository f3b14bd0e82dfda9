package httpx

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Latency is the one histogram in which all APIs time their calls.
type Latency struct {
	seconds *prometheus.HistogramVec
}

// NewLatency registers the histogram.
func NewLatency(metrics prometheus.Registerer) *Latency {
	return &Latency{promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "atajo_api_duration_seconds",
		Help: "Time to serve a call of the JSON, Shlink or YOURLS API, by operation and status.",
	}, []string{"operation", "status"})}
}

// Observe notes a call that has just been answered. The operation becomes a
// label, so it must not come from the request.
func (l *Latency) Observe(operation string, status int, begun time.Time) {
	l.seconds.WithLabelValues(operation, strconv.Itoa(status)).Observe(time.Since(begun).Seconds())
}
