package app

import (
	"context"
	"errors"
	"fmt"
	"os"

	"atajo/internal/link"
	"atajo/internal/store"
)

// Importing says how to open an installation for an import.
type Importing struct {
	Storage
	BaseURL link.BaseURL // zero for the one that the server saved
	DryRun  bool
}

// With lends do the installation, which it creates if there is none. A dry run
// then gets a temporary one instead.
func (i Importing) With(ctx context.Context, do func(*Direct) error) error {
	db, err := i.open(ctx, store.MustExist)
	isNew := errors.Is(err, store.ErrNoDatabase)
	if isNew && i.DryRun {
		folder, err := os.MkdirTemp("", "atajo-dry-run-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		i.Storage = Storage{Data: folder}
	}
	if isNew {
		db, err = i.create(ctx)
	}
	if err != nil {
		return err
	}
	defer db.Close() // all is committed by then

	// Also in a database that an earlier run had only just created.
	if isNew || !i.DryRun {
		if err := db.AwaitFirstAdmin(ctx); err != nil {
			return err
		}
	}
	direct, err := newDirect(ctx, db, i.BaseURL)
	if err != nil {
		return err
	}
	return do(direct)
}

func (s Storage) create(ctx context.Context) (*store.Store, error) {
	if s.Database == "" {
		if err := os.MkdirAll(s.Data, 0o700); err != nil {
			return nil, fmt.Errorf("--data: %w", err)
		}
	}
	return s.open(ctx, store.MayCreate)
}
