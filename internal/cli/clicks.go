package cli

import (
	"context"

	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/clicks"
)

type clicksCommand struct {
	databaseFlags
	List clicksList `cmd:"" help:"List single clicks, newest first."`
}

func (clicksCommand) Help() string {
	return examples(
		"atajo clicks list sale",
	)
}

type clicksList struct {
	Limit  int    `default:"50" help:"How many to show, up to 1,000."`
	Cursor string `help:"Go on where an earlier list ended."`
}

func (cmd *clicksList) Run(ctx context.Context, c console, parent *clicksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		request := paging.Request{Limit: cmd.Limit, Cursor: cmd.Cursor}
		page, err := env.Clicks.List(ctx, env.principal, "", clicks.Query{}, request)
		if err != nil {
			return err
		}
		return env.printResult(api.ShowClicks(page), "%d clicks", len(page.Items))
	})
}
