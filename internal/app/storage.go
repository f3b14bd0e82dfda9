package app

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/storage/sqldb"
)

func (s Storage) folder() dataFolder { return dataFolder(s.DataDir) }

// engine returns engineSQLite or enginePostgres.
func (s Storage) engine() string {
	if s.PostgresURL == "" {
		return engineSQLite
	}
	return enginePostgres
}

// checkEngine returns an error if the data folder belongs to a different database engine than s selects. Otherwise it
// returns the folder's identity, which is zero if the folder has none or s has no folder.
func (s Storage) checkEngine() (folderIdentity, error) {
	if s.DataDir == "" {
		return folderIdentity{}, nil
	}
	folder := s.folder()
	identity, err := folder.readIdentity()
	if err != nil {
		return folderIdentity{}, err
	}

	folderEngine := identity.Engine
	if !identity.isSet() && folder.has(spoolFolder) && !folder.has(databaseFile) {
		// A server has run here without leaving a SQLite file, so it must have used PostgreSQL.
		folderEngine = enginePostgres
	}
	switch {
	case s.engine() == engineSQLite && folderEngine == enginePostgres:
		return folderIdentity{}, s.errFolderUsesPostgres()
	case s.engine() == enginePostgres && folderEngine == engineSQLite:
		return folderIdentity{}, s.errFolderUsesSQLite()
	}
	return identity, nil
}

// openDB opens the database, and returns an error if the data folder belongs to a different one. Even with
// sqldb.MayCreate, it creates a database only if the folder does not belong to any.
//
// The error wraps sqldb.ErrNoDatabase only if the database is missing and it would be safe to create it.
func (s Storage) openDB(ctx context.Context, mode sqldb.Mode) (*sqldb.DB, error) {
	identity, err := s.checkEngine()
	if err != nil {
		return nil, err
	}
	// A SQLite file in a folder that is used with PostgreSQL is harmless if "atajo copy" left it there. But if the
	// PostgreSQL database is empty, the file is the real installation.
	hasUnusedSQLiteFile := s.DataDir != "" && s.engine() == enginePostgres && s.folder().has(databaseFile)
	if identity.isSet() || hasUnusedSQLiteFile {
		mode = sqldb.MustExist
	}

	db, err := s.connect(ctx, mode)
	missing := errors.Is(err, sqldb.ErrNoDatabase)
	switch {
	case missing && identity.isSet():
		return nil, fmt.Errorf("%s, yet the folder %s belongs to an installation; "+
			"check --database, restore a backup, or start anew with an empty --data", err.Error(), s.DataDir)
	case missing && hasUnusedSQLiteFile:
		return nil, s.errFolderUsesSQLite()
	case missing:
		return nil, fmt.Errorf(`%w; check --data and --database, or run "atajo serve" to make one`, err)
	case err != nil:
		return nil, err
	}

	if identity.isSet() && identity.Installation != db.Installation().ID {
		_ = db.Close()
		return nil, s.errOtherInstallation()
	}
	return db, nil
}

// createDB creates the database. If s has a data folder, it creates that too, and records there that it belongs to the
// new database.
func (s Storage) createDB(ctx context.Context) (*sqldb.DB, error) {
	if s.DataDir == "" {
		return s.openDB(ctx, sqldb.MayCreate)
	}
	folder := s.folder()
	if err := folder.create(); err != nil {
		return nil, err
	}
	db, err := s.openDB(ctx, sqldb.MayCreate)
	if err != nil {
		return nil, err
	}
	if err := folder.writeIdentity(folderIdentity{Engine: s.engine(), Installation: db.Installation().ID}); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

// connect opens the database without any check of the data folder.
func (s Storage) connect(ctx context.Context, mode sqldb.Mode) (*sqldb.DB, error) {
	if s.engine() == engineSQLite {
		return sqldb.OpenSQLite(ctx, s.folder().path(databaseFile), mode)
	}
	return sqldb.OpenPostgres(ctx, s.postgres(s.PostgresURL), mode)
}

// clickHouse returns the click log in ClickHouse, or nil if s has none.
func (s Storage) clickHouse(db *sqldb.DB) *eventlog.ClickHouse {
	if !s.ClickHouse.IsSet() {
		return nil
	}
	return eventlog.NewClickHouse(db, s.ClickHouse)
}

// postgres returns how to connect to the primary or the replica at url.
func (s Storage) postgres(url string) sqldb.Postgres {
	return sqldb.Postgres{
		URL:               url,
		Partitions:        s.Partitions,
		Connections:       s.Connections,
		LookupConnections: s.LookupConnections,
	}
}

func (s Storage) errFolderUsesPostgres() error {
	return fmt.Errorf("the folder %s belongs to an installation in PostgreSQL; "+
		"set --database or ATAJO_DATABASE to its URL, or use another --data for SQLite", s.DataDir)
}

func (s Storage) errFolderUsesSQLite() error {
	return fmt.Errorf("the folder %s holds an installation in SQLite; "+
		`leave out --database, move it to PostgreSQL with "atajo copy", or use another --data`, s.DataDir)
}

func (s Storage) errOtherInstallation() error {
	advice := "check --database, or use another --data"
	if s.engine() == engineSQLite {
		advice = `move that file out of the folder, and put it in place with "atajo restore"`
	}
	return fmt.Errorf("the folder %s belongs to another installation than the database does; %s", s.DataDir, advice)
}
