package resolve

import (
	"time"

	"atajo/internal/lib/percpu"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics counts look-ups by the tier that answered them.
type metrics struct {
	localLookups    percpu.Counter
	negativeLookups percpu.Counter // answered by the local cache of "not found"
	sharedLookups   percpu.Counter
	replicaLookups  percpu.Counter
	primaryLookups  percpu.Counter
}

// newMetrics registers the counters, and gauges that read the state of r.
func newMetrics(registerer prometheus.Registerer, r *Resolver) *metrics {
	factory := promauto.With(registerer)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_feed_age_seconds",
		Help: "Time since this node last caught up with the change feed.",
	}, func() float64 {
		return time.Since(time.Unix(0, r.feed.syncedAt.Load())).Seconds()
	})
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_cache_bytes",
		Help: "Estimated size of the local caches.",
	}, func() float64 {
		c := r.caches.Load()
		return float64(c.routes.WeightedSize() + c.notFound.WeightedSize() + c.subtrees.WeightedSize())
	})

	newLookupCounter := func(tier string) percpu.Counter {
		counter := percpu.NewCounter()
		factory.NewCounterFunc(prometheus.CounterOpts{
			Name:        "atajo_lookups_total",
			Help:        "Look-ups of a code, by the tier that answered.",
			ConstLabels: prometheus.Labels{"tier": tier},
		}, func() float64 { return float64(counter.Value()) })
		return counter
	}
	return &metrics{
		localLookups:    newLookupCounter("local"),
		negativeLookups: newLookupCounter("negative"),
		sharedLookups:   newLookupCounter("redis"),
		replicaLookups:  newLookupCounter("replica"),
		primaryLookups:  newLookupCounter("database"),
	}
}
