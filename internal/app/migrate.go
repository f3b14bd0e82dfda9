package app

import (
	"context"
	"errors"

	"atajo/internal/storage/sqldb"
)

// Migrate brings the schema of a database up to date, and returns its versions before and after. If mayCreate is true,
// it also sets up a database that has no installation, whose version before is 0.
func Migrate(ctx context.Context, storage Storage, mayCreate bool) (from, to int64, err error) {
	before, err := storage.inspect(ctx)
	if err != nil {
		return 0, 0, err
	}
	db, err := storage.openDB(ctx, sqldb.MustExist)
	if errors.Is(err, sqldb.ErrNoDatabase) && mayCreate {
		db, err = storage.createDB(ctx)
	}
	if err != nil {
		return 0, 0, err
	}
	return before.Schema, before.LatestSchema, db.Close()
}

// inspect reads the state of the database, and changes nothing.
func (s Storage) inspect(ctx context.Context) (sqldb.Inspection, error) {
	if s.engine() == engineSQLite {
		return sqldb.InspectSQLite(ctx, s.folder().path(databaseFile))
	}
	return sqldb.InspectPostgres(ctx, s.PostgresURL)
}
