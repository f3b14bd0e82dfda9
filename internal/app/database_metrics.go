package app

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"atajo/internal/storage/sqldb"
)

const (
	// stateTimeout is how long the database may take to tell its state. After that it counts as down.
	stateTimeout = 2 * time.Second
	// stateTimeoutWhileDown is how long a scrape waits if the last check has failed, so that an outage does not slow
	// every scrape. The check itself goes on, and the next scrape learns of a late answer.
	stateTimeoutWhileDown = 250 * time.Millisecond
)

// databaseCollector is a prometheus.Collector of the database's state and its connection pools. It asks the database at
// each scrape, so the state is never older than that.
type databaseCollector struct {
	db      *sqldb.DB
	replica atomic.Pointer[sqldb.Replica] // nil if there is none
	checks  singleflight.Group            // Concurrent scrapes share one check.
	isDown  atomic.Bool                   // as the last check has found

	up, writable, standby                           *prometheus.Desc
	connections, maxConnections, waits, waitSeconds *prometheus.Desc
}

func newDatabaseCollector(db *sqldb.DB) *databaseCollector {
	desc := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	return &databaseCollector{
		db:       db,
		up:       desc("atajo_database_up", "1 if the database answers, and otherwise 0."),
		writable: desc("atajo_database_writable", "1 if the database answers and accepts writes, and otherwise 0."),
		standby:  desc("atajo_database_standby", "1 if the primary's address leads to a standby, and otherwise 0."),

		connections: desc("atajo_database_pool_connections",
			"Open connections, by pool and by whether they are in use or idle.", "pool", "state"),
		maxConnections: desc("atajo_database_pool_max_connections", "The limit on a pool's connections.", "pool"),
		waits: desc("atajo_database_pool_waits_total",
			"Queries that had to wait for a connection of a pool.", "pool"),
		waitSeconds: desc("atajo_database_pool_wait_seconds_total",
			"Time that queries have waited for a connection of a pool.", "pool"),
	}
}

// Describe implements prometheus.Collector.
func (c *databaseCollector) Describe(out chan<- *prometheus.Desc) {
	descs := []*prometheus.Desc{c.up, c.writable, c.standby, c.connections, c.maxConnections, c.waits, c.waitSeconds}
	for _, desc := range descs {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (c *databaseCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	counter := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...)
	}
	pools := c.db.PoolStats()
	if replica := c.replica.Load(); replica != nil {
		pools["replica"] = replica.PoolStats()
	}
	for pool, stats := range pools {
		gauge(c.connections, stats.InUse, pool, "in_use")
		gauge(c.connections, stats.Idle, pool, "idle")
		gauge(c.maxConnections, stats.MaxOpenConnections, pool)
		counter(c.waits, float64(stats.WaitCount), pool)
		counter(c.waitSeconds, stats.WaitDuration.Seconds(), pool)
	}

	state, isUp := c.state()
	gauge(c.up, oneIf(isUp))
	gauge(c.writable, oneIf(isUp && !state.ReadOnly && !state.Standby))
	gauge(c.standby, oneIf(isUp && state.Standby))
}

// state asks the database for its state. It keeps its own time, because a call that is stuck on a disk cannot be
// canceled.
func (c *databaseCollector) state() (state sqldb.State, isUp bool) {
	timeout := stateTimeout
	if c.isDown.Load() {
		timeout = stateTimeoutWhileDown
	}
	check := c.checks.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), stateTimeout)
		defer cancel()
		state, err := c.db.State(ctx)
		c.isDown.Store(err != nil)
		return state, err
	})
	select {
	case result := <-check:
		return result.Val.(sqldb.State), result.Err == nil
	case <-time.After(timeout):
		return sqldb.State{}, false
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
