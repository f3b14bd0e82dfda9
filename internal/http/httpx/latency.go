package httpx

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Latency is the histogram of request durations that the JSON, Shlink and YOURLS APIs share.
type Latency struct {
	seconds *prometheus.HistogramVec
}

// NewLatency creates the histogram and registers it.
func NewLatency(metrics prometheus.Registerer) *Latency {
	options := prometheus.HistogramOpts{
		Name: "atajo_api_duration_seconds",
		Help: "Time to serve a call of the JSON, Shlink or YOURLS API, by operation and status.",
	}
	return &Latency{seconds: promauto.With(metrics).NewHistogramVec(options, []string{"operation", "status"})}
}

// Observe records a request that began at start and has just been answered. The operation becomes a label, so it must
// be one of a fixed set of names, and never text from the request.
func (l *Latency) Observe(operation string, status int, start time.Time) {
	l.seconds.WithLabelValues(operation, strconv.Itoa(status)).Observe(time.Since(start).Seconds())
}
