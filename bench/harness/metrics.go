//go:build linux

package harness

import (
	"context"
	"net/http"
)

// The Prometheus series that the benchmark reads, each written with its labels as /metrics prints it.
const (
	MetricRedirects       = `atajo_redirects_total{status="302"}`
	MetricClicksDropped   = "atajo_clicks_dropped_total"
	MetricClicksRecorded  = "atajo_clicks_recorded_total"
	MetricClickLogPending = "atajo_click_log_pending_seconds"
	MetricFeedAge         = "atajo_feed_age_seconds"
	MetricRedisUp         = "atajo_redis_up"
	MetricLocalLookups    = `atajo_lookups_total{tier="local"}`
	MetricRedisLookups    = `atajo_lookups_total{tier="redis"}`
	MetricDatabaseLookups = `atajo_lookups_total{tier="database"}`
)

// ReadMetrics scrapes the server once, and returns the value of each named series. A missing series is an error.
func (a *Atajo) ReadMetrics(ctx context.Context, names ...string) (map[string]float64, error) {
	body, err := a.Call(ctx, http.MethodGet, a.OpsAddr, "/metrics", nil)
	if err != nil {
		return nil, err
	}
	text := string(body)
	values := make(map[string]float64, len(names))
	for _, name := range names {
		values[name], err = ParseNamedValue(text, name)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Lookups counts the lookups of a short code by the tier that answered them.
type Lookups struct {
	Local    float64
	Redis    float64
	Database float64
}

// ReadLookups returns the server's counts of lookups since it started.
func (a *Atajo) ReadLookups(ctx context.Context) (Lookups, error) {
	metrics, err := a.ReadMetrics(ctx, MetricLocalLookups, MetricRedisLookups, MetricDatabaseLookups)
	if err != nil {
		return Lookups{}, err
	}
	return Lookups{
		Local:    metrics[MetricLocalLookups],
		Redis:    metrics[MetricRedisLookups],
		Database: metrics[MetricDatabaseLookups],
	}, nil
}

func (l Lookups) minus(earlier Lookups) Lookups {
	return Lookups{
		Local:    l.Local - earlier.Local,
		Redis:    l.Redis - earlier.Redis,
		Database: l.Database - earlier.Database,
	}
}

func (l Lookups) percentOfAll(count float64) float64 {
	return 100 * count / (l.Local + l.Redis + l.Database)
}
