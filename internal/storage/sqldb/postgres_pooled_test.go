package sqldb_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// await repeats a check until it holds, and stops the test after a minute.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestNothingLeaksOntoASessionThatThePoolerShares(t *testing.T) {
	pooler := servers.OwnPooler(t, dbtest.UnusualPostgres(t), "default_pool_size=1")
	otherProgram := openRaw(t, "pgx", pooler.URL+"&default_query_exec_mode=exec")
	const selectSession = `
		SELECT name, setting FROM pg_settings
		UNION ALL SELECT 'process', pg_backend_pid()::text
		UNION ALL SELECT 'prepared', name FROM pg_prepared_statements
		UNION ALL SELECT 'lock', objid::text FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`
	before := otherProgram.rows(selectSession)

	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: pooler.URL, Partitions: 2})
	dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
	_, err := db.Links.List(t.Context(), sqldb.LinkQuery{Limit: 1})
	check(t, err)
	if err := db.Exec(t.Context(), `SELECT 1 / $1`, 0); err == nil {
		t.Error("a division by zero did not fail")
	}

	for _, line := range otherProgram.rows(selectSession) {
		// Migrating loads PL/pgSQL, which brings its own settings.
		if !slices.Contains(before, line) && !strings.HasPrefix(line, "plpgsql.") {
			t.Errorf("the other program's session now has: %s", line)
		}
	}
}

func TestCancelledStatementGivesThePoolerItsSessionBack(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: servers.OwnPooler(t, url, "default_pool_size=1").URL})
	direct := openRaw(t, "pgx", url)
	const sleep = `SELECT pg_sleep($1)`
	check(t, db.Exec(t.Context(), sleep, 0))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- db.Exec(ctx, sleep, 3600) }()
	sleepers := func() int {
		return len(direct.rows(`
			SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`))
	}
	await(t, "the statement runs", func() bool { return sleepers() == 1 })
	cancel()
	if err := <-result; errs.KindOf(err) != errs.KindUnavailable {
		t.Errorf("the cancelled statement: %v; want an error of the kind unavailable", err)
	}
	await(t, "the server ends the statement", func() bool { return sleepers() == 0 })
	dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
}

func TestIdleConnectionsAreClosed(t *testing.T) {
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: servers.Postgres(t)}.WithIdleTimeout(time.Millisecond))
	await(t, "all connections are closed for being idle", func() bool {
		var open, closed int64
		for _, stats := range db.PoolStats() {
			open += int64(stats.OpenConnections)
			closed += stats.MaxIdleTimeClosed
		}
		return open == 0 && closed > 0
	})
	check(t, db.Ping(t.Context()))
}
