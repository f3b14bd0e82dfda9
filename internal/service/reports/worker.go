package reports

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// countInterval is how soon the metric shows what other processes have changed.
	countInterval = 15 * time.Second
	pruneInterval = time.Hour
	// upkeepTimeout limits one count, or one pruning.
	upkeepTimeout = 10 * time.Second
)

// Run keeps the metric of open reports current, and prunes old reports, until ctx ends.
func (s *Service) Run(ctx context.Context, log *slog.Logger, metrics prometheus.Registerer) error {
	open := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "atajo_reports_open",
		Help: "Reports of abuse that wait for an admin, in the whole installation.",
	})
	if err := metrics.Register(open); err != nil {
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
		case <-s.changed:
		}
	}
}

// noteChange makes Run count the open reports again.
func (s *Service) noteChange() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}
