//go:build linux

package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"atajo/internal/service/importer"

	"github.com/cespare/xxhash/v2"
)

// An importRow is a link as another shortener exports it.
type importRow struct {
	code, url, title string
	created          time.Time
	clicks           int
}

// importRows returns the same rows in every run, oldest first. Their codes are
// random and in mixed case, which is the most work for an index and for an import.
func (l *lab) importRows(n int) []importRow {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	rows, random := make([]importRow, n), l.random()
	for i := range rows {
		code := make([]byte, 10) // long enough never to repeat
		for j := range code {
			code[j] = alphabet[random.IntN(len(alphabet))]
		}
		rows[i] = importRow{
			code: string(code), title: fmt.Sprint("Article ", i), created: time.Unix(1_600_000_000+60*int64(i), 0).UTC(), clicks: 1 + random.IntN(1000),
			url: fmt.Sprintf("https://site%d.example/articles/%d?utm_source=newsletter", random.IntN(1000), i),
		}
	}
	return rows
}

func (l *lab) writeRows(path string, n int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "keyword,url,title,timestamp,clicks")
	for _, r := range l.importRows(n) {
		fmt.Fprintf(w, "%s,%s,%s,%s,%d\n", r.code, r.url, r.title, r.created.Format(time.DateTime), r.clicks)
	}
	return errors.Join(w.Flush(), file.Close())
}

// insertBare is the yardstick for imports: the rows that an import would store,
// from memory and unchecked, with Atajo's settings and size of batch.
func (l *lab) insertBare(ctx context.Context, data string, n int) (func(*importSide) error, error) {
	rows := l.importRows(n)
	return func(*importSide) error {
		db, err := sql.Open("sqlite", filepath.Join(data, "atajo.db")+"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(FULL)"+
			"&_pragma=foreign_keys(ON)&_pragma=cache_size(-16000)&_pragma=wal_autocheckpoint(4000)&_pragma=journal_size_limit(67108864)")
		if err != nil {
			return err
		}
		defer db.Close()
		db.SetMaxOpenConns(1)
		var owner int64
		if err := db.QueryRowContext(ctx, `SELECT id FROM users WHERE name = 'admin'`).Scan(&owner); err != nil {
			return err
		}
		id := int64(1) << 50 // above any that the server issues
		for batch := range slices.Chunk(rows, importer.BatchSize) {
			if err := errors.Join(ctx.Err(), insertBatch(db, batch, owner, id)); err != nil {
				return fmt.Errorf("bare inserts: %w", err)
			}
			id += int64(len(batch))
		}
		return nil
	}, nil
}

// insertBatch takes no context, as watching one would slow the yardstick.
func insertBatch(db *sql.DB, rows []importRow, owner, firstID int64) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	links, err := tx.Prepare(`
		INSERT INTO links (id, domain_id, key, code, kind, owner_id, created_at, reuse_hash, disabled, locked, title, tags, words, url, options)
		VALUES (?, 0, ?, ?, 3, ?, ?, ?, FALSE, FALSE, ?, '', ?, ?, '')`)
	if err != nil {
		return err
	}
	defer links.Close()
	totals, err := tx.Prepare(`INSERT INTO link_totals (link_id, clicks, imported) VALUES (?, ?, ?)`)
	if err != nil {
		return err
	}
	defer totals.Close()
	for i, r := range rows {
		id, words := firstID+int64(i), strings.ToLower(r.title+"\n\n"+r.code)
		reuseHash := int64(xxhash.Sum64String("1 0 " + r.url))
		_, err := links.Exec(id, r.code, r.code, owner, r.created.UnixMilli(), reuseHash, r.title, words, r.url)
		if err != nil {
			return err
		}
		if _, err := totals.Exec(id, r.clicks, r.clicks); err != nil {
			return err
		}
	}
	return tx.Commit()
}
