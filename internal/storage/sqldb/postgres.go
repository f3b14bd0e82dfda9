package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// DefaultLookupConnections is the size of the pool that serves redirects.
const DefaultLookupConnections = 8

// Postgres says how to reach a PostgreSQL database.
type Postgres struct {
	URL string
	// Partitions splits the links of a new database by hash. With 0 a new
	// database has none, and one that exists may have any number.
	Partitions int
	// LookupConnections is 0 for DefaultLookupConnections.
	LookupConnections int
}

// The first half of each advisory lock's key. The numbers only need to differ
// from those of other programs in the same database.
const (
	lockClassSetUp = 0x41544a00 + iota
	lockClassShard
)

func postgresDialect() dialect {
	return dialect{
		goose:         goose.DialectPostgres,
		migrations:    "migrations/postgres",
		pipelines:     true,
		readIDCounter: `SELECT last_value + 1000 FROM link_ids`,
		// A standby has the same three values, so a failover changes nothing.
		readLocation: `SELECT concat_ws(' ', system_identifier, d.oid, 'settings'::regclass::oid)
			FROM pg_control_system(), pg_database d WHERE d.datname = current_database()`,
		lockFeed:    `SELECT FROM feed_head WHERE id = 1 FOR UPDATE`,
		tryLockFeed: `SELECT 1 FROM feed_head WHERE id = 1 FOR UPDATE SKIP LOCKED`,
		lockShard:   fmt.Sprintf(`SELECT pg_try_advisory_xact_lock(%d, $1)`, lockClassShard),
		addTotals: `INSERT INTO link_totals (link_id, clicks, bots)
			SELECT key::bigint, value::bigint >> 32, value::bigint & 4294967295 FROM json_each_text($1::json)
			ON CONFLICT (link_id) DO UPDATE SET clicks = link_totals.clicks + excluded.clicks, bots = link_totals.bots + excluded.bots`,
		amongTexts:   `= ANY (ARRAY(SELECT json_array_elements_text($1::json)))`,
		amongNumbers: `= ANY (ARRAY(SELECT json_array_elements_text($1::json)::bigint))`,
		likeNoCase:   "ILIKE",
		joinLink:     " CROSS JOIN LATERAL (SELECT * FROM links WHERE id = %s OFFSET 0) l",
		stride:       10_000,
	}
}

// OpenPostgres opens a database, which any number of nodes may do at once.
func OpenPostgres(ctx context.Context, p Postgres, mode Mode) (*DB, error) {
	config, err := p.parse()
	if err != nil {
		return nil, err
	}
	pools := pools{
		lookups: p.pool(config, "lookups", cmp.Or(p.LookupConnections, DefaultLookupConnections)),
		feed:    p.pool(config, "feed", 1),
		keys:    p.pool(config, "keys", 2),
		reads:   p.pool(config, "reads", 4),
		lists:   p.pool(config, "lists", 4),
		writes:  p.pool(config, "writes", 3),
		clicks:  p.pool(config, "clicks", 2),
	}
	s := newDB(&engine{dialect: postgresDialect(), scanTurns: make(chan struct{}, 2), pools: pools})
	if err := s.setUpPostgres(ctx, p, mode); err != nil {
		_ = pools.close()
		return nil, fmt.Errorf("open the database %q on %s:%d: %w", config.Database, config.Host, config.Port, err)
	}
	return s, nil
}

// setUpPostgres holds a lock, so that nodes that start together take turns.
func (s *DB) setUpPostgres(ctx context.Context, p Postgres, mode Mode) error {
	conn, err := s.clicks.Conn(ctx)
	if err != nil {
		return innermost(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1, 0)`, lockClassSetUp); err != nil {
		return err
	}

	// After an error the pools are closed, which gives up the lock as well.
	var exists bool
	if err := conn.QueryRowContext(ctx, `SELECT to_regclass('feed_head') IS NOT NULL`).Scan(&exists); err != nil {
		return err
	}
	if !exists && mode == MustExist {
		return ErrNoDatabase
	}
	if err := s.setUp(ctx); err != nil {
		return err
	}
	partitions, err := scanValue[int](conn.QueryRowContext(ctx, `SELECT count(*) FROM pg_inherits WHERE inhparent = 'links'::regclass`))
	if err != nil {
		return err
	}
	if p.Partitions != 0 && p.Partitions != partitions {
		return fmt.Errorf("it has %d partitions, and --partitions applies only to a new database", partitions)
	}
	_, err = conn.ExecContext(ctx, `SELECT pg_advisory_unlock($1, 0)`, lockClassSetUp)
	return err
}

func (p Postgres) parse() (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(p.URL)
	if err != nil { // its own message may repeat the password
		return nil, errors.New("the PostgreSQL URL is not valid; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, and check its options")
	}
	// A / in a password ends the host, and errors would show the rest as the database.
	if strings.Contains(config.Database, "@") && strings.Contains(p.URL, "/"+config.Database) {
		return nil, errors.New("the PostgreSQL URL has an @ after its host; write a / in the password as %2F, and an @ in the database as %40")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	return config, nil
}

func (p Postgres) pool(config *pgx.ConnConfig, name string, size int) *sql.DB {
	// A node that freezes in a transaction must not hold the others up. And
	// only counts ever gain from a scan: elsewhere, a plan that was made while
	// a table was tiny would go on scanning it as it grows.
	settings := fmt.Sprintf(`SET application_name = 'atajo %s'; SET idle_in_transaction_session_timeout = '10s';
		SET enable_seqscan = %t; SET jit = off; SET atajo.partitions = %d`, name, name == "reads", p.Partitions)
	// A list follows the index that it names, whatever the statistics say. A plan
	// for the average owner or tag would read everybody's links to find a rare one's.
	if name == "lists" {
		settings += `; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_sort = off;
			SET enable_material = off; SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_custom_plan`
	}
	db := newPool(stdlib.GetConnector(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, settings)
		return err
	})), size)
	// A busy connection would otherwise stay for good with a server that a failover has demoted.
	db.SetConnMaxLifetime(time.Minute)
	return db
}

// Replica is a PostgreSQL standby, whose answers may be out of date.
type Replica struct {
	lookups *sql.DB
}

// OpenReplica does not connect yet, so a node can start while the standby is down.
func OpenReplica(p Postgres) (*Replica, error) {
	config, err := p.parse()
	if err != nil {
		return nil, err
	}
	return &Replica{lookups: p.pool(config, "replica", cmp.Or(p.LookupConnections, DefaultLookupConnections))}, nil
}

// Close closes all connections.
func (r *Replica) Close() error { return r.lookups.Close() }
