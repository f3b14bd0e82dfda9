package cli

import (
	"context"
	"strings"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/clicks"
)

type clicksList struct {
	clickSelectionFlags
	Limit  int    `default:"50" help:"How many to show, up to 1,000."`
	Cursor string `help:"Go on where an earlier list ended."`
}

func (cmd *clicksList) Run(ctx context.Context, c console, parent *clicksCommand) error {
	if err := cmd.checkUsage(); err != nil {
		return err
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		page, err := cmd.loadPage(ctx, env)
		if err != nil {
			return err
		}
		table := formatTable(page.Items, "TIME\tLINK\tREFERRER\tCOUNTRY\tCITY\tSYSTEM\tBROWSER OR BOT", clickRow)
		err = env.printResult(api.ShowClicks(page), "%s", table)
		if err != nil || env.asJSON { // The JSON form holds the notes and the cursor itself.
			return err
		}
		printClickNotes(c, page.Notes)
		printNextCursor(c, page.Next)
		return nil
	})
}

func (cmd *clicksList) loadPage(ctx context.Context, env commandEnv) (clicks.Page, error) {
	query, l, err := cmd.resolve(ctx, env)
	if err != nil {
		return clicks.Page{}, err
	}
	request := paging.Request{Limit: cmd.Limit, Cursor: cmd.Cursor}
	if l == nil {
		return env.Clicks.List(ctx, env.principal, cmd.Owner, query, request)
	}
	return env.Clicks.ListOfLink(ctx, env.principal, l, query, request)
}

func clickRow(c clicks.Click) string {
	cells := []string{c.At.Format(time.DateTime), c.Domain + "/" + link.EscapeCode(c.Code)}
	if c.Bot {
		cells = append(cells, "-", "-", "-", "-", *c.BotName+" (bot)")
	} else {
		cells = append(cells, *c.Referrer, *c.Country, *c.City, *c.System, *c.Browser)
	}
	return strings.Join(cells, "\t")
}
