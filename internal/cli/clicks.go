package cli

import (
	"context"
	"fmt"

	"atajo/internal/core/link"
	"atajo/internal/service/clicks"
)

type clicksCommand struct {
	clickLogFlags
	List   clicksList   `cmd:"" help:"List single clicks, newest first."`
	Export clicksExport `cmd:"" help:"Write single clicks as JSON Lines, CSV or Parquet."`
	Tail   clicksTail   `cmd:"" help:"Print clicks as they are recorded, until interrupted."`
	Erase  clicksErase  `cmd:"" help:"Erase a link's single clicks, statistics and totals."`
}

func (clicksCommand) Help() string {
	return examples(
		"atajo clicks list sale --country DE",
		"atajo clicks export --from 2027-03-01 --bot false -o march.parquet",
		"atajo clicks tail --first --owner ana",
	)
}

// clickSelectionFlags choose the clicks of a list or an export.
type clickSelectionFlags struct {
	Code     string   `arg:"" optional:"" help:"The link's code, or its short URL. Without one, all links."`
	Domain   []string `sep:"none" placeholder:"NAME" help:"The link's domain. Without a code, a filter by domain."`
	Owner    string   `help:"Without a code: only the links of this user or team."`
	From     string   `placeholder:"WHEN" help:"A date or an RFC 3339 time; the oldest click unless set."`
	To       string   `placeholder:"WHEN" help:"A date, which is included, or a time; the newest click unless set."`
	TimeZone string   `name:"tz" default:"UTC" help:"An IANA time zone, such as Europe/Madrid."`
	filterFlags
}

// checkUsage rejects the flags that make no sense with a link's code.
func (f *clickSelectionFlags) checkUsage() error {
	switch {
	case f.Code != "" && len(f.Domain) > 1:
		return newUsageError("--domain: a link has one domain; leave out its code to filter by several")
	case f.Code != "" && f.Owner != "":
		return newUsageError("--owner: chooses among many links, so it cannot go with a link's code")
	default:
		return nil
	}
}

// resolve returns the query, and the link that the flags name. That is nil if they name none.
func (f *clickSelectionFlags) resolve(ctx context.Context, env commandEnv) (clicks.Query, *link.Link, error) {
	query := clicks.Query{From: f.From, To: f.To, Zone: f.TimeZone}
	if f.Code == "" {
		query.Filter = f.filter(f.Domain...)
		return query, nil, nil
	}
	query.Filter = f.filter()
	arg := linkArg{Code: f.Code}
	if len(f.Domain) > 0 {
		arg.Domain = f.Domain[0]
	}
	l, err := arg.getLink(ctx, env)
	return query, l, err
}

func printClickNotes(c console, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(c.stderr, "Note:", note)
	}
}
