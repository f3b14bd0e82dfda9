package app

import (
	"context"
	"fmt"

	"atajo/internal/store"
)

// Copy moves the SQLite installation in a data folder to a new PostgreSQL
// database. It leaves the source as it is.
func Copy(ctx context.Context, data string, to store.Postgres, progress func(store.CopyProgress)) error {
	folder := Storage{Data: data}
	source, err := folder.open(ctx, store.MustExist)
	if err != nil {
		return err
	}
	defer source.Close()
	claim, err := folder.claim()
	if err != nil {
		return fmt.Errorf("stop the server on %s first, or what it stores meanwhile would be left behind", data)
	}
	defer claim.Close()

	target, err := store.OpenPostgres(ctx, to, store.MayCreate)
	if err != nil {
		return err
	}
	defer target.Close()
	return store.Copy(ctx, source, target, progress)
}
