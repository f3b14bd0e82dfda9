package ingest

import (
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
		droppedClicks: factory.NewCounter(prometheus.CounterOpts{
			Name: "atajo_clicks_dropped_total",
			Help: "Clicks that were lost because the buffer or the spool was full.",
		}),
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

type recorderMetrics struct {
	recordedClicks prometheus.Counter
	deadLetters    prometheus.Counter
}

func newRecorderMetrics(registerer prometheus.Registerer) *recorderMetrics {
	factory := promauto.With(registerer)
	return &recorderMetrics{
		recordedClicks: factory.NewCounter(prometheus.CounterOpts{
			Name: "atajo_clicks_recorded_total",
			Help: "Clicks that this process counted in the database.",
		}),
		deadLetters: factory.NewCounter(prometheus.CounterOpts{
			Name: "atajo_click_batches_set_aside_total",
			Help: "Batches that were unreadable, too old, or from another installation.",
		}),
	}
}
