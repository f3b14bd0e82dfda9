package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"atajo/internal/store"
)

// Backup writes a snapshot of a SQLite installation to a file that only its owner
// can read. The file appears whole or not at all, and replaces none unless told to.
func Backup(ctx context.Context, s Storage, path string, replace bool) error {
	if s.Database != "" {
		return errors.New("this command copies SQLite only; back up PostgreSQL with: pg_dump --format=custom --file=FILE URL")
	}
	source := filepath.Join(s.Data, databaseFile)
	if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w at %s; check --data", store.ErrNoDatabase, source)
	}
	if err := mayWriteBackup(source, path, replace); err != nil {
		return err
	}

	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-")
	if err != nil {
		return fmt.Errorf("cannot write to the folder of %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	if err := store.BackUpSQLite(ctx, source, partial.Name()); err != nil {
		return err
	}
	// Asked again, because the copy may have taken long.
	if err := errors.Join(partial.Sync(), partial.Close(), mayWriteBackup(source, path, replace)); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

func mayWriteBackup(source, path string, replace bool) error {
	existing, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if live, err := os.Stat(source + suffix); err == nil && os.SameFile(live, existing) {
			return fmt.Errorf("%s is the database itself; choose another file", path)
		}
	}
	switch {
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is a folder or a device; name a file", path)
	case !replace:
		return fmt.Errorf("%s exists; choose another name, or replace it with --force", path)
	}
	return nil
}
