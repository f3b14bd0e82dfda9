package app

import (
	"context"

	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/storage/sqldb"
)

// Installation gives a short-lived command the services of an installation. They work directly on the database, so no
// server needs to be running. They use the settings that the server last saved, and have no rate limits.
type Installation struct {
	*service.Services
	DB *sqldb.DB
}

// Open opens an existing installation, which the caller must close. It never creates one.
func Open(ctx context.Context, storage Storage) (*Installation, error) {
	db, err := storage.openDB(ctx, sqldb.MustExist)
	if err != nil {
		return nil, err
	}
	installation, err := newInstallation(ctx, db, link.BaseURL{})
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return installation, nil
}

// Close closes the database.
func (i *Installation) Close() error { return i.DB.Close() }

// newInstallation builds the services on db. If baseURL is zero, it uses the one that the server saved.
func newInstallation(ctx context.Context, db *sqldb.DB, baseURL link.BaseURL) (*Installation, error) {
	site, err := db.Settings.Site(ctx)
	if err != nil {
		return nil, err
	}
	if baseURL == (link.BaseURL{}) {
		baseURL, err = parseSavedBaseURL(site)
		if err != nil {
			return nil, err
		}
	}
	services, err := service.New(ctx, service.Config{
		DB:          db,
		BaseURL:     baseURL,
		CodeLength:  site.CodeLength,
		NoCountries: site.NoCountries,
	})
	if err != nil {
		return nil, err
	}
	return &Installation{Services: services, DB: db}, nil
}
