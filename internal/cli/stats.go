package cli

import (
	"context"

	"atajo/internal/http/api"
	"atajo/internal/service/stats"
)

// maxHeadingURLWidth is the width at which a link's target is truncated in the heading of its statistics.
const maxHeadingURLWidth = 80

type statsCommand struct {
	Code     string   `arg:"" optional:"" help:"The link's code, or its short URL. Without one, all links."`
	Domain   []string `sep:"none" placeholder:"NAME" help:"The link's domain. Without a code, a filter by domain."`
	Owner    string   `env:"ATAJO_STATS_OWNER" help:"Without a code: only the links of this user or team."`
	From     string   `placeholder:"WHEN" help:"A date or an RFC 3339 time; 30 days before the end unless set."`
	To       string   `placeholder:"WHEN" help:"A date, which is included, or a time; now unless set."`
	Interval string   `enum:"hour,day,week,month" default:"day" help:"hour, day, week or month."`
	TimeZone string   `name:"tz" default:"UTC" help:"An IANA time zone, such as Europe/Madrid."`
	Compare  string   `placeholder:"previous" help:"Add the totals of the range just before this one."`
	CSV      bool     `name:"csv" help:"Print CSV."`
	filterFlags
	clickLogFlags
}

func (statsCommand) Help() string {
	return examples(
		"atajo stats sale",
		"atajo stats sale --from 2027-03-01 --interval week --tz Europe/Madrid",
		"atajo stats --tag spring --country DE --country AT --compare previous",
		"atajo stats --csv > all.csv",
	)
}

func (cmd *statsCommand) Run(ctx context.Context, c console) error {
	if cmd.Code != "" && len(cmd.Domain) > 1 {
		return newUsageError("--domain: a link has one domain; leave out its code to filter by several")
	}
	if cmd.Code != "" && cmd.Owner != "" {
		return newUsageError("--owner: chooses among many links; leave it out for one link")
	}
	if cmd.CSV && cmd.JSON {
		return newUsageError("--csv and --json: choose one")
	}
	return cmd.withServices(ctx, c, func(env commandEnv) error {
		heading, report, err := cmd.loadReport(ctx, env)
		if err != nil {
			return err
		}
		if cmd.CSV {
			return report.WriteCSV(c.stdout, env.Domains.ShortURL)
		}
		apiStats := api.ShowStatistics(report)
		if cmd.Code == "" {
			apiStats.Links = api.ShowTopLinks(report, env.Domains)
		}
		return env.printResult(apiStats, "%s\n%s", heading, formatStats(report, apiStats.Links, cmd.query().Filter))
	})
}

func (cmd *statsCommand) query() stats.Query {
	query := stats.Query{From: cmd.From, To: cmd.To, Interval: cmd.Interval, Zone: cmd.TimeZone, Compare: cmd.Compare}
	query.Filter = cmd.filter()
	if cmd.Code == "" {
		query.Filter = cmd.filter(cmd.Domain...)
	}
	return query
}

// loadReport returns the statistics of the named link or of all links, and a heading that says which.
func (cmd *statsCommand) loadReport(
	ctx context.Context, env commandEnv,
) (heading string, report *stats.Report, err error) {
	query := cmd.query()
	if cmd.Code == "" {
		report, err = env.Stats.Overview(ctx, env.principal, cmd.Owner, query)
		if cmd.Owner != "" {
			return "The links of " + cmd.Owner, report, err
		}
		return "All links", report, err
	}

	arg := linkArg{Code: cmd.Code}
	if len(cmd.Domain) > 0 {
		arg.Domain = cmd.Domain[0]
	}
	l, err := arg.getLink(ctx, env)
	if err != nil {
		return "", nil, err
	}
	heading = env.Domains.ShortURL(l)
	if !l.Opts().HasRulesOrSplit() { // Otherwise the report lists the targets.
		heading += " → " + truncate(l.URL, maxHeadingURLWidth)
	}
	report, err = env.Stats.OfLink(ctx, env.principal, l, query)
	return heading, report, err
}
