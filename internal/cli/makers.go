package cli

import (
	"context"
	"fmt"
	"time"

	"atajo/internal/core/paging"
	"atajo/internal/http/api"
	"atajo/internal/service/makers"
	"atajo/internal/service/stats"
)

type makersCommand struct {
	databaseFlags
	List  makersList  `cmd:"" help:"List the makers, those with the most links first."`
	Show  makersShow  `cmd:"" help:"Show one maker."`
	Stop  makersStop  `cmd:"" help:"Refuse a maker's new links, and lock all that it has made."`
	Allow makersAllow `cmd:"" help:"Lift a maker's refusal."`
}

func (makersCommand) Help() string {
	return "A maker is a keyed hash of the address from which anonymous links were made.\n\n" +
		examples(
			"atajo makers list --since 24h",
			"atajo links list --maker 9f2c41d07be8a356",
			"atajo makers stop 9f2c41d07be8a356 --until 7d",
			"atajo makers allow 9f2c41d07be8a356 --unlock",
		)
}

const makerTableHeader = "MAKER\tLINKS\tFIRST LINK\tLAST LINK\tREFUSED UNTIL"

func makerRow(m api.Maker) string {
	format := func(t *time.Time) string {
		if t == nil {
			return "-"
		}
		return formatLocalTime(*t)
	}
	return fmt.Sprintf("%s\t%d\t%s\t%s\t%s",
		m.Maker, m.Links, format(m.FirstLinkAt), format(m.LastLinkAt), format(m.RefusedUntil))
}

//nolint:lll // A struct tag cannot be wrapped.
type makersList struct {
	Since   string `env:"ATAJO_MAKERS_SINCE" placeholder:"WHEN" help:"Only those with a link since: a span such as 24h, a date in UTC, or a time."`
	Refused string `env:"ATAJO_MAKERS_REFUSED" placeholder:"true|false" help:"Only those who are refused, or who are not."`
	Sort    string `env:"ATAJO_MAKERS_SORT" enum:"links,recent" default:"links" help:"links or recent."`
	Limit   int    `default:"50" help:"How many to show, up to 1,000."`
	Cursor  string `help:"Go on where an earlier list ended."`
}

func (cmd *makersList) since() (time.Time, error) {
	if span, ok := parseDuration(cmd.Since); ok {
		return time.Now().Add(-span), nil
	}
	since, _, err := stats.ParseBounds("since", cmd.Since, "", "", "")
	if err != nil {
		return time.Time{}, newUsageError(fmt.Sprintf(
			"--since: %q is not a time; write it as 24h, 7d, 2027-03-01 or 2027-03-01T12:00:00Z", cmd.Since))
	}
	return since, nil
}

func (cmd *makersList) Run(ctx context.Context, c console, parent *makersCommand) error {
	since, err := cmd.since()
	if err != nil {
		return err
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		page, err := env.Makers.List(ctx, env.principal, makers.ListRequest{
			Since:   since,
			Refused: cmd.Refused,
			Sort:    cmd.Sort,
			Page:    paging.Request{Limit: cmd.Limit, Cursor: cmd.Cursor},
		})
		if err != nil {
			return err
		}
		list := api.ListOf(page, api.ShowMaker)
		return env.printPage(c, list, formatTable(list.Items, makerTableHeader, makerRow), page.Next)
	})
}

type makerArg struct {
	Maker string `arg:"" help:"A hash from: atajo makers list"`
}

type makersShow struct{ makerArg }

func (cmd *makersShow) Run(ctx context.Context, c console, parent *makersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		maker, err := env.Makers.Get(ctx, env.principal, cmd.Maker)
		if err != nil {
			return err
		}
		shown := api.ShowMaker(maker)
		return env.printResult(shown, "%s", formatTable([]api.Maker{shown}, makerTableHeader, makerRow))
	})
}

//nolint:lll // A struct tag cannot be wrapped.
type makersStop struct {
	makerArg
	Until *linkTime `env:"ATAJO_MAKERS_UNTIL" placeholder:"WHEN" help:"The end of the refusal: a span such as 7d, a date or a time (default: 30d)."`
}

func (cmd *makersStop) Run(ctx context.Context, c console, parent *makersCommand) error {
	var until time.Time
	if cmd.Until != nil {
		until = time.Time(*cmd.Until)
		if until.IsZero() {
			return newUsageError("--until: a refusal must end, since addresses change hands; give a span such as 90d")
		}
	}
	return parent.withServices(ctx, c, func(env commandEnv) error {
		result, err := env.Makers.StopUntil(ctx, env.principal, cmd.Maker, until)
		if err != nil {
			return err
		}
		return printMakerResult(c, env, result, fmt.Sprintf("Locked %s. New links from %s are refused until %s.",
			describeChanged(result.BulkResult), result.Maker.Hash, formatLocalTime(result.Maker.RefusedUntil)))
	})
}

type makersAllow struct {
	makerArg
	Unlock bool `env:"ATAJO_MAKERS_UNLOCK" help:"Also unlock all of its links."`
}

func (cmd *makersAllow) Run(ctx context.Context, c console, parent *makersCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		result, err := env.Makers.Allow(ctx, env.principal, cmd.Maker, cmd.Unlock)
		if err != nil {
			return err
		}
		message := result.Maker.Hash + " may make links."
		switch {
		case cmd.Unlock:
			message += " Unlocked " + describeChanged(result.BulkResult) + "."
		case result.Maker.Links > 0:
			message += " Its locked links stay locked; to unlock them, run this again with --unlock."
		}
		return printMakerResult(c, env, result, message)
	})
}

// printMakerResult returns an error if any link could not be changed.
func printMakerResult(c console, env commandEnv, result makers.Result, message string) error {
	if err := env.printResult(api.ShowMakerResult(result), "%s", message); err != nil {
		return err
	}
	return reportBulkFailures(c, result.BulkResult)
}
