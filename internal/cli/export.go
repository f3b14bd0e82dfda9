package cli

import (
	"context"

	"atajo/internal/service/transfer"
)

type exportCommand struct {
	directFlags
	Format transfer.Format `default:"jsonl" enum:"jsonl,csv" help:"jsonl, which holds everything, or csv."`
}

func (exportCommand) Help() string {
	return "Writes all links to standard output. JSON Lines holds password hashes, so keep the file private.\n\nExample:\n\n  atajo export > links.jsonl"
}

func (cmd *exportCommand) Run(ctx context.Context, c console) error {
	return cmd.with(ctx, c, func(s session) error { return s.Transfer.Export(ctx, s.caller, s.out, cmd.Format) })
}
