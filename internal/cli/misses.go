package cli

import (
	"context"
	"fmt"
	"time"

	"atajo/internal/core/paging"
	"atajo/internal/http/api"
)

type missesCommand struct {
	databaseFlags
	Domain string `placeholder:"NAME" help:"Only the codes of this domain."`
	Limit  int    `default:"50" placeholder:"N" help:"How many codes to show, up to 1000 (default: 50)."`
}

func (missesCommand) Help() string {
	return examples("atajo misses", "atajo misses --domain go.example.com --limit 10")
}

func (cmd *missesCommand) Run(ctx context.Context, c console) error {
	if cmd.Limit < 1 || cmd.Limit > paging.MaxLimit {
		return newUsageError("--limit must be from 1 to 1000")
	}
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		page, err := env.Misses.List(ctx, env.principal, cmd.Domain, paging.Request{Limit: cmd.Limit})
		if err != nil {
			return err
		}
		return printList(env.printer, page.Items, api.ShowMiss, "VISITS\tLAST\tDOMAIN\tCODE", missRow)
	})
}

func missRow(m api.Miss) string {
	code := m.Code
	if m.Deleted {
		code += " (deleted)"
	}
	return fmt.Sprintf("%d\t%s\t%s\t%s", m.Visits, m.LastVisitedAt.Format(time.DateOnly), m.Domain, code)
}
