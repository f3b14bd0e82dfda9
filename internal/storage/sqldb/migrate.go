package sqldb

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// A released migration is never edited: a change to the schema is a new file.
//
//go:embed migrations
var migrations embed.FS

func (s *DB) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, s.dialect.migrations)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(s.dialect.goose, s.writes, files,
		goose.WithTableName("schema_versions"), goose.WithDisableGlobalRegistry(true),
		goose.WithGoMigrations(goose.NewGoMigration(7, &goose.GoFunc{RunTx: hashLinksWithOptions}, nil)))
	if err != nil {
		return err
	}
	have, want, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return wrap("read schema version", err)
	case have > want:
		return fmt.Errorf("the database is from a newer version of Atajo (schema %d, and this version knows %d); upgrade Atajo", have, want)
	case have < want:
		_, err = provider.Up(ctx)
	}
	return wrap("migrate", err)
}
