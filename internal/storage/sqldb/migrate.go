package sqldb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// migrations has a folder of SQL files for each dialect. A released migration is never edited: a change to the schema
// is a new file.
//
//go:embed migrations
var migrations embed.FS

// MigrationsHash returns a short hash of PostgreSQL's migrations, by which tests name their template databases.
func MigrationsHash() string {
	hash := sha256.New()
	// Embedded files can always be read.
	names, _ := fs.Glob(migrations, postgresDialect().migrationsDir+"/*")
	for _, name := range names {
		text, _ := migrations.ReadFile(name)
		hash.Write(append([]byte(name), text...))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// reuseHashMigration is the schema version of the migration that is written in Go, and so has no file.
const reuseHashMigration = 7

// versionTable lists the migrations that a database has had.
const versionTable = "schema_versions"

// goMigrations returns the migrations that are written in Go, by their schema version.
func goMigrations() map[int64]func(context.Context, *sql.Tx) error {
	return map[int64]func(context.Context, *sql.Tx) error{reuseHashMigration: backfillReuseHashes}
}

func (db *DB) newMigrationProvider() (*goose.Provider, error) {
	files, err := fs.Sub(migrations, db.dialect.migrationsDir)
	if err != nil {
		return nil, err
	}
	var inGo []*goose.Migration
	for version, up := range goMigrations() {
		inGo = append(inGo, goose.NewGoMigration(version, &goose.GoFunc{RunTx: up}, nil))
	}
	return goose.NewProvider(db.dialect.goose, db.writes, files,
		goose.WithTableName(versionTable),
		goose.WithDisableGlobalRegistry(true),
		goose.WithGoMigrations(inGo...),
	)
}

// migrateSQLite applies the migrations that the database lacks.
func (db *DB) migrateSQLite(ctx context.Context) error {
	provider, err := db.newMigrationProvider()
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return wrap("read schema version", err)
	}
	if current >= latest {
		return checkNotNewer(current, latest)
	}
	if _, err := provider.Up(ctx); err != nil {
		return wrap("migrate", err)
	}
	// If the disk has no room for the rebuild, the database works as well as before.
	_ = db.rebuildOldFile(ctx, current)
	return nil
}

// checkNotNewer rejects a schema that is newer than this program's.
func checkNotNewer(current, latest int64) error {
	if current > latest {
		return fmt.Errorf(
			"the database is from a newer version of Atajo (schema %d, and this version knows %d); upgrade Atajo",
			current, latest)
	}
	return nil
}
