package app

import (
	"context"
	"errors"
	"fmt"

	"atajo/internal/storage/sqldb"
)

// Copy moves the SQLite installation in a data folder to a new PostgreSQL database. No server may be running on the
// folder. The SQLite file is kept, but the folder then belongs to the PostgreSQL database, so that nothing goes on
// using the file by mistake.
func Copy(ctx context.Context, dataDir string, to sqldb.Postgres, onProgress func(sqldb.CopyProgress)) error {
	storage := Storage{DataDir: dataDir}
	folder := storage.folder()
	identity, err := folder.readIdentity()
	if err != nil {
		return err
	}
	if identity.Engine == enginePostgres {
		return fmt.Errorf("the folder %s already belongs to an installation in PostgreSQL; "+
			"copy that with pg_dump", folder)
	}
	source, err := storage.openDB(ctx, sqldb.MustExist)
	if err != nil {
		return err
	}
	defer source.Close()

	lock, err := folder.lock()
	if errors.Is(err, errFolderInUse) {
		return fmt.Errorf("stop the server on %s first, or what it stores meanwhile would be left behind", folder)
	}
	if err != nil {
		return err
	}
	defer lock.Close()

	target, err := sqldb.OpenPostgres(ctx, to, sqldb.MayCreate)
	if err != nil {
		return err
	}
	defer target.Close()
	if err := sqldb.Copy(ctx, source, target, onProgress); err != nil {
		return err
	}

	err = folder.writeIdentity(folderIdentity{
		Engine:       enginePostgres,
		Installation: source.Installation().ID,
		Instance:     identity.Instance,
	})
	if err != nil {
		return fmt.Errorf("the copy is whole, but use it with another --data, "+
			"since this one cannot be written: %w", err)
	}
	if err := target.Webhooks.TakeOver(ctx, source); err != nil {
		return fmt.Errorf(`the copy is whole, but its webhooks wait for "atajo webhooks resume": %w`, err)
	}
	return nil
}
