package app

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/servers"
	"atajo/internal/testutil/servicetest"
)

// withPostgres returns a copy of config that uses the given database, or SQLite if url is empty.
func withPostgres(config ServerConfig, url string) ServerConfig {
	config.PostgresURL = url
	return config
}

// wantOpenError expects Open to fail with an error that contains each of the parts.
func wantOpenError(t *testing.T, storage Storage, parts ...string) {
	t.Helper()
	installation, err := Open(t.Context(), storage)
	if err == nil {
		_ = installation.Close()
	}
	wantError(t, err, parts...)
}

func TestFolderOfARunningServerIsLocked(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	server := startServer(t, config)
	backup := filepath.Join(t.TempDir(), "backup.db")
	servicetest.Check(t, Backup(t.Context(), config.Storage, backup, false))

	wantStartError(t, config, "another Atajo server", config.DataDir)
	_, err := Restore(t.Context(), config.Storage, backup)
	wantError(t, err, "stop it first")

	server.stop()
	startAndStop(t, config)
}

func TestFolderRejectsAMissingOrForeignSQLiteFile(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	other := newConfig(t)
	startAndStop(t, config)
	startAndStop(t, other)
	database := config.folder().path(databaseFile)

	servicetest.Check(t, os.Remove(database))
	wantStartError(t, config, "no Atajo database", "restore")
	// An import creates a database if it gets sqldb.ErrNoDatabase, which must not happen in this folder.
	if _, err := config.openDB(t.Context(), sqldb.MustExist); errors.Is(err, sqldb.ErrNoDatabase) {
		t.Errorf("the error %q wraps sqldb.ErrNoDatabase", err)
	}

	servicetest.Check(t, os.Rename(other.folder().path(databaseFile), database))
	wantStartError(t, config, "another installation", "atajo restore")
}

func TestDamagedIdentityFileIsWrittenAgainOnceDeleted(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	folder := config.folder()
	startAndStop(t, config)
	servicetest.Check(t, folder.writeFile(identityFile, []byte("{")))
	wantStartError(t, config, identityFile, "damaged")

	servicetest.Check(t, os.Remove(folder.path(identityFile)))
	startAndStop(t, config)
	if !folder.has(identityFile) {
		t.Error("the start did not write the identity file")
	}
}

func TestInstanceSurvivesARestartButNotARestoreOrAMove(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	instanceAfterStart := func() string {
		startAndStop(t, config)
		identity, err := config.folder().readIdentity()
		servicetest.Check(t, err)
		return identity.Instance
	}
	original := instanceAfterStart()
	if restarted := instanceAfterStart(); restarted != original {
		t.Errorf("a restart changed the instance from %s to %s", original, restarted)
	}

	backup := filepath.Join(t.TempDir(), "backup.db")
	servicetest.Check(t, Backup(t.Context(), config.Storage, backup, false))
	_, err := Restore(t.Context(), config.Storage, backup)
	servicetest.Check(t, err)
	restored := instanceAfterStart()
	if restored == original {
		t.Error("a restore kept the instance")
	}

	servicetest.Check(t, os.Rename(config.DataDir, config.DataDir+"-moved"))
	config.DataDir += "-moved"
	if instanceAfterStart() == restored {
		t.Error("moving the folder kept the instance")
	}
}

func TestFolderRejectsAPostgreSQLDatabaseThatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	emptyDatabase := servers.Postgres(t)
	otherDatabase := servers.Postgres(t)
	onPostgres := withPostgres(newConfig(t), servers.Postgres(t))
	onSQLite := newConfig(t)
	startAndStop(t, withPostgres(newConfig(t), otherDatabase))
	startAndStop(t, onPostgres)
	startAndStop(t, onSQLite)

	wantStartError(t, withPostgres(onPostgres, emptyDatabase), "no Atajo database", "belongs to an installation")
	wantStartError(t, withPostgres(onPostgres, otherDatabase), "another installation", "--database")
	wantStartError(t, withPostgres(onPostgres, ""), "PostgreSQL", "ATAJO_DATABASE")
	wantStartError(t, withPostgres(onSQLite, emptyDatabase), "SQLite", "atajo copy")
	wantOpenError(t, withPostgres(onSQLite, otherDatabase).Storage, "SQLite")

	// The checks must also hold for a folder of the first release, which has no identity file.
	for _, config := range []ServerConfig{onPostgres, onSQLite} {
		servicetest.Check(t, os.Remove(config.folder().path(identityFile)))
	}
	wantStartError(t, withPostgres(onPostgres, ""), "PostgreSQL", "ATAJO_DATABASE")
	wantStartError(t, withPostgres(onSQLite, emptyDatabase), "SQLite", "atajo copy")

	// None of the rejected starts has created an installation, or damaged one.
	wantOpenError(t, Storage{PostgresURL: emptyDatabase}, "no Atajo database")
	startAndStop(t, onPostgres)
	startAndStop(t, onSQLite)
}
