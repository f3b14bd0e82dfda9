package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
)

const (
	// defaultConnectTimeout applies unless the URL has a connect_timeout.
	defaultConnectTimeout = 5 * time.Second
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
	// Connections is the size of all pools together. It must be at least MinConnections, and exceed
	// LookupConnections by MinOtherConnections. With 0, it exceeds them by DefaultOtherConnections.
	Connections int
	// LookupConnections is the size of the pool that serves redirects. With 0, it is up to a third of Connections, or
	// DefaultLookupConnections if that is 0 too.
	LookupConnections int

	idleTimeout time.Duration // 0 for defaultConnIdleTimeout
}

func postgresDialect() dialect {
	return dialect{
		lockDialect:   postgresLockDialect(),
		goose:         goose.DialectPostgres,
		migrationsDir: "migrations/postgres",
		pipelines:     true,

		readIDCounter: `SELECT last_value + 1000 FROM link_ids`,
		// A standby has the same three values as its primary, so a failover does not change the location.
		home: postgresHome,
		readLocation: `
			SELECT concat_ws(' ', system_identifier, d.oid, 'settings'::regclass::oid)
			FROM pg_control_system(), pg_database d WHERE d.datname = current_database()`,
		lockFeed: `SELECT ` + lockTimeoutCondition(rowLockTimeout,
			`FROM (SELECT FROM feed_state WHERE id = 1 FOR UPDATE) h`),
		tryLockFeed: `SELECT 1 FROM feed_state WHERE id = 1 FOR UPDATE SKIP LOCKED`,
		tryLockShard: fmt.Sprintf(`SELECT pg_try_advisory_xact_lock(%d, $1) WHERE %s`,
			lockClassShard, lockTimeoutCondition(backgroundLockTimeout, "")),
		addTotals: `
			INSERT INTO link_totals (link_id, clicks, bots, first_clicked_at, last_clicked_at)
			SELECT * FROM ` + postgresIncrements + ` WHERE ` + shareTotalsLock() + `
			` + totalsUpdate("GREATEST"),
		totalsArgs: postgresTotalsArgs,

		inTextArray:    `= ANY (ARRAY(SELECT json_array_elements_text($1::json)))`,
		inIntegerArray: `= ANY (ARRAY(SELECT json_array_elements_text($1::json)::bigint))`,
		greatest:       "GREATEST",
		likeNoCase:     `COLLATE "C" ILIKE`,
		nowMillis:      postgresNowMillis,
		joinLink:       " CROSS JOIN LATERAL (SELECT * FROM links WHERE id = %s OFFSET 0) l",
		// OFFSET 0 makes each key one probe of one partition's index, whatever the statistics say.
		linksByKeys: `json_each_text($1::json) k CROSS JOIN LATERAL (
			SELECT * FROM links WHERE domain_id = k.value::bigint AND key = k.key OFFSET 0) l`,
		positionsTable: `(SELECT key::bigint AS id, value::bigint AS created_at FROM json_each_text(%s::json)) p`,
		totalsOfZones: `json_array_elements_text($1::json) z CROSS JOIN LATERAL (
			SELECT * FROM link_totals
			WHERE link_id BETWEEN z.value::bigint * 64 AND z.value::bigint * 64 + 63 OFFSET 0) t`,

		chunkSize: 10_000,
	}
}

// OpenPostgres opens a PostgreSQL database, and migrates it. Any number of nodes may do so at once.
func OpenPostgres(ctx context.Context, p Postgres, mode Mode) (*DB, error) {
	primary, err := p.newEndpoint()
	if err != nil {
		return nil, err
	}
	sizes := p.poolSizes()
	db := newDB(&engine{
		busy: new(atomic.Bool),
		pools: pools{
			lookups: primary.openPool("lookups", sizes.lookups),
			feed:    primary.openPool("feed", sizes.feed),
			auth:    primary.openPool("keys", sizes.auth),
			reads:   primary.openPool("reads", sizes.reads),
			lists:   primary.openPool("lists", sizes.lists),
			writes:  primary.openPool("writes", sizes.writes),
			clicks:  primary.openPool("clicks", sizes.clicks),
		},
		primary:   primary,
		dialect:   postgresDialect(),
		scanSlots: make(chan struct{}, sizes.scans()),
	})
	if err := db.setUpPostgres(ctx, p, mode); err != nil {
		_ = db.closePools()
		config := primary.config
		return nil, fmt.Errorf("open the database %q on %s:%d: %w", config.Database, config.Host, config.Port, err)
	}
	return db, nil
}

// setUpPostgres brings the schema up to date, and loads the Installation.
func (db *DB) setUpPostgres(ctx context.Context, p Postgres, mode Mode) error {
	exists, err := scanValue[bool](db.writes.QueryRowContext(ctx, `SELECT to_regclass('feed_head') IS NOT NULL`))
	if err != nil {
		return explainConnectError(err)
	}
	if !exists && mode == MustExist {
		return ErrNoDatabase
	}
	if err := db.migratePostgres(ctx, p.Partitions); err != nil {
		return err
	}
	if err := db.loadInstallation(ctx); err != nil {
		return err
	}
	return p.checkPartitions(ctx, db.writes)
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
	setStartupParameters(config)
	return config, nil
}

func (p Postgres) newEndpoint() (*endpoint, error) {
	config, err := p.parseURL()
	if err != nil {
		return nil, err
	}
	return &endpoint{config: config, idleTimeout: cmp.Or(p.idleTimeout, defaultConnIdleTimeout)}, nil
}
