package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// ErrNoDatabase means that there is no installation to open.
var ErrNoDatabase = errors.New("there is no Atajo database")

// Mode says what opening does when there is no database yet.
type Mode bool

// The modes of opening.
const (
	MustExist Mode = false
	MayCreate Mode = true
)

func sqliteDialect() dialect {
	return dialect{
		name:       "sqlite",
		reserveIDs: fmt.Sprintf(`UPDATE link_counter SET next_id = next_id + %d RETURNING next_id - %[1]d`, IDBlock),
		skipIDs:    `UPDATE link_counter SET next_id = next_id + $1`,
		addTotals: `INSERT INTO link_totals (link_id, clicks)
			SELECT CAST(key AS INTEGER), value FROM json_each($1) WHERE TRUE
			ON CONFLICT (link_id) DO UPDATE SET clicks = clicks + excluded.clicks`,
		likeNoCase: "LIKE",
	}
}

// OpenSQLite opens the database in the given file. Several processes may have
// it open at once.
func OpenSQLite(ctx context.Context, path string, mode Mode) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Made here so that it is private. SQLite gives its side files the same mode.
	if _, err = os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if mode == MustExist {
			return nil, fmt.Errorf("%w at %s", ErrNoDatabase, path)
		}
		err = os.WriteFile(path, nil, 0o600)
	}
	if err != nil {
		return nil, err
	}

	// SQLite admits one writer, so all writes queue for one connection.
	writer := sqlitePool(path, 1, "immediate",
		"journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(ON)",
		"cache_size(-16000)", "wal_autocheckpoint(4000)", "journal_size_limit(67108864)")
	reader := func(size int) *sql.DB { return sqlitePool(path, size, "deferred", "query_only(ON)") }
	size := min(max(4, runtime.GOMAXPROCS(0)), 16)
	s, err := open(ctx, sqliteDialect(), pools{
		lookups: reader(size), feed: reader(1), reads: reader(size), writes: writer, clicks: writer,
	})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return s, nil
}

func sqlitePool(path string, size int, lock string, pragmas ...string) *sql.DB {
	name := url.URL{
		Scheme: "file",
		Path:   "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{
			"_txlock": {lock},
			"_pragma": append([]string{"busy_timeout(10000)"}, pragmas...),
		}.Encode(),
	}
	db := sql.OpenDB(sqliteConnector(name.String()))
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}
