package app

import (
	"context"
	"errors"
	"fmt"
	"os"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// ImportTarget is the installation into which links are imported. Unlike other commands, an import may run before the
// server's first start, so the installation need not exist yet.
type ImportTarget struct {
	Storage
	// MayCreate allows a missing database to be created. Set it only if the user has named the storage explicitly.
	MayCreate bool
	// BaseURL is the default domain. If it is zero, the one that the server saved is used.
	BaseURL link.BaseURL
	// DryRun makes a temporary installation stand in for a missing one, whatever MayCreate says.
	DryRun bool
	// AllowSchemes, if not empty, replaces the list that the server saved, for this import only.
	AllowSchemes link.Schemes
}

// With opens or creates the installation, calls use with it, and closes it.
func (t ImportTarget) With(ctx context.Context, use func(*CommandServices) error) error {
	db, err := t.openDB(ctx, sqldb.MustExist)
	if errors.Is(err, sqldb.ErrNoDatabase) {
		return t.withNewDB(ctx, use)
	}
	if err != nil {
		return err
	}
	defer db.Close() // Everything is committed by then.

	// An earlier import may have been interrupted after it created the database, but before it created the admin.
	if !t.DryRun {
		if err := db.Users.AwaitFirstAdmin(ctx); err != nil {
			return err
		}
	}
	return t.withDB(ctx, db, use)
}

// withNewDB is With for an installation that does not exist.
func (t ImportTarget) withNewDB(ctx context.Context, use func(*CommandServices) error) error {
	storage := t.Storage
	if t.DryRun {
		tempDir, err := os.MkdirTemp("", "atajo-dry-run-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(tempDir)
		storage = Storage{DataDir: tempDir}
	} else if !t.MayCreate {
		return fmt.Errorf("%w in %s; name the installation with --data or --database, which also makes a new one",
			sqldb.ErrNoDatabase, t.DataDir)
	}

	db, err := storage.createDB(ctx)
	if err != nil {
		return err
	}
	defer db.Close() // Everything is committed by then.

	if err := db.Users.AwaitFirstAdmin(ctx); err != nil {
		return err
	}
	return t.withDB(ctx, db, use)
}

func (t ImportTarget) withDB(ctx context.Context, db *sqldb.DB, use func(*CommandServices) error) error {
	installation, err := newCommandServices(ctx, t.Storage, db, t.BaseURL, t.AllowSchemes)
	if err != nil {
		return err
	}
	return use(installation)
}
