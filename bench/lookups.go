//go:build linux

package main

import "context"

// lookups counts the look-ups of a code that each tier answered.
type lookups struct {
	local, redis, database float64
}

func tierSeries(tier string) string { return `atajo_lookups_total{tier="` + tier + `"}` }

func (n *node) lookups(ctx context.Context) (lookups, error) {
	var l lookups
	err := n.metrics(ctx, map[string]*float64{
		tierSeries("local"):    &l.local,
		tierSeries("redis"):    &l.redis,
		tierSeries("database"): &l.database,
	})
	return l, err
}

func (l lookups) since(earlier lookups) lookups {
	return lookups{l.local - earlier.local, l.redis - earlier.redis, l.database - earlier.database}
}

func (l lookups) percent(part float64) float64 { return 100 * part / (l.local + l.redis + l.database) }

func (s sample) localShare() float64    { return s.lookups.percent(s.lookups.local) }
func (s sample) redisShare() float64    { return s.lookups.percent(s.lookups.redis) }
func (s sample) databaseShare() float64 { return s.lookups.percent(s.lookups.database) }

// nodeRows prints the rows that the cluster's tables have in common.
func (r *report) nodeRows(sides ...series) {
	r.medians("redirects a second", "%.0f", sample.rate, sides...)
	r.medians("p99, ms", "%.1f", sample.p99Millis, sides...)
	r.medians("slowest, ms", "%.1f", sample.slowestMillis, sides...)
	r.medians("node's CPU for each, µs", "%.1f", sample.cpuMicros, sides...)
	r.medians("node's core busy", "%.0f%%", sample.serverBusy, sides...)
	r.medians("wrk's use of its core", "%.0f%%", sample.loadBusy, sides...)
	r.medians("answered by the local cache", "%.1f%%", sample.localShare, sides...)
	r.medians("answered by Redis", "%.1f%%", sample.redisShare, sides...)
	r.medians("answered by PostgreSQL", "%.1f%%", sample.databaseShare, sides...)
}
