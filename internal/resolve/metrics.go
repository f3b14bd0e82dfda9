package resolve

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics counts the look-ups that each tier answered.
type metrics struct {
	local, negative, shared, replica, database prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer, r *Resolver) *metrics {
	factory := promauto.With(registerer)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_feed_age_seconds",
		Help: "Time since this node last caught up with the change feed.",
	}, func() float64 { return time.Since(time.Unix(0, r.feed.heardAt.Load())).Seconds() })
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_cache_bytes",
		Help: "Estimated size of the local caches.",
	}, func() float64 {
		c := r.caches.Load()
		return float64(c.found.WeightedSize() + c.missing.WeightedSize())
	})
	answers := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "atajo_lookups_total",
		Help: "Look-ups of a code, by the tier that answered.",
	}, []string{"tier"})
	return &metrics{
		local:    answers.WithLabelValues("local"),
		negative: answers.WithLabelValues("negative"),
		shared:   answers.WithLabelValues("redis"),
		replica:  answers.WithLabelValues("replica"),
		database: answers.WithLabelValues("database"),
	}
}
