package cli

import (
	"context"

	"atajo/internal/http/api"
	"atajo/internal/service/stats"
)

// maxHeadingURLWidth is the width at which a link's target is truncated in the heading of its statistics.
const maxHeadingURLWidth = 80

type statsCommand struct {
	Code     string `arg:"" optional:"" help:"The link's code, or its short URL. Without one, all links."`
	Domain   string `help:"The link's domain, if it is not the default one."`
	From     string `placeholder:"WHEN" help:"A date or an RFC 3339 time; 30 days before the end unless set."`
	To       string `placeholder:"WHEN" help:"A date, which is included, or a time; now unless set."`
	Interval string `enum:"hour,day,week,month" default:"day" help:"hour, day, week or month."`
	TimeZone string `name:"tz" default:"UTC" help:"An IANA time zone, such as Europe/Madrid."`
	CSV      bool   `name:"csv" help:"Print CSV."`
	databaseFlags
}

func (statsCommand) Help() string {
	return examples(
		"atajo stats sale",
		"atajo stats sale --from 2027-03-01 --interval week --tz Europe/Madrid",
		"atajo stats --csv > all.csv",
	)
}

func (cmd *statsCommand) Run(ctx context.Context, c console) error {
	if cmd.Code == "" && cmd.Domain != "" {
		return newUsageError("--domain: needs a link's code; without one, the statistics cover every domain")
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
		return env.printResult(apiStats, "%s\n%s", heading, formatStats(report, apiStats.Links))
	})
}

// loadReport returns the statistics of the named link or of all links, and a heading that says which.
func (cmd *statsCommand) loadReport(
	ctx context.Context, env commandEnv,
) (heading string, report *stats.Report, err error) {
	query := stats.Query{From: cmd.From, To: cmd.To, Interval: cmd.Interval, Zone: cmd.TimeZone}
	if cmd.Code == "" {
		report, err = env.Stats.Overview(ctx, env.principal, "", query)
		return "All links", report, err
	}

	l, err := linkArg{Code: cmd.Code, Domain: cmd.Domain}.getLink(ctx, env)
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
