package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"atajo/internal/service/clicks"
)

type clicksTail struct {
	Owner     string `help:"Only the links of this user or team."`
	First     bool   `help:"Only each link's first click by a person."`
	Cursor    string `help:"Go on where an earlier run, or a reader of the API's feed, ended."`
	FromStart bool   `help:"Begin with the oldest click in the feed, and not with the next one."`
}

// tailedClick is a line of the JSON output.
type tailedClick struct {
	clicks.Click
	Cursor string `json:"cursor"`
}

func (cmd *clicksTail) Run(ctx context.Context, c console, parent *clicksCommand) error {
	if cmd.FromStart && cmd.Cursor != "" {
		return newUsageError("--from-start: says where to begin, so it cannot go with --cursor")
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		cursor, err := cmd.startCursor(ctx, env)
		if err != nil {
			return err
		}
		request := clicks.FeedRequest{OwnerName: cmd.Owner, FirstOnly: cmd.First, Cursor: cursor, Waits: true}
		reader, err := env.Clicks.OpenFeed(ctx, env.principal, request)
		if err != nil {
			return err
		}
		defer reader.Close()

		cursor, err = followFeed(ctx, env, reader, cursor)
		if ctx.Err() == nil {
			return err
		}
		if cursor != "" {
			fmt.Fprintln(c.stderr, "To go on from here, add --cursor", cursor)
		}
		return nil
	})
}

func (cmd *clicksTail) startCursor(ctx context.Context, env commandEnv) (string, error) {
	if cmd.FromStart || cmd.Cursor != "" {
		return cmd.Cursor, nil
	}
	return env.Clicks.FeedHead(ctx)
}

// followFeed prints clicks until something fails or ctx ends. It returns the cursor that follows the last printed page.
func followFeed(ctx context.Context, env commandEnv, reader *clicks.FeedReader, cursor string) (string, error) {
	const wait = 5 * time.Second
	for {
		page, err := reader.Next(ctx, wait)
		if err != nil {
			return cursor, err
		}
		if err := printFeedPage(env.stdout, page, env.asJSON); err != nil {
			return cursor, err
		}
		cursor = page.Next
	}
}

func printFeedPage(w io.Writer, page clicks.FeedPage, asJSON bool) (err error) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for i, c := range page.Clicks {
		if asJSON {
			err = encoder.Encode(tailedClick{Click: c, Cursor: page.CursorAfter(i)})
		} else {
			_, err = fmt.Fprintln(w, clickRow(c))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
