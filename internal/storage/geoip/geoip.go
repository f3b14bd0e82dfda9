// Package geoip finds an address's country in a MaxMind or DB-IP file, and
// follows that file as it is replaced.
package geoip

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"sync/atomic"
	"time"
)

const checkEvery = time.Second

// DB answers from the last good version of an .mmdb file. It is safe for
// concurrent use.
type DB struct {
	path  string
	log   *slog.Logger
	table atomic.Pointer[table]

	// Only Run uses these once Open has returned.
	tried   os.FileInfo // the version last read, good or bad
	failing bool        // a failure was logged, and nothing has loaded since
}

// Open reads the country or city database at path into memory.
func Open(path string, log *slog.Logger) (*DB, error) {
	db := &DB{path: path, log: log}
	if err := db.load(); err != nil {
		return nil, fmt.Errorf("open GeoIP database: %w", err)
	}
	return db, nil
}

// Country returns the ISO 3166 alpha-2 code of the country that addr is in, or
// "" if the database does not say.
func (db *DB) Country(addr netip.Addr) string {
	return db.table.Load().country(addr)
}

// Run reloads the file whenever it has changed, and returns nil when ctx ends.
// While the file is missing or broken, the old data stays in use and one
// warning is logged.
func (db *DB) Run(ctx context.Context) error {
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			db.refresh()
		}
	}
}

func (db *DB) refresh() {
	if db.unchanged() {
		return
	}
	err := db.load()
	switch {
	case err == nil:
		db.log.Info("reloaded the GeoIP database", "path", db.path)
	case !db.failing:
		db.log.Warn("keeping the old GeoIP data", "error", err)
	}
	db.failing = err != nil
}

// load copies the file instead of mapping it: a mapped file that is overwritten
// in place kills the process at the next look-up.
func (db *DB) load() error {
	db.tried = nil // A file that cannot be read is tried again at each check.
	version, err := os.Stat(db.path)
	if err != nil {
		return err
	}
	if !version.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", db.path)
	}
	data, err := os.ReadFile(db.path)
	if err != nil {
		return err
	}
	db.tried = version
	if !db.unchanged() {
		return fmt.Errorf("%s is still being written", db.path)
	}
	table, err := newTable(data)
	if err != nil {
		return fmt.Errorf("%s: %w", db.path, err)
	}
	db.table.Store(table)
	return nil
}

// unchanged reports whether the path still leads to the version last read.
func (db *DB) unchanged() bool {
	now, err := os.Stat(db.path)
	return err == nil && os.SameFile(now, db.tried) &&
		now.Size() == db.tried.Size() && now.ModTime().Equal(db.tried.ModTime())
}
