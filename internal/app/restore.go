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

// Restore makes a copy of a backup the SQLite database of a data folder, on which no server may be running. It moves
// the existing database into a new subfolder and returns its path there, or "" if there was no database. If the backup
// is unusable, nothing changes.
func Restore(ctx context.Context, storage Storage, backup string) (previous string, err error) {
	if storage.PostgresURL != "" {
		return "", errors.New("this command restores SQLite only; " +
			"restore PostgreSQL with: pg_restore --no-owner --dbname=URL FILE")
	}
	folder := storage.folder()
	if err := checkBackup(ctx, backup, folder.path(databaseFile)); err != nil {
		return "", err
	}
	identity, err := folder.readIdentity()
	if err != nil {
		return "", err
	}
	if identity.Engine == enginePostgres {
		return "", fmt.Errorf("the folder %s belongs to an installation in PostgreSQL; "+
			"restore into another --data", folder)
	}
	lock, err := folder.lock()
	if errors.Is(err, errFolderInUse) {
		return "", fmt.Errorf("a server is using the folder %s; stop it first", folder)
	}
	if err != nil {
		return "", err
	}
	defer lock.Close()

	err = writeAtomically(folder.path(databaseFile), func(tempPath string) error {
		installationID, err := copyAndMigrate(ctx, backup, tempPath)
		if err != nil {
			return err
		}
		previous, err = folder.archiveDatabase()
		if err != nil {
			return err
		}
		// The nonce is left out, so that the next start registers the restored database as a new instance.
		return folder.writeIdentity(folderIdentity{
			Engine:       engineSQLite,
			Installation: installationID,
			Instance:     identity.Instance,
		})
	})
	return previous, err
}

// checkBackup returns an error unless backup is an intact Atajo database, and not the one that it would replace.
func checkBackup(ctx context.Context, backup, database string) error {
	file, err := os.Stat(backup)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", backup, withoutPath(err))
	case !file.Mode().IsRegular():
		return fmt.Errorf("%s is a folder or a device; name the backup's file", backup)
	case isPartOfDatabase(file, database):
		return fmt.Errorf("%s is the database itself; name a backup", backup)
	}
	if err := sqldb.CheckSQLite(ctx, backup); err != nil {
		return fmt.Errorf(`%s is not a whole file from "atajo backup": %w`, backup, err)
	}
	return nil
}

// copyAndMigrate copies a backup to destination, migrates the copy to the current schema, and returns the ID of its
// installation.
func copyAndMigrate(ctx context.Context, backup, destination string) (string, error) {
	if err := sqldb.BackUpSQLite(ctx, backup, destination); err != nil {
		return "", err
	}
	db, err := sqldb.OpenSQLite(ctx, destination, sqldb.MustExist)
	if err != nil {
		// The error names the temporary copy, but the user knows only the backup.
		return "", fmt.Errorf("%s: %w", backup, errors.Unwrap(err))
	}
	return db.Installation().ID, db.Close()
}

// archiveDatabase moves the folder's SQLite database into a new subfolder. It returns the new path, or "" if there was
// no database. The write-ahead log is moved in either case, because SQLite would apply it to the restored database.
func (f dataFolder) archiveDatabase() (string, error) {
	archive, err := os.MkdirTemp(string(f), "before-restore-"+time.Now().UTC().Format("20060102-150405-"))
	if err != nil {
		return "", err
	}
	newPath := ""
	if f.has(databaseFile) {
		newPath = filepath.Join(archive, databaseFile)
	}
	for _, name := range sqliteFiles(databaseFile) {
		err := os.Rename(f.path(name), filepath.Join(archive, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	_ = os.Remove(archive) // This succeeds only if there was nothing to move.
	return newPath, nil
}
