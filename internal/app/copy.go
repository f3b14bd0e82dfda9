package app

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/storage/sqldb"
)

// Copy moves the SQLite installation in a data folder to a new PostgreSQL
// database. The SQLite file stays, but the folder then belongs to PostgreSQL, so
// that nothing goes on using the file by mistake.
func Copy(ctx context.Context, data string, to sqldb.Postgres, progress func(sqldb.CopyProgress)) error {
	folder := dataFolder(data)
	identity, err := folder.identity()
	if err != nil {
		return err
	}
	if identity.Engine == enginePostgres {
		return fmt.Errorf("the folder %s already belongs to an installation in PostgreSQL; copy that with pg_dump", folder)
	}
	source, err := Storage{Data: data}.open(ctx, sqldb.MustExist)
	if err != nil {
		return err
	}
	defer source.Close()
	claim, err := folder.claim()
	if errors.Is(err, errFolderInUse) {
		return fmt.Errorf("stop the server on %s first, or what it stores meanwhile would be left behind", data)
	} else if err != nil {
		return err
	}
	defer claim.Close()

	target, err := sqldb.OpenPostgres(ctx, to, sqldb.MayCreate)
	if err != nil {
		return err
	}
	defer target.Close()
	if err := sqldb.Copy(ctx, source, target, progress); err != nil {
		return err
	}
	moved := folderIdentity{Engine: enginePostgres, Installation: source.Installation().ID, Instance: identity.Instance}
	if err := folder.saveIdentity(moved); err != nil {
		return fmt.Errorf("the copy is whole, but use it with another --data, since this one cannot be written: %w", err)
	}
	return nil
}
