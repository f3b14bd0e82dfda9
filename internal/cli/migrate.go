package cli

import (
	"context"

	"atajo/internal/app"
)

type migrateCommand struct {
	databaseFlags
	Partitions partitionCount `placeholder:"N" help:"Split the links of a new database into N hash partitions."`
}

func (migrateCommand) Help() string {
	return "A server does this by itself when it starts. Use this command to migrate ahead of a rollout. " +
		"With --data or --database, it also sets up a new database."
}

// Validate checks the combination of flags.
func (cmd *migrateCommand) Validate() error { return cmd.Partitions.checkDatabase(cmd.Database) }

func (cmd *migrateCommand) Run(ctx context.Context, c console) error {
	storage := cmd.storage()
	storage.Partitions = int(cmd.Partitions)
	isNamed := cmd.DataDir != "" || cmd.Database != ""
	from, to, err := app.Migrate(ctx, storage, isNamed)
	if err != nil {
		return err
	}

	p := cmd.printer(c)
	result := jsonObject{"from": from, "to": to}
	switch from {
	case to:
		return p.printResult(result, "The schema is up to date, at version %d.", to)
	case 0:
		return p.printResult(result, "Set up a new database, with the schema at version %d.", to)
	default:
		return p.printResult(result, "Migrated the schema from version %d to %d.", from, to)
	}
}
