//go:build linux

package scenarios

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"atajo/bench/dataset"
	"atajo/internal/service/importer"
)

// atajoSQLiteOptions are the options with which Atajo opens SQLite for writing.
const atajoSQLiteOptions = "_txlock=immediate" +
	"&_pragma=busy_timeout(10000)" +
	"&_pragma=synchronous(FULL)" +
	"&_pragma=foreign_keys(ON)" +
	"&_pragma=cache_size(-16000)" +
	"&_pragma=wal_autocheckpoint(4000)" +
	"&_pragma=journal_size_limit(67108864)"

// firstBareID is the ID of the first link that insertBare stores. It is above every ID that the server issues.
const firstBareID = int64(1) << 50

// prepareBareInserts is the importPreparer for the baseline. It generates the rows in memory.
func (r *Runner) prepareBareInserts(ctx context.Context, dataDir string, rowCount int) (importFunc, error) {
	rows := dataset.ImportRows(r.NewRand(), rowCount)
	return func() (float64, error) { return 0, insertBare(ctx, dataDir, rows) }, nil
}

// insertBare is the baseline for imports. It stores what an import would store, with Atajo's SQLite options and batch
// size, but it parses and validates nothing.
func insertBare(ctx context.Context, dataDir string, rows []dataset.ImportRow) error {
	db, err := sql.Open("sqlite", filepath.Join(dataDir, "atajo.db")+"?"+atajoSQLiteOptions)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)

	var ownerID int64
	if err := db.QueryRowContext(ctx, `SELECT id FROM users WHERE name = 'admin'`).Scan(&ownerID); err != nil {
		return err
	}
	nextID := firstBareID
	for batch := range slices.Chunk(rows, importer.BatchSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := insertBatch(db, batch, ownerID, nextID); err != nil {
			return fmt.Errorf("bare inserts: %w", err)
		}
		nextID += int64(len(batch))
	}
	return nil
}

// insertBatch stores the rows in one transaction. It takes no context, because watching one would slow the baseline.
func insertBatch(db *sql.DB, rows []dataset.ImportRow, ownerID, firstID int64) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()

	insertLink, err := tx.Prepare(`
		INSERT INTO links (id, domain_id, key, code, kind, owner_id, created_at, reuse_hash,
			disabled, locked, title, tags, words, url, options)
		VALUES (?, 0, ?, ?, 3, ?, ?, ?, FALSE, FALSE, ?, '', ?, ?, '')`)
	if err != nil {
		return err
	}
	defer insertLink.Close()
	insertTotal, err := tx.Prepare(`INSERT INTO link_totals (link_id, clicks, imported) VALUES (?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insertTotal.Close()

	for i, row := range rows {
		id := firstID + int64(i)
		createdAt := row.Created.UnixMilli()
		searchWords := strings.ToLower(row.Title + "\n\n" + row.Code)
		reuseHash := int64(xxhash.Sum64String("1 0 " + row.URL))
		_, err := insertLink.Exec(
			id, row.Code, row.Code, ownerID, createdAt, reuseHash, row.Title, searchWords, row.URL)
		if err != nil {
			return err
		}
		if _, err := insertTotal.Exec(id, row.Clicks, row.Clicks); err != nil {
			return err
		}
	}
	return tx.Commit()
}
