package store

import (
	"context"
	"path/filepath"
)

// BackUpSQLite writes one snapshot of the database at path into an empty file.
// It only reads, so a running server is not held up, and it migrates nothing.
func BackUpSQLite(ctx context.Context, path, into string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// Absolute, or SQLite would take a name that begins with "file:" for a URI.
	if into, err = filepath.Abs(into); err != nil {
		return err
	}
	db := newPool(sqliteConnector{name: sqliteName(path, "deferred") + "&mode=rw"}, 1)
	defer db.Close()
	_, err = db.ExecContext(ctx, `VACUUM INTO $1`, into)
	return step("copy the database", err)
}
