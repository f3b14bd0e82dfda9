package cli

import (
	"context"
	"fmt"

	"atajo/internal/app"
)

type drainCommand struct {
	processFlags
}

func (drainCommand) Help() string {
	return "Run this with the settings of a node that you have stopped for good, before you delete its data folder. " +
		"It succeeds only if no click is left in the folder's spool."
}

func (cmd *drainCommand) Run(ctx context.Context, c console) error {
	config, err := cmd.processConfig(c)
	if err != nil {
		return err
	}
	if err := app.Drain(ctx, config); err != nil {
		return err
	}
	if cmd.Log.isJSON() {
		config.Log.Info("the spool is empty")
	} else {
		fmt.Fprintln(c.stdout, "The spool is empty.")
	}
	return nil
}
