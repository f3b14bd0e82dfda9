package app

import (
	"context"
	"errors"
	"fmt"
	"os"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// Importing says how to open an installation for an import.
type Importing struct {
	Storage
	// MayCreate says that the user named the place, so a database may be made there.
	MayCreate bool
	BaseURL   link.BaseURL // zero for the one that the server saved
	DryRun    bool
}

// With calls do with the installation. If there is none, it creates one, and
// for a dry run a temporary one.
func (i Importing) With(ctx context.Context, do func(*Direct) error) error {
	db, err := i.open(ctx, sqldb.MustExist)
	isNew := errors.Is(err, sqldb.ErrNoDatabase)
	if isNew && !i.MayCreate && !i.DryRun {
		return fmt.Errorf("%w in %s; name the installation with --data or --database, which also makes a new one",
			sqldb.ErrNoDatabase, i.Data)
	}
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
		if err := db.Users.AwaitFirstAdmin(ctx); err != nil {
			return err
		}
	}
	direct, err := newDirect(ctx, db, i.BaseURL)
	if err != nil {
		return err
	}
	return do(direct)
}

// create makes a database, and ties the data folder to it if there is one.
func (s Storage) create(ctx context.Context) (*sqldb.DB, error) {
	if s.Data == "" {
		return s.open(ctx, sqldb.MayCreate)
	}
	if err := s.folder().create(); err != nil {
		return nil, err
	}
	db, err := s.open(ctx, sqldb.MayCreate)
	if err != nil {
		return nil, err
	}
	if err := s.folder().saveIdentity(folderIdentity{Engine: s.engine(), Installation: db.Installation().ID}); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}
