package cli

import (
	"context"
	"fmt"

	"github.com/alecthomas/kong"

	"atajo/internal/service/transfer"
)

type exportCommand struct {
	databaseFlags
	Format transfer.Format `default:"jsonl" enum:"jsonl,csv" help:"jsonl, which holds everything, or csv."`
	// ATAJO_OWNER, which gives new links their owner, must not leave everybody else's out of an export.
	Owner string `env:"ATAJO_EXPORT_OWNER" placeholder:"NAME" help:"Only the links of this user or team."`
	selectionFlags
}

func (exportCommand) Help() string {
	return "Writes all links to standard output. JSON Lines also holds teams, domains and blocks, " +
		"and password hashes, so keep the file private.\n\n" +
		examples(
			"atajo export > links.jsonl",
			"atajo export --owner marketing --format csv > marketing.csv",
			"atajo export --tag spring --opened false --format csv > unopened.csv",
		)
}

func (cmd *exportCommand) Run(ctx context.Context, c console, parsed *kong.Context) error {
	if err := rejectBlankFilters(parsed); err != nil {
		return err
	}
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		export, err := env.Transfer.ExportSelection(ctx, env.principal, cmd.selection(env, cmd.Owner), cmd.Format)
		if err != nil {
			return err
		}
		defer export.Close()
		warnIfNotAudited(c, export.Download)
		return export.Stream(ctx, c.stdout)
	})
}

func warnIfNotAudited(c console, download *transfer.Download) {
	if download.AuditErr != nil {
		fmt.Fprintln(c.stderr, "Warning:", download.AuditErr)
	}
}
