package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// DefaultLookupConnections is the default size of the pool that serves redirects.
const DefaultLookupConnections = 8

const (
	// defaultConnectTimeout applies unless the URL has a connect_timeout.
	defaultConnectTimeout = 5 * time.Second
	// maxConnLifetime makes connections follow a failover. Without it, a busy connection would stay forever with the
	// server that was demoted.
	maxConnLifetime = time.Minute
	// maxPostgresScans is how many long scans one node may run at once.
	maxPostgresScans = 2
)

// These are the first halves of the keys of advisory locks. The numbers only need to differ from those of other
// programs that use the same database.
const (
	lockClassSetUp = 0x41544a00 + iota
	lockClassShard
)

// Postgres says how to connect to a PostgreSQL database.
type Postgres struct {
	URL string
	// Partitions is the number of hash partitions for the links table of a new database. An existing database must
	// have that number. With 0, a new database is not partitioned, and an existing one may have any number.
	Partitions int
	// LookupConnections is the size of the pool that serves redirects, or 0 for DefaultLookupConnections.
	LookupConnections int
}

func postgresDialect() dialect {
	return dialect{
		goose:         goose.DialectPostgres,
		migrationsDir: "migrations/postgres",
		pipelines:     true,

		readIDCounter: `SELECT last_value + 1000 FROM link_ids`,
		// A standby has the same three values as its primary, so a failover does not change the location.
		readLocation: `
			SELECT concat_ws(' ', system_identifier, d.oid, 'settings'::regclass::oid)
			FROM pg_control_system(), pg_database d WHERE d.datname = current_database()`,
		lockFeed:     `SELECT FROM feed_state WHERE id = 1 FOR UPDATE`,
		tryLockFeed:  `SELECT 1 FROM feed_state WHERE id = 1 FOR UPDATE SKIP LOCKED`,
		tryLockShard: fmt.Sprintf(`SELECT pg_try_advisory_xact_lock(%d, $1)`, lockClassShard),
		addTotals: `
			INSERT INTO link_totals (link_id, clicks, bots)
			SELECT key::bigint, value::bigint >> 32, value::bigint & 4294967295 FROM json_each_text($1::json)
			ON CONFLICT (link_id) DO UPDATE
			SET clicks = link_totals.clicks + excluded.clicks, bots = link_totals.bots + excluded.bots`,

		inTextArray:    `= ANY (ARRAY(SELECT json_array_elements_text($1::json)))`,
		inIntegerArray: `= ANY (ARRAY(SELECT json_array_elements_text($1::json)::bigint))`,
		likeNoCase:     "ILIKE",
		joinLink:       " CROSS JOIN LATERAL (SELECT * FROM links WHERE id = %s OFFSET 0) l",
		// OFFSET 0 makes each key one probe of one partition's index, whatever the statistics say.
		linksByKeys: `json_each_text($1::json) k CROSS JOIN LATERAL (
			SELECT * FROM links WHERE domain_id = k.value::bigint AND key = k.key OFFSET 0) l`,

		chunkSize: 10_000,
	}
}

// OpenPostgres opens a PostgreSQL database, and migrates it. Any number of nodes may do so at once.
func OpenPostgres(ctx context.Context, p Postgres, mode Mode) (*DB, error) {
	config, err := p.parseURL()
	if err != nil {
		return nil, err
	}
	db := newDB(&engine{
		busy: new(atomic.Bool),
		pools: pools{
			lookups: p.openPool(config, "lookups", p.lookupPoolSize()),
			feed:    p.openPool(config, "feed", 1),
			auth:    p.openPool(config, "keys", 2),
			reads:   p.openPool(config, "reads", 4),
			lists:   p.openPool(config, "lists", 4),
			writes:  p.openPool(config, "writes", 3),
			clicks:  p.openPool(config, "clicks", 2),
		},
		dialect:   postgresDialect(),
		scanSlots: make(chan struct{}, maxPostgresScans),
	})
	if err := db.setUpPostgres(ctx, p, mode); err != nil {
		_ = db.closePools()
		return nil, fmt.Errorf("open the database %q on %s:%d: %w", config.Database, config.Host, config.Port, err)
	}
	return db, nil
}

