package ingest

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"atajo/internal/storage/spool"
)

type trackerMetrics struct {
	droppedClicks prometheus.Counter
	spoolErrors   prometheus.Counter
	damagedFiles  prometheus.Counter
}

func newTrackerMetrics(registerer prometheus.Registerer, s *spool.Spool) *trackerMetrics {
	factory := promauto.With(registerer)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "atajo_spool_bytes",
		Help: "Size of the clicks that wait on disk to be shipped.",
	}, func() float64 { return float64(s.Size()) })
	return &trackerMetrics{
		droppedClicks: droppedClickCounter(registerer),
		spoolErrors: factory.NewCounter(prometheus.CounterOpts{
			Name: "atajo_spool_errors_total",
			Help: "Writes that the spool refused, because it or its disk is full or broken.",
		}),
		damagedFiles: factory.NewCounter(prometheus.CounterOpts{
			Name: "atajo_spool_damaged_files_total",
			Help: "Spool files that could not be read to their end.",
		}),
	}
}

func droppedClickCounter(registerer prometheus.Registerer) prometheus.Counter {
	return sharedCounter(registerer, prometheus.CounterOpts{
		Name: "atajo_clicks_dropped_total",
		Help: "Clicks that were lost because the buffer, the spool or its disk was full.",
	})
}

func recordedClickCounter(registerer prometheus.Registerer) prometheus.Counter {
	return sharedCounter(registerer, prometheus.CounterOpts{
		Name: "atajo_clicks_recorded_total",
		Help: "Clicks that this process counted in the database.",
	})
}

func deadLetterCounter(registerer prometheus.Registerer) prometheus.Counter {
	return sharedCounter(registerer, prometheus.CounterOpts{
		Name: "atajo_click_batches_set_aside_total",
		Help: "Batches that were unreadable, too old, too large for Kafka, or from another installation.",
	})
}

// sharedCounter registers a counter, or returns the one that another part of the process has registered.
func sharedCounter(registerer prometheus.Registerer, options prometheus.CounterOpts) prometheus.Counter {
	counter := prometheus.NewCounter(options)
	err := registerer.Register(counter)
	if registered, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		return registered.ExistingCollector.(prometheus.Counter)
	}
	if err != nil {
		panic(err) // the options are invalid, for which promauto panics too
	}
	return counter
}
