package cli

import (
	"context"

	"atajo/internal/app"
)

type restoreCommand struct {
	databaseFlags
	File string `arg:"" help:"A file from atajo backup."`
}

func (restoreCommand) Help() string {
	return "Stop the server first, and run this as the user that it runs as. " +
		"The database that was in --data moves into a subfolder, from which it can be restored in turn."
}

func (cmd *restoreCommand) Run(ctx context.Context, c console) error {
	previous, err := app.Restore(ctx, cmd.storage(), cmd.File)
	if err != nil {
		return err
	}
	p := cmd.printer(c)
	if previous == "" {
		return p.printResult(jsonObject{"file": cmd.File, "previous": nil}, "Restored %s.", cmd.File)
	}
	return p.printResult(jsonObject{"file": cmd.File, "previous": previous},
		"Restored %s. The database that was there is now %s.", cmd.File, previous)
}
