package sqldb

import (
	"context"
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

// reuseHashMigration is the schema version of the migration that is written in Go, and so has no file.
const reuseHashMigration = 7

// migrate applies the migrations that the database lacks. It rejects a schema that is newer than this program's.
func (db *DB) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, db.dialect.migrationsDir)
	if err != nil {
		return err
	}
	backfill := goose.NewGoMigration(reuseHashMigration, &goose.GoFunc{RunTx: backfillReuseHashes}, nil)
	provider, err := goose.NewProvider(db.dialect.goose, db.writes, files,
		goose.WithTableName("schema_versions"),
		goose.WithDisableGlobalRegistry(true),
		goose.WithGoMigrations(backfill),
	)
	if err != nil {
		return err
	}

	current, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return wrap("read schema version", err)
	}
	if current > latest {
		return fmt.Errorf(
			"the database is from a newer version of Atajo (schema %d, and this version knows %d); upgrade Atajo",
			current, latest)
	}
	if current == latest {
		return nil
	}
	_, err = provider.Up(ctx)
	return wrap("migrate", err)
}
