package app

import (
	"context"
	"fmt"
	"log/slog"
	"math"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/link"
	"atajo/internal/core/webhook"
	"atajo/internal/service"
	"atajo/internal/storage/sqldb"
)

// CommandServices gives a short-lived command the services of an installation. They work directly on the database, so
// no server needs to be running. They use the settings that the server last saved, and have no rate limits.
type CommandServices struct {
	*service.Services
	DB *sqldb.DB
}

// Open opens an existing installation, which the caller must close. It never creates one.
func Open(ctx context.Context, storage Storage) (*CommandServices, error) {
	db, err := storage.openDB(ctx, sqldb.MustExist)
	if err != nil {
		return nil, err
	}
	installation, err := newCommandServices(ctx, storage, db, link.BaseURL{}, nil)
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return installation, nil
}

// Close closes the database.
func (s *CommandServices) Close() error { return s.DB.Close() }

// PurgeClicks removes erased clicks from the built-in log, as a server does by itself. It does nothing while a server
// is at that work.
func (s *CommandServices) PurgeClicks(ctx context.Context) error {
	settings, err := s.DB.Settings.Server(ctx)
	if err != nil {
		return err
	}
	return eventlog.NewWorker(s.DB, eventlog.Config{
		Retention:    settings.ClickRetention,
		MaxBytes:     math.MaxInt64, // The bound is the server's to enforce.
		IsShortLived: true,
		Log:          slog.New(slog.DiscardHandler),
	}).Settle(ctx)
}

// newCommandServices builds the services on db. If baseURL or schemes is zero, it uses what the server saved.
func newCommandServices(
	ctx context.Context, storage Storage, db *sqldb.DB, baseURL link.BaseURL, schemes link.Schemes,
) (*CommandServices, error) {
	settings, err := db.Settings.Server(ctx)
	if err != nil {
		return nil, err
	}
	if baseURL == (link.BaseURL{}) {
		baseURL, err = parseSavedBaseURL(settings)
		if err != nil {
			return nil, err
		}
	}
	if len(schemes) == 0 {
		if err := schemes.UnmarshalText([]byte(settings.AllowSchemes)); err != nil {
			return nil, fmt.Errorf("read the saved --allow-schemes: %w", err)
		}
	}
	var webhookAllow webhook.AllowList
	if err := webhookAllow.UnmarshalText([]byte(settings.WebhookAllow)); err != nil {
		return nil, fmt.Errorf("read the saved --webhook-allow: %w", err)
	}
	services, err := service.New(ctx, service.Config{
		DB:          db,
		BaseURL:     baseURL,
		CodeLength:  settings.CodeLength,
		NoCountries: settings.NoCountries,
		SignIn:      settings.SignIn,
		ClickLog:    eventlog.NewLog(db, eventlog.NewBackend(db, storage.clickHouse(db)), settings.ClickRetention),

		WebhookAllow: webhookAllow,
		AllowSchemes: schemes,
		ShowLink:     showLink,
	})
	if err != nil {
		return nil, err
	}
	return &CommandServices{Services: services, DB: db}, nil
}
