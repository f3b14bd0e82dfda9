package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// Inspection is what can be learned of a database without migrating it or writing to it. Its zero fields are those
// that the database does not have.
type Inspection struct {
	Version string // of SQLite or PostgreSQL
	// Schema is the version of the database's schema, or 0 if it holds no installation.
	Schema int64
	// LatestSchema is the version to which this program migrates.
	LatestSchema int64

	InstallationID string
	BaseURL        string
	BaseURLGiven   bool      // as in ServerSettings
	ServesHTTPS    bool      // the server that started last had a source of certificates
	LastChange     time.Time // of the newest entry in the change feed, by the clock of the node that wrote it

	// These are set only if the schema is the latest.
	ClickLogHome Home
	PendingSince time.Time // when the oldest pending block of the click log was recorded
	// CopiedWebhooks counts those that are paused only because the database has been copied or moved.
	CopiedWebhooks int

	Postgres PostgresInspection
}

// PostgresInspection holds the state of a PostgreSQL server, and the settings that a client cannot override.
type PostgresInspection struct {
	State
	Address     string
	ClockOffset time.Duration // how far the server's clock is ahead of this machine's
	Unsupported error         // why Atajo cannot work with the server's version or the database's encoding
	MayCreate   bool          // the role may create tables

	Fsync          bool
	FullPageWrites bool
	Autovacuum     bool
	// MaxConnections is how many connections the server allows an ordinary role.
	MaxConnections int
}

// InspectSQLite inspects the database in a file, which need not exist.
func InspectSQLite(ctx context.Context, path string) (Inspection, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Inspection{}, err
	}
	inspection, err := newInspection(sqliteDialect())
	if err != nil {
		return Inspection{}, err
	}
	err = ensureSQLiteFile(path, MustExist)
	if errors.Is(err, ErrNoDatabase) {
		return inspection, nil
	}
	if err != nil {
		return Inspection{}, err
	}

	home, err := sqliteHome(path)
	if err != nil {
		return Inspection{}, err
	}

	pool := sql.OpenDB(sqliteConnector{dsn: sqliteDSN(path, "deferred", "query_only(ON)")})
	defer pool.Close()
	const query = `SELECT sqlite_version(), EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'feed_head')`
	if err := inspection.read(ctx, pool, query, home); err != nil {
		return Inspection{}, fmt.Errorf("read %s: %w", path, err)
	}
	return inspection, nil
}

// InspectPostgres inspects the database at a URL, which may be on a standby or behind a pooler.
func InspectPostgres(ctx context.Context, url string) (Inspection, error) {
	config, err := Postgres{URL: url}.parseURL()
	if err != nil {
		return Inspection{}, err
	}
	inspection, err := newInspection(postgresDialect())
	if err != nil {
		return Inspection{}, err
	}
	inspection.Postgres.Address = fmt.Sprintf("%s:%d", config.Host, config.Port)

	config.DefaultQueryExecMode = pgx.QueryExecModeExec // Prepared statements do not survive a pooler.
	pool := stdlib.OpenDB(*config)
	defer pool.Close()
	if err := inspection.readPostgres(ctx, pool); err != nil {
		return Inspection{}, fmt.Errorf("open the database %q on %s: %w",
			config.Database, inspection.Postgres.Address, lastConnectError(err))
	}
	return inspection, nil
}

func newInspection(d dialect) (Inspection, error) {
	latest, err := latestSchemaVersion(d)
	return Inspection{LatestSchema: latest}, err
}

func (i *Inspection) readPostgres(ctx context.Context, pool *sql.DB) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()

	p := &i.Postgres
	err = conn.Raw(func(driverConn any) error {
		return p.readServer(ctx, driverConn.(*stdlib.Conn).Conn().PgConn())
	})
	if err != nil {
		return err
	}
	err = conn.QueryRowContext(ctx, `
		SELECT COALESCE(has_schema_privilege(current_schema(), 'CREATE'), FALSE), current_setting('fsync')::bool,
			current_setting('full_page_writes')::bool, current_setting('autovacuum')::bool,
			current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int`,
	).Scan(&p.MayCreate, &p.Fsync, &p.FullPageWrites, &p.Autovacuum, &p.MaxConnections)
	if err != nil {
		return err
	}
	return i.read(ctx, conn, `SELECT split_part(current_setting('server_version'), ' ', 1),
		to_regclass('feed_head') IS NOT NULL`, postgresHome)
}

func (p *PostgresInspection) readServer(ctx context.Context, conn *pgconn.PgConn) error {
	start := time.Now()
	server, err := readServerInfo(ctx, conn)
	if err != nil {
		return err
	}
	p.State = server.State
	p.Unsupported = server.checkSupported()
	// The server read its clock at some point during the round trip, so only an offset beyond that is certain.
	p.ClockOffset = max(0, time.Until(server.Time)) + min(0, server.Time.Sub(start))
	return conn.Exec(ctx, `COMMIT`).Close()
}

// read fills in what both engines have. query returns the engine's version, and whether there is a schema. home is
// as in dialect.
func (i *Inspection) read(ctx context.Context, q querier, query, home string) error {
	var hasSchema bool
	if err := q.QueryRowContext(ctx, query).Scan(&i.Version, &hasSchema); err != nil || !hasSchema {
		return err
	}
	var lastChange sql.NullInt64
	err := q.QueryRowContext(ctx, `
		SELECT (SELECT MAX(version_id) FROM schema_versions),
			(SELECT changed_at FROM changes ORDER BY seq DESC LIMIT 1)`,
	).Scan(&i.Schema, &lastChange)
	if err != nil {
		return err
	}
	i.LastChange = timeFromMillis(lastChange)

	settings, err := readSettings(ctx, q)
	i.InstallationID = settings[settingInstallation]
	i.BaseURL = settings[settingBaseURL]
	i.BaseURLGiven = settings[settingBaseURLGiven] == "true"
	i.ServesHTTPS = settings[settingACMEDirectory] != "" || settings[settingFileCertificate] != ""
	if err != nil || i.Schema != i.LatestSchema {
		return err
	}
	i.CopiedWebhooks, err = countCopiedWebhooks(ctx, q, home)
	if err != nil {
		return err
	}
	return i.readClickLog(ctx, q)
}

func (i *Inspection) readClickLog(ctx context.Context, q querier) error {
	pendingSince, err := scanValue[sql.NullInt64](q.QueryRowContext(ctx,
		`SELECT MIN(recorded_at) FROM click_blocks WHERE seq > (SELECT done_seq FROM click_log)`))
	if err != nil {
		return err
	}
	i.PendingSince = timeFromMillis(pendingSince)
	i.ClickLogHome, err = readHome(ctx, q)
	return err
}

// latestSchemaVersion returns the number of the last migration.
func latestSchemaVersion(d dialect) (int64, error) {
	files, err := migrations.ReadDir(d.migrationsDir)
	if err != nil {
		return 0, err
	}
	lastFile, err := goose.NumericComponent(files[len(files)-1].Name())
	return max(lastFile, slices.Max(slices.Collect(maps.Keys(goMigrations())))), err
}
