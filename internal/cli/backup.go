package cli

import (
	"context"

	"atajo/internal/app"
)

type backupCommand struct {
	databaseFlags
	File  string `arg:"" help:"The file to write."`
	Force bool   `help:"Replace the file if it exists."`
}

func (backupCommand) Help() string {
	return "The server may keep running. To put the file back, use atajo restore."
}

func (cmd *backupCommand) Run(ctx context.Context, c console) error {
	if err := app.Backup(ctx, cmd.storage(), cmd.File, cmd.Force); err != nil {
		return err
	}
	return cmd.printer(c).printResult(jsonObject{"file": cmd.File}, "Backed up to %s.", cmd.File)
}
