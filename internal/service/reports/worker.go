package reports

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// countInterval is how soon the metric shows what other processes have changed.
	countInterval = 15 * time.Second
	pruneInterval = time.Hour
	// upkeepTimeout limits one count, trimming or pruning.
	upkeepTimeout = 10 * time.Second
)

// Run keeps the metrics current and the queue within its bound, and prunes old reports, until ctx ends.
func (s *Service) Run(ctx context.Context, log *slog.Logger, metrics prometheus.Registerer) error {
	open := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "atajo_reports_open",
		Help: "Reports of abuse that wait for an admin, in the whole installation.",
	})
	err := errors.Join(
		metrics.Register(open),
		metrics.Register(droppedCounter("evicted", s.config.DB.Reports.Evicted)),
		metrics.Register(droppedCounter("rate_limited", s.rateLimited.Load)))
	if err != nil {
		return err
	}
	ticker := time.NewTicker(countInterval)
	defer ticker.Stop()
	var prunedAt time.Time
	for {
		stepCtx, cancel := context.WithTimeout(ctx, upkeepTimeout)
		count, err := s.config.DB.Reports.CountOpen(stepCtx)
		if err == nil { // An outage leaves the last count, and has metrics of its own.
			open.Set(float64(count))
		}
		if err == nil && time.Since(prunedAt) > pruneInterval {
			prunedAt = time.Now()
			err = s.config.DB.Reports.Prune(stepCtx)
			if err != nil && ctx.Err() == nil {
				log.Warn("could not prune old reports; trying again in an hour", "error", err)
			}
		}
		cancel()

		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			s.trimQueue(ctx, log)
		case <-s.changed:
		}
	}
}

// trimQueue runs by the clock and not after a report, whose sender could otherwise time the work that it has caused.
func (s *Service) trimQueue(ctx context.Context, log *slog.Logger) {
	stepCtx, cancel := context.WithTimeout(ctx, upkeepTimeout)
	defer cancel()
	if err := s.config.DB.Reports.TrimQueue(stepCtx); err != nil && ctx.Err() == nil {
		log.Debug("could not trim the queue of reports", "error", err) // An outage has warnings of its own.
	}
}

func droppedCounter(cause string, count func() int64) prometheus.Collector {
	return prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name:        "atajo_reports_dropped_total",
		Help:        "Reports of abuse that this node has deleted from the queue to keep a bound, or has refused.",
		ConstLabels: prometheus.Labels{"cause": cause},
	}, func() float64 { return float64(count()) })
}

// noteChange makes Run count the open reports again.
func (s *Service) noteChange() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}
