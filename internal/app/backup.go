package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"atajo/internal/storage/sqldb"
)

// Backup writes a snapshot of a SQLite installation to path. A server may be running. The file appears complete or not
// at all, and only its owner can read it. An existing file is an error unless overwrite is true.
func Backup(ctx context.Context, storage Storage, path string, overwrite bool) error {
	if storage.PostgresURL != "" {
		return errors.New("this command copies SQLite only; " +
			"back up PostgreSQL with: pg_dump --format=custom --file=FILE URL")
	}
	if _, err := storage.checkEngine(); err != nil {
		return err
	}
	folder := storage.folder()
	database := folder.path(databaseFile)
	if !folder.has(databaseFile) {
		return fmt.Errorf("%w at %s; check --data", sqldb.ErrNoDatabase, database)
	}
	if err := checkBackupDestination(path, database, overwrite); err != nil {
		return err
	}
	return writeAtomically(path, func(tempPath string) error {
		if err := sqldb.BackUpSQLite(ctx, database, tempPath); err != nil {
			return err
		}
		// The copy may have taken a long time, during which a file may have appeared at path.
		return checkBackupDestination(path, database, overwrite)
	})
}

// checkBackupDestination returns an error if a backup of database must not be written to path.
func checkBackupDestination(path, database string, overwrite bool) error {
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case isPartOfDatabase(existing, database):
		return fmt.Errorf("%s is the database itself; choose another file", path)
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is a folder or a device; name a file", path)
	case !overwrite:
		return fmt.Errorf("%s exists; choose another name, or replace it with --force", path)
	}
	return nil
}

// isPartOfDatabase reports whether file is one of the files of the SQLite database at the given path, under any name.
func isPartOfDatabase(file fs.FileInfo, database string) bool {
	for _, path := range sqliteFiles(database) {
		info, err := os.Stat(path)
		if err == nil && os.SameFile(info, file) {
			return true
		}
	}
	return false
}

// sqliteFiles returns the path of a SQLite database, and those of the files that SQLite may keep next to it.
func sqliteFiles(database string) []string {
	return []string{database, database + "-wal", database + "-shm", database + "-journal"}
}
