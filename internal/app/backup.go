package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"atajo/internal/storage/sqldb"
)

// Backup writes a snapshot of a SQLite installation to a file that only its owner
// can read. The file appears whole or not at all, and replaces none unless told to.
func Backup(ctx context.Context, s Storage, path string, replace bool) error {
	if s.Database != "" {
		return errors.New("this command copies SQLite only; back up PostgreSQL with: pg_dump --format=custom --file=FILE URL")
	}
	if _, err := s.folderIdentity(); err != nil {
		return err
	}
	source := s.folder().path(databaseFile)
	if !s.folder().has(databaseFile) {
		return fmt.Errorf("%w at %s; check --data", sqldb.ErrNoDatabase, source)
	}
	if err := mayWriteBackup(source, path, replace); err != nil {
		return err
	}
	return writeAtomically(path, func(temporary string) error {
		if err := sqldb.BackUpSQLite(ctx, source, temporary); err != nil {
			return err
		}
		// Asked again, because the copy may have taken long.
		return mayWriteBackup(source, path, replace)
	})
}

// isDatabaseFile reports whether file is the SQLite database at path, or one of its side files.
func isDatabaseFile(file fs.FileInfo, path string) bool {
	for _, suffix := range sqliteSuffixes() {
		if live, err := os.Stat(path + suffix); err == nil && os.SameFile(live, file) {
			return true
		}
	}
	return false
}

// sqliteSuffixes returns what follows a database's name in the names of its files.
func sqliteSuffixes() []string { return []string{"", "-wal", "-shm", "-journal"} }

func mayWriteBackup(source, path string, replace bool) error {
	existing, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	switch {
	case isDatabaseFile(existing, source):
		return fmt.Errorf("%s is the database itself; choose another file", path)
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is a folder or a device; name a file", path)
	case !replace:
		return fmt.Errorf("%s exists; choose another name, or replace it with --force", path)
	}
	return nil
}
