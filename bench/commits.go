//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"modernc.org/sqlite" // the driver that Atajo uses
)

// A bareTable is the yardstick for creates: the least table that can hold
// links, on Atajo's disk and with its durability.
type bareTable struct {
	db     *sql.DB
	insert *sql.Stmt
	links  []link
}

func (l *lab) openBareTable(ctx context.Context, links []link) (*bareTable, error) {
	dir, err := l.mkdir("sqlite")
	if err != nil {
		return nil, err
	}
	dsn := url.URL{
		Scheme:   "file",
		Path:     filepath.Join(dir, "bare.db"),
		RawQuery: "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)",
	}
	_, _ = sqlite.Fdatasync(true) // as in Atajo
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)

	b := &bareTable{db: db, links: links}
	_, err = db.ExecContext(ctx, `CREATE TABLE links (id INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE, url TEXT NOT NULL)`)
	if err == nil {
		b.insert, err = db.PrepareContext(ctx, `INSERT INTO links (code, url) VALUES (?, ?)`)
	}
	if err != nil {
		b.close()
		return nil, fmt.Errorf("set up the bare table: %w", err)
	}
	return b, nil
}

func (b *bareTable) close() { b.db.Close() }

// fill commits one row after another on that core, for that long.
func (b *bareTable) fill(ctx context.Context, core int, length time.Duration) (sample, error) {
	var s sample
	err := onCores([]int{core}, func() error {
		for began := time.Now(); s.elapsed < length && ctx.Err() == nil; s.elapsed = time.Since(began) {
			// The code is random, like Atajo's, and long enough never to repeat.
			// Exec gets no context, as watching one would slow the yardstick.
			if _, err := b.insert.Exec(rand.Text()[:12], b.links[s.answers%int64(len(b.links))].URL); err != nil {
				return fmt.Errorf("bare commit: %w", err)
			}
			s.answers++
		}
		return ctx.Err()
	})
	return s, err
}
