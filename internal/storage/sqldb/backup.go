package sqldb

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
)

// BackUpSQLite writes one snapshot of the database at path into a new file.
// It only reads, so a running server is not held up, and it migrates nothing.
func BackUpSQLite(ctx context.Context, path, into string) error {
	// Absolute, or SQLite would take a name that begins with "file:" for a URI.
	into, err := filepath.Abs(into)
	if err != nil {
		return err
	}
	return withSQLiteFile(path, func(db querier) error {
		_, err := db.ExecContext(ctx, `VACUUM INTO $1`, into)
		return wrap("copy the database", err)
	})
}

// CheckSQLite returns an error unless the file at path is a whole and sound
// database of Atajo's. It migrates nothing.
func CheckSQLite(ctx context.Context, path string) error {
	return withSQLiteFile(path, func(db querier) error {
		verdict, err := scanValue[string](db.QueryRowContext(ctx, `PRAGMA quick_check(1)`))
		if err != nil {
			return err
		}
		if verdict != "ok" {
			return fmt.Errorf("it is damaged: %s", verdict)
		}
		settings, err := readSettings(ctx, db)
		if err != nil || settings[settingInstallation] == "" {
			return errors.New("it holds no installation")
		}
		return nil
	})
}

func withSQLiteFile(path string, do func(querier) error) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	db := newPool(sqliteConnector{name: sqliteName(path, "deferred") + "&mode=rw"}, 1)
	defer db.Close()
	return do(db)
}
