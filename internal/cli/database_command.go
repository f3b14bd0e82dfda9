package cli

import (
	"context"
	"errors"

	"atajo/internal/app"
	"atajo/internal/core/auth"
)

// databaseFlags are the flags of every command that works directly on the database, without a server.
type databaseFlags struct {
	storageFlags
	jsonFlag
}

// commandEnv is what such a command works with: the services of the open installation, and a printer for its result.
type commandEnv struct {
	*app.CommandServices
	printer

	// principal has every permission, because whoever can open the database already has full control of it.
	principal auth.Principal
}

// withServices opens the existing installation that the flags name, calls run, and closes the installation.
func (f *databaseFlags) withServices(ctx context.Context, c console, run func(commandEnv) error) error {
	return f.withStorage(ctx, c, f.storage(), run)
}

// clickLogFlags are the flags of such a command if it reads single clicks.
type clickLogFlags struct {
	databaseFlags
	ClickHouse clickHouseFlag `embed:""`
}

// withServices is like that of databaseFlags.
func (f *clickLogFlags) withServices(ctx context.Context, c console, run func(commandEnv) error) error {
	storage := f.storage()
	storage.ClickHouse = f.ClickHouse.URL
	return f.withStorage(ctx, c, storage, run)
}

func (f *databaseFlags) withStorage(
	ctx context.Context, c console, storage app.Storage, run func(commandEnv) error,
) error {
	services, err := app.Open(ctx, storage)
	if err != nil {
		return err
	}
	err = run(commandEnv{
		CommandServices: services,
		printer:         f.printer(c),
		principal:       auth.Operator(auth.Account{}),
	})
	return errors.Join(err, services.Close())
}
