package sqldb

import (
	"context"

	"atajo/internal/lib/background"
)

const (
	// maxRebuiltBytes is the size of the largest file that a migration rebuilds, which takes some seconds.
	maxRebuiltBytes = 1 << 30
	// firstZeroedSchema is the first schema version whose files have only been written through zeroingVFS.
	firstZeroedSchema = 15
	// minFreePages is how many unused pages are worth shrinking the file for.
	minFreePages = 64
	// vacuumStep shrinks the file by at most a megabyte.
	vacuumStep = `PRAGMA incremental_vacuum(256)`
)

// rebuildOldFile rebuilds a SQLite file that was just migrated from the given schema version, if it cannot give unused
// pages back to the file system, or may hold stale copies of rows. A large file stays as it is.
func (db *DB) rebuildOldFile(ctx context.Context, formerSchema int64) error {
	needed, err := scanValue[bool](db.writes.QueryRowContext(ctx, `
		SELECT (auto_vacuum = 0 OR $1) AND page_count * page_size <= $2
		FROM pragma_auto_vacuum, pragma_page_count, pragma_page_size`,
		formerSchema < firstZeroedSchema, maxRebuiltBytes))
	if err != nil || !needed {
		return err
	}
	// The pool has only one connection, so both statements run on it.
	if _, err := db.writes.ExecContext(ctx, `PRAGMA auto_vacuum = INCREMENTAL`); err != nil {
		return err
	}
	_, err = db.writes.ExecContext(ctx, `VACUUM`)
	db.eraser.request() // The write-ahead log is now as large as the file.
	return err
}

// Shrink gives some unused pages of a SQLite file back to the file system, and reports whether there may be more. It
// does nothing while the server is busy, which soon uses those pages again, nor on PostgreSQL, which vacuums by itself.
func (db *DB) Shrink(ctx context.Context) (more bool, err error) {
	if db.sqlitePath == "" || db.busy.Load() {
		return false, nil
	}
	canShrink, err := scanValue[bool](db.reads.QueryRowContext(ctx,
		`SELECT auto_vacuum <> 0 AND freelist_count >= $1 FROM pragma_auto_vacuum, pragma_freelist_count`,
		minFreePages))
	if err != nil || !canShrink {
		return false, wrap("count unused pages", err)
	}
	err = background.Run(background.KeepUp, func() error {
		// The statement frees one page for each row that is read.
		return each(ctx, db.writes, func(scanner) error { return nil }, vacuumStep)
	})
	db.eraser.request() // The file shrinks at the next checkpoint.
	return true, wrap("shrink the database", err)
}
