// Package geoip finds the country and the city of an IP address in an .mmdb file from MaxMind or DB-IP.
//
// A [DB] answers from a snapshot of the file in memory. [DB.Run] watches the file and swaps in a new
// snapshot when it changes, so an operator can update the data without a restart.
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

// pollInterval is how often Run checks whether the file has changed.
const pollInterval = time.Second

// DB looks addresses up in the last valid version of an .mmdb file. Lookups are safe for concurrent use.
type DB struct {
	path     string
	log      *slog.Logger
	snapshot atomic.Pointer[snapshot]

	// After Open has returned, only Run uses the fields below.

	// lastRead describes the version of the file that was last read, whether or not it was valid. It is nil if the
	// file could not be read, so that every poll tries again.
	lastRead os.FileInfo
	// failing is true if a failure has been logged and no reload has succeeded since.
	failing bool
}

// Open reads the country or city database at path into memory.
func Open(path string, log *slog.Logger) (*DB, error) {
	db := &DB{path: path, log: log}
	if err := db.load(); err != nil {
		return nil, fmt.Errorf("open GeoIP database: %w", err)
	}
	return db, nil
}

// Country returns the ISO 3166 alpha-2 code of the country that addr is in, or "" if the database has none for it.
func (db *DB) Country(addr netip.Addr) string {
	return db.snapshot.Load().country(addr)
}

// Place returns the Country of addr, and the English name of its city. That is "" if the database has none for it.
// Unlike Country, it allocates for a record of the database that is not in its cache.
func (db *DB) Place(addr netip.Addr) (country, city string) {
	return db.snapshot.Load().place(addr)
}

// Run reloads the file whenever it changes, and returns nil when ctx ends. While the file is missing or invalid,
// the old data stays in use, and one warning is logged.
func (db *DB) Run(ctx context.Context) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			db.reloadIfChanged()
		}
	}
}

func (db *DB) reloadIfChanged() {
	if !db.fileChanged() {
		return
	}
	if err := db.load(); err != nil {
		if !db.failing {
			db.log.Warn("keeping the old GeoIP data", "error", err)
		}
		db.failing = true
		return
	}
	db.log.Info("reloaded the GeoIP database", "path", db.path)
	db.failing = false
}

// load reads the file and, if it is valid, makes it the current snapshot.
//
// It copies the file into memory instead of using mmap. If a mapped file is overwritten in place, the next lookup
// crashes the process.
func (db *DB) load() error {
	db.lastRead = nil
	info, err := os.Stat(db.path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", db.path)
	}
	data, err := os.ReadFile(db.path)
	if err != nil {
		return err
	}
	db.lastRead = info
	if db.fileChanged() {
		return fmt.Errorf("%s is still being written", db.path)
	}

	loaded, err := newSnapshot(data)
	if err != nil {
		return fmt.Errorf("%s: %w", db.path, err)
	}
	db.snapshot.Store(loaded)
	return nil
}

// fileChanged reports whether the path leads to anything other than the version that was last read.
func (db *DB) fileChanged() bool {
	info, err := os.Stat(db.path)
	if err != nil || db.lastRead == nil {
		return true
	}
	return !os.SameFile(info, db.lastRead) ||
		info.Size() != db.lastRead.Size() ||
		!info.ModTime().Equal(db.lastRead.ModTime())
}