// setUpPostgres runs setUp under an advisory lock, so that nodes that start together migrate one at a time. After an
// error the lock may still be held, and the caller must close the pools to release it.
func (db *DB) setUpPostgres(ctx context.Context, p Postgres, mode Mode) error {
	conn, err := db.clicks.Conn(ctx)
	if err != nil {
		return lastConnectError(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1, 0)`, lockClassSetUp); err != nil {
		return err
	}

	exists, err := scanValue[bool](conn.QueryRowContext(ctx, `SELECT to_regclass('feed_head') IS NOT NULL`))
	if err != nil {
		return err
	}
	if !exists && mode == MustExist {
		return ErrNoDatabase
	}
	if err := db.setUp(ctx); err != nil {
		return err
	}
	if err := p.checkPartitions(ctx, conn); err != nil {
		return err
	}

	_, err = conn.ExecContext(ctx, `SELECT pg_advisory_unlock($1, 0)`, lockClassSetUp)
	return err
}

// checkPartitions fails if p asks for another number of partitions than the links table has.
func (p Postgres) checkPartitions(ctx context.Context, q querier) error {
	partitions, err := scanValue[int](q.QueryRowContext(ctx,
		`SELECT count(*) FROM pg_inherits WHERE inhparent = 'links'::regclass`))
	if err != nil {
		return err
	}
	if p.Partitions != 0 && p.Partitions != partitions {
		return fmt.Errorf("it has %d partitions, and --partitions applies only to a new database", partitions)
	}
	return nil
}

// parseURL returns the driver's configuration. Its errors never contain any part of the password.
func (p Postgres) parseURL() (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(p.URL)
	if err != nil {
		// The driver's own message may repeat the password.
		return nil, errors.New("the PostgreSQL URL is not valid; " +
			"write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, and check its options")
	}
	// An unescaped / in the password ends the host. The rest of the password then becomes part of the database's name,
	// which error messages show.
	if strings.Contains(config.Database, "@") && strings.Contains(p.URL, "/"+config.Database) {
		return nil, errors.New("the PostgreSQL URL has an @ after its host; " +
			"write a / in the password as %2F, and an @ in the database as %40")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, defaultConnectTimeout)
	return config, nil
}

func (p Postgres) lookupPoolSize() int {
	return cmp.Or(p.LookupConnections, DefaultLookupConnections)
}

// openPool returns a pool that connects on first use. The name selects the pool's session settings, and is part of the
// application_name that operators see in pg_stat_activity.
func (p Postgres) openPool(config *pgx.ConnConfig, name string, size int) *sql.DB {
	settings := p.sessionSettings(name)
	applySettings := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, settings)
		return err
	})
	pool := newPool(stdlib.GetConnector(*config, applySettings), size)
	pool.SetConnMaxLifetime(maxConnLifetime)
	return pool
}

// sessionSettings returns the statements that each new connection of the named pool runs.
func (p Postgres) sessionSettings(poolName string) string {
	// Only counts gain from a sequential scan, and they use the reads pool. In any other pool, a plan that was made
	// while a table was tiny would keep scanning the table as it grows.
	allowSeqScan := poolName == "reads"
	// The idle timeout keeps a node that freezes inside a transaction from blocking the other nodes. The first
	// migration reads atajo.partitions.
	settings := fmt.Sprintf(`
		SET application_name = 'atajo %s';
		SET idle_in_transaction_session_timeout = '10s';
		SET enable_seqscan = %t;
		SET jit = off;
		SET atajo.partitions = %d`,
		poolName, allowSeqScan, p.Partitions)

	// A list must follow the index that its query is written for, whatever the statistics say. A plan for the average
	// owner or tag would read everybody's links to find those of a rare one.
	if poolName == "lists" {
		settings += `;
			SET enable_bitmapscan = off;
			SET enable_hashjoin = off;
			SET enable_mergejoin = off;
			SET enable_sort = off;
			SET enable_material = off;
			SET max_parallel_workers_per_gather = 0;
			SET plan_cache_mode = force_custom_plan`
	}
	return settings
}
