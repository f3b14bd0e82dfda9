package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"atajo/internal/link"
	"atajo/internal/manage"
	"atajo/internal/stats"
	"atajo/internal/store"
)

// What the data folder holds.
const (
	databaseFile = "atajo.db"
	lockFile     = "lock"
	spoolFolder  = "spool"
)

// claim makes the data folder if need be, and keeps other servers out of it
// until the result is closed or the process ends.
func (s Storage) claim() (io.Closer, error) {
	if err := os.MkdirAll(s.Data, 0o700); err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	lock := flock.New(filepath.Join(s.Data, lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("another Atajo server is using the folder %s; stop it, or give this one its own --data", s.Data)
	}
	return lock, nil
}

func (s Storage) open(ctx context.Context, mode store.Mode) (db *store.Store, err error) {
	if s.Database == "" {
		db, err = store.OpenSQLite(ctx, filepath.Join(s.Data, databaseFile), mode)
	} else {
		db, err = store.OpenPostgres(ctx, store.Postgres{URL: s.Database, Partitions: s.Partitions, LookupConnections: s.LookupConnections}, mode)
	}
	if errors.Is(err, store.ErrNoDatabase) {
		return nil, fmt.Errorf(`%w; check --data and --database, or run "atajo serve" to make one`, err)
	}
	return db, err
}

// Direct is a command's access to an installation, with or without a running server.
type Direct struct {
	Store   *store.Store
	Manager *manage.Manager
	Stats   *stats.Reader
}

// Open opens an installation that exists, with the settings that its server
// saved and no rate limit. Close its Store when done.
func Open(ctx context.Context, storage Storage) (*Direct, error) {
	db, err := storage.open(ctx, store.MustExist)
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
func newDirect(ctx context.Context, db *store.Store, base link.BaseURL) (*Direct, error) {
	site, err := db.Site(ctx)
	if err != nil {
		return nil, err
	}
	if base == (link.BaseURL{}) {
		if err := base.UnmarshalText([]byte(site.BaseURL)); err != nil {
			return nil, fmt.Errorf("read the saved base URL: %w", err)
		}
	}
	manager, err := manage.New(ctx, manage.Config{Store: db, BaseURL: base, CodeLength: site.CodeLength})
	return &Direct{Store: db, Manager: manager, Stats: stats.NewReader(db)}, err
}
