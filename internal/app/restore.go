package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"atajo/internal/storage/sqldb"
)

// Restore makes a backup the SQLite database of a data folder. It moves the
// database that was there into a new subfolder, and returns its new path, or ""
// if there was none. A backup that cannot be used changes nothing.
func Restore(ctx context.Context, s Storage, backup string) (previous string, err error) {
	if s.Database != "" {
		return "", errors.New("this command restores SQLite only; restore PostgreSQL with: pg_restore --no-owner --dbname=URL FILE")
	}
	folder := s.folder()
	if err := checkBackup(ctx, backup, folder.path(databaseFile)); err != nil {
		return "", err
	}
	identity, err := folder.identity()
	if err != nil {
		return "", err
	}
	if identity.Engine == enginePostgres {
		return "", fmt.Errorf("the folder %s belongs to an installation in PostgreSQL; restore into another --data", folder)
	}
	claim, err := folder.claim()
	if errors.Is(err, errFolderInUse) {
		return "", fmt.Errorf("a server is using the folder %s; stop it first", folder)
	} else if err != nil {
		return "", err
	}
	defer claim.Close()

	err = writeAtomically(folder.path(databaseFile), func(temporary string) error {
		installation, err := copyAndMigrate(ctx, backup, temporary)
		if err != nil {
			return err
		}
		if previous, err = folder.moveDatabaseAside(); err != nil {
			return err
		}
		// Without the old nonce, the restored database is a new instance.
		return folder.saveIdentity(folderIdentity{Engine: engineSQLite, Installation: installation, Instance: identity.Instance})
	})
	return previous, err
}

func checkBackup(ctx context.Context, backup, database string) error {
	file, err := os.Stat(backup)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", backup, withoutPath(err))
	case !file.Mode().IsRegular():
		return fmt.Errorf("%s is a folder or a device; name the backup's file", backup)
	case isDatabaseFile(file, database):
		return fmt.Errorf("%s is the database itself; name a backup", backup)
	}
	if err := sqldb.CheckSQLite(ctx, backup); err != nil {
		return fmt.Errorf(`%s is not a whole file from "atajo backup": %w`, backup, err)
	}
	return nil
}

// copyAndMigrate returns the ID of the backup's installation.
func copyAndMigrate(ctx context.Context, backup, into string) (string, error) {
	if err := sqldb.BackUpSQLite(ctx, backup, into); err != nil {
		return "", err
	}
	db, err := sqldb.OpenSQLite(ctx, into, sqldb.MustExist)
	if err != nil {
		return "", fmt.Errorf("%s: %w", backup, errors.Unwrap(err))
	}
	return db.Installation().ID, db.Close()
}

// moveDatabaseAside takes the write-ahead log along. Left behind, SQLite would
// apply it to the restored database.
func (f dataFolder) moveDatabaseAside() (path string, err error) {
	aside, err := os.MkdirTemp(string(f), "before-restore-"+time.Now().UTC().Format("20060102-150405-"))
	if err != nil {
		return "", err
	}
	if f.has(databaseFile) {
		path = filepath.Join(aside, databaseFile)
	}
	for _, suffix := range sqliteSuffixes() {
		name := databaseFile + suffix
		err := os.Rename(f.path(name), filepath.Join(aside, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	_ = os.Remove(aside) // succeeds only if it is empty
	return path, nil
}
