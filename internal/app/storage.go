package app

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/storage/sqldb"
)

func (s Storage) folder() dataFolder { return dataFolder(s.Data) }

func (s Storage) engine() string {
	if s.Database == "" {
		return engineSQLite
	}
	return enginePostgres
}

// folderIdentity returns what the data folder knows, unless the folder belongs
// to another engine than the one that s names.
func (s Storage) folderIdentity() (folderIdentity, error) {
	if s.Data == "" {
		return folderIdentity{}, nil
	}
	folder := s.folder()
	identity, err := folder.identity()
	if err != nil {
		return identity, err
	}
	// A folder that has no identity yet tells its engine by what it holds.
	servedPostgres := identity.Engine == "" && folder.has(spoolFolder) && !folder.has(databaseFile)
	switch {
	case s.engine() == engineSQLite && (identity.Engine == enginePostgres || servedPostgres):
		return identity, fmt.Errorf("the folder %s belongs to an installation in PostgreSQL; "+
			"set --database or ATAJO_DATABASE to its URL, or use another --data for SQLite", folder)
	case s.engine() == enginePostgres && identity.Engine == engineSQLite:
		return identity, s.errHoldsSQLite()
	}
	return identity, nil
}

func (s Storage) errHoldsSQLite() error {
	return fmt.Errorf("the folder %s holds an installation in SQLite; "+
		`leave out --database, move it to PostgreSQL with "atajo copy", or use another --data`, s.Data)
}

// open opens the database, unless the data folder belongs to another. It creates
// one only beside a folder that belongs to none.
func (s Storage) open(ctx context.Context, mode sqldb.Mode) (*sqldb.DB, error) {
	identity, err := s.folderIdentity()
	if err != nil {
		return nil, err
	}
	otherDatabaseInFolder := s.Data != "" && s.engine() == enginePostgres && s.folder().has(databaseFile)
	if identity.Engine != "" || otherDatabaseInFolder {
		mode = sqldb.MustExist
	}

	db, err := s.connect(ctx, mode)
	switch missing := errors.Is(err, sqldb.ErrNoDatabase); {
	case missing && identity.Engine != "":
		return nil, fmt.Errorf("%s, yet the folder %s belongs to an installation; "+
			"check --database, restore a backup, or start anew with an empty --data", err.Error(), s.Data)
	case missing && otherDatabaseInFolder:
		return nil, s.errHoldsSQLite()
	case missing:
		return nil, fmt.Errorf(`%w; check --data and --database, or run "atajo serve" to make one`, err)
	case err != nil:
		return nil, err
	}
	if identity.Engine != "" && identity.Installation != db.Installation().ID {
		_ = db.Close()
		return nil, s.errOtherInstallation()
	}
	return db, nil
}

func (s Storage) errOtherInstallation() error {
	mend := "check --database, or use another --data"
	if s.engine() == engineSQLite {
		mend = `move that file out of the folder, and put it in place with "atajo restore"`
	}
	return fmt.Errorf("the folder %s belongs to another installation than the database does; %s", s.Data, mend)
}

func (s Storage) connect(ctx context.Context, mode sqldb.Mode) (*sqldb.DB, error) {
	if s.engine() == engineSQLite {
		return sqldb.OpenSQLite(ctx, s.folder().path(databaseFile), mode)
	}
	postgres := sqldb.Postgres{URL: s.Database, Partitions: s.Partitions, LookupConnections: s.LookupConnections}
	return sqldb.OpenPostgres(ctx, postgres, mode)
}

// Direct is a command's access to an installation, with or without a running server.
type Direct struct {
	Store *sqldb.DB
	*service.Services
}

// Open opens an installation that exists, with the settings that its server
// saved and no rate limit. Close its Store when done.
func Open(ctx context.Context, storage Storage) (*Direct, error) {
	db, err := storage.open(ctx, sqldb.MustExist)
	if err != nil {
		return nil, err
	}
	direct, err := newDirect(ctx, db, link.BaseURL{})
	if err != nil {
		_ = db.Close()
	}
	return direct, err
}

// newDirect takes the saved base URL for a zero one.
func newDirect(ctx context.Context, db *sqldb.DB, base link.BaseURL) (*Direct, error) {
	site, err := db.Settings.Site(ctx)
	if err != nil {
		return nil, err
	}
	if base == (link.BaseURL{}) {
		if base, err = savedBaseURL(site); err != nil {
			return nil, err
		}
	}
	services, err := service.New(ctx, service.Config{
		DB: db, BaseURL: base, CodeLength: site.CodeLength, NoCountries: site.NoCountries,
	})
	return &Direct{Store: db, Services: services}, err
}

func savedBaseURL(site sqldb.Site) (base link.BaseURL, err error) {
	if err := base.UnmarshalText([]byte(site.BaseURL)); err != nil {
		return base, fmt.Errorf("read the saved base URL: %w", err)
	}
	return base, nil
}
