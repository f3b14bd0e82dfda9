package sqldb

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
)

// BackUpSQLite writes a snapshot of the database at path into the new file destination. It only reads the database, so
// it does not block a running server, and it applies no migrations.
func BackUpSQLite(ctx context.Context, path, destination string) error {
	// SQLite would take a relative name that begins with "file:" for a URI.
	destination, err := filepath.Abs(destination)
	if err != nil {
		return err
	}
	return withSQLiteFile(path, func(q querier) error {
		_, err := q.ExecContext(ctx, `VACUUM INTO $1`, destination)
		return wrap("copy the database", err)
	})
}

// CheckSQLite returns an error unless the file at path is a complete and undamaged Atajo database. It applies no
// migrations.
func CheckSQLite(ctx context.Context, path string) error {
	return withSQLiteFile(path, func(q querier) error {
		result, err := scanValue[string](q.QueryRowContext(ctx, `PRAGMA quick_check(1)`))
		if err != nil {
			return err
		}
		if result != "ok" {
			return fmt.Errorf("it is damaged: %s", result)
		}
		settings, err := readSettings(ctx, q)
		if err != nil || settings[settingInstallation] == "" {
			return errors.New("it holds no installation")
		}
		return nil
	})
}

// withSQLiteFile calls use with one connection to an existing SQLite file, without any of OpenSQLite's setup.
func withSQLiteFile(path string, use func(querier) error) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// With mode=rw, SQLite does not create a missing file. Without secure_delete, a backup would hold stale copies of
	// rows, which would outlast the deletion of those rows after a restore.
	pool := newPool(sqliteConnector{dsn: sqliteDSN(path, "deferred", "secure_delete(ON)") + "&mode=rw"}, 1)
	defer pool.Close()
	return use(pool)
}
