package sqldb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
)

const (
	// Each of the larger read pools has one connection for each core, within these bounds.
	minSQLiteReaders = 4
	maxSQLiteReaders = 16
	// sqliteReadersPerScan sets how many long scans may run at once: one for this many connections of a read pool.
	sqliteReadersPerScan = 4
)

func sqliteDialect() dialect {
	return dialect{
		lockDialect:   sqliteLockDialect(),
		goose:         goose.DialectSQLite3,
		migrationsDir: "migrations/sqlite",
		queuesTotals:  true,

		readIDCounter: `SELECT next_id FROM link_counter`,
		// A write transaction has the whole database to itself, so it always gets these locks.
		tryLockFeed:  `SELECT 1`,
		tryLockShard: `SELECT $1 IS NOT NULL`,
		addTotals: `
			INSERT INTO link_totals (link_id, clicks, bots, first_clicked_at, last_clicked_at)
			` + sqliteIncrements + ` ` + totalsUpdate("max"),
		totalsArgs: sqliteTotalsArgs,

		reuseIndexHint: "INDEXED BY links_by_reuse_hash",
		inTextArray:    `IN (SELECT value FROM json_each($1))`,
		inIntegerArray: `IN (SELECT value FROM json_each($1))`,
		nowMillis:      sqliteNowMillis,
		greatest:       "max",
		likeNoCase:     "LIKE",
		joinLink:       " CROSS JOIN links l ON l.id = %s",
		linksByKeys:    `json_each($1) k CROSS JOIN links l ON l.domain_id = k.value AND l.key = k.key`,
		positionsTable: `(SELECT CAST(key AS INTEGER) AS id, value AS created_at FROM json_each(%s)) p`,
		seekID:         " COLLATE BINARY", // A rowid has no collation of its own.

		totalsOfZones: `json_each($1) z
			CROSS JOIN link_totals t ON t.link_id BETWEEN z.value * 64 AND z.value * 64 + 63`,
		keepHigherBound: `ON CONFLICT (zone_id) DO UPDATE SET bound = max(bound, excluded.bound)`,

		// This many entries take a millisecond or two.
		chunkSize: 1000,
	}
}

// OpenSQLite opens the database in the given file, and migrates it. Several processes may have it open at once.
func OpenSQLite(ctx context.Context, path string, mode Mode) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := ensureSQLiteFile(path, mode); err != nil {
		return nil, err
	}

	// fdatasync is as durable as fsync, and saves the write of the file's timestamps. On a system that lacks it, this
	// call fails and SQLite keeps using fsync.
	_, _ = sqlite.Fdatasync(true)

	home, err := sqliteHome(path)
	if err != nil {
		return nil, err
	}
	db := newDB(newSQLiteEngine(path))
	db.dialect.home = home
	if err := db.setUpSQLite(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

// setUpSQLite brings the schema up to date, and loads the Installation.
func (db *DB) setUpSQLite(ctx context.Context) error {
	if err := db.migrateSQLite(ctx); err != nil {
		return err
	}
	return db.loadInstallation(ctx)
}

// ensureSQLiteFile creates a missing database file, if the mode allows that. SQLite could create it too, but not
// readable by its owner only. SQLite gives its log and shared-memory files the permissions of this file.
func ensureSQLiteFile(path string, mode Mode) error {
	_, err := os.Stat(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if mode == MustExist {
		return fmt.Errorf("%w at %s", ErrNoDatabase, path)
	}
	file, err := os.OpenFile(path, os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func newSQLiteEngine(path string) *engine {
	writeDSN := sqliteDSN(path, "immediate",
		"journal_mode(WAL)",
		"synchronous(FULL)",
		"foreign_keys(ON)",
		"cache_size(-8000)",            // 8,000 KiB
		"journal_size_limit(67108864)", // 64 MiB
		"secure_delete(ON)",
	)
	// SQLite allows one writer at a time, so all writes queue for one connection.
	busy := new(atomic.Bool)
	writer := newPool(sqliteConnector{dsn: writeDSN, shortStatements: true, writes: true, serverIsBusy: busy}, 1)

	readDSN := sqliteDSN(path, "deferred", "query_only(ON)")
	shortReader := sqliteConnector{dsn: readDSN, shortStatements: true}
	readers := min(max(minSQLiteReaders, runtime.GOMAXPROCS(0)), maxSQLiteReaders)

	return &engine{
		pools: pools{
			lookups: newPool(shortReader, readers),
			feed:    newPool(shortReader, 1),
			auth:    newPool(shortReader, 2),
			reads:   newPool(sqliteConnector{dsn: readDSN}, readers),
			lists:   newPool(shortReader, readers),
			writes:  writer,
			clicks:  writer,
		},
		dialect:    sqliteDialect(),
		sqlitePath: path,
		eraser:     &eraser{writer: writer},
		busy:       busy,
		scanSlots:  make(chan struct{}, readers/sqliteReadersPerScan),
	}
}

// sqliteDSN returns the driver's connection string for the file at an absolute path. txLock says when a transaction
// takes the write lock: "immediate" at its start, or "deferred" at its first write.
func sqliteDSN(path, txLock string, pragmas ...string) string {
	busyTimeout := fmt.Sprintf("busy_timeout(%d)", defaultBusyTimeout.Milliseconds())
	options := url.Values{
		"vfs":     {zeroingVFS},
		"_txlock": {txLock},
		"_pragma": append([]string{busyTimeout}, pragmas...),
	}
	dsn := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), // A Windows path has no leading slash.
		RawQuery: options.Encode(),
	}
	return dsn.String()
}
