package cli

import (
	"context"

	"atajo/internal/service/transfer"
)

type exportCommand struct {
	databaseFlags
	Format transfer.Format `default:"jsonl" enum:"jsonl,csv" help:"jsonl, which holds everything, or csv."`
}

func (exportCommand) Help() string {
	return `Writes all links to standard output. JSON Lines holds password hashes, so keep the file private.

Example:

  atajo export > links.jsonl`
}

func (cmd *exportCommand) Run(ctx context.Context, c console) error {
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		return env.Transfer.Export(ctx, env.principal, c.stdout, cmd.Format)
	})
}
