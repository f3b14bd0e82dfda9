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

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"

	"atajo/internal/lib/pace"
)

func sqliteDialect() dialect {
	return dialect{
		goose:         goose.DialectSQLite3,
		migrations:    "migrations/sqlite",
		readIDCounter: `SELECT next_id FROM link_counter`,
		tryLockFeed:   `SELECT 1`,
		lockShard:     `SELECT $1 IS NOT NULL`,
		addTotals: `INSERT INTO link_totals (link_id, clicks, bots)
			SELECT CAST(key AS INTEGER), value >> 32, value & 4294967295 FROM json_each($1) WHERE TRUE
			ON CONFLICT (link_id) DO UPDATE SET clicks = clicks + excluded.clicks, bots = bots + excluded.bots`,
		byReuseHash:  "INDEXED BY links_by_reuse_hash",
		amongTexts:   `IN (SELECT value FROM json_each($1))`,
		amongNumbers: `IN (SELECT value FROM json_each($1))`,
		pausing:      "(%s & 127 <> 0 OR pause())",
		likeNoCase:   "LIKE",
		joinLink:     " CROSS JOIN links l ON l.id = %s",
		seekID:       " COLLATE BINARY", // a rowid has no collation of its own
		stride:       1000,              // a millisecond or two, on a core that serves redirects
	}
}

// OpenSQLite opens the database in the given file. Several processes may have
// it open at once.
func OpenSQLite(ctx context.Context, path string, mode Mode) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Made here so that it is private. SQLite gives its side files the same mode.
	if _, err = os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if mode == MustExist {
			return nil, fmt.Errorf("%w at %s", ErrNoDatabase, path)
		}
		var file *os.File
		if file, err = os.OpenFile(path, os.O_CREATE, 0o600); err == nil {
			err = file.Close()
		}
	}
	if err != nil {
		return nil, err
	}

	// As durable as fsync, without a write for the time stamps. Where it is missing, fsync stays.
	_, _ = sqlite.Fdatasync(true)

	writing := sqliteName(path, "immediate", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)",
		"cache_size(-8000)", "wal_autocheckpoint(4000)", "journal_size_limit(67108864)", "secure_delete(ON)")
	reading := sqliteName(path, "deferred", "query_only(ON)")
	readers := min(max(4, runtime.GOMAXPROCS(0)), 16)
	// SQLite admits one writer, so all writes queue for one connection.
	writer := newPool(sqliteConnector{name: writing, brief: true, writes: true}, 1)
	s := newDB(&engine{dialect: sqliteDialect(), scanTurns: make(chan struct{}, readers/4), pools: pools{
		lookups: newPool(sqliteConnector{name: reading, brief: true}, readers),
		feed:    newPool(sqliteConnector{name: reading, brief: true}, 1),
		keys:    newPool(sqliteConnector{name: reading, brief: true}, 2),
		reads:   newPool(sqliteConnector{name: reading}, readers),
		lists:   newPool(sqliteConnector{name: reading, brief: true}, readers),
		writes:  writer,
		clicks:  writer,
	}})
	s.logErasure = &logErasure{writer: writer}
	if pace.Needed() {
		s.checkpoints = &checkpointer{}
	}
	if err := s.setUp(ctx); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return s, nil
}

func sqliteName(path, lock string, pragmas ...string) string {
	name := url.URL{
		Scheme: "file",
		Path:   "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{
			"_txlock": {lock},
			"_pragma": append([]string{fmt.Sprintf("busy_timeout(%d)", lockPatience.Milliseconds())}, pragmas...),
		}.Encode(),
	}
	return name.String()
}
