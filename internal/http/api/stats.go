package api

import (
	"bytes"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/service/stats"
)

func (a *API) registerStatsRoutes() {
	content := map[string]*huma.MediaType{
		"application/json": {Schema: schemaFor[Statistics](a.huma.OpenAPI().Components.Schemas)},
		"text/csv":         {Schema: &huma.Schema{Type: huma.TypeString}},
	}
	register(a, route{
		id:      "getLinkStats",
		pattern: "GET /api/links/{code}/stats",
		summary: "Read a link's statistics",
		content: content,
	}, a.getLinkStats)
	register(a, route{
		id:      "getStats",
		pattern: "GET /api/stats",
		summary: "Read the statistics of all links that the caller may see",
		content: content,
	}, a.getStats)
}

// StatsParams are the query parameters that choose the time range, the interval and the format of statistics.
type StatsParams struct {
	From     string `query:"from" doc:"An RFC 3339 time, or a date. 30 days before to, unless given."`
	To       string `query:"to" doc:"An RFC 3339 time, or a date, which is included whole. Now, unless given."`
	Interval string `query:"interval" enum:"hour,day,week,month" default:"day"`
	Zone     string `query:"tz" default:"UTC" doc:"An IANA time zone, such as Europe/Madrid."`
	Compare  string `query:"compare" enum:"previous" doc:"Adds the totals of the range just before this one."`
	Format   string `query:"format" enum:"json,csv" default:"json"`
}

func (p StatsParams) query(filter stats.Filter) stats.Query {
	return stats.Query{From: p.From, To: p.To, Interval: p.Interval, Zone: p.Zone, Filter: filter, Compare: p.Compare}
}

type linkStatsInput struct {
	LinkParams
	StatsParams
	FilterParams
}

func (a *API) getLinkStats(ctx context.Context, p auth.Principal, in *linkStatsInput) (*download, error) {
	l, err := a.Links.Get(ctx, p, in.ref())
	if err != nil {
		return nil, err
	}
	report, err := a.Stats.OfLink(ctx, p, l, in.query(in.Filter()))
	if err != nil {
		return nil, err
	}
	if in.Format == "csv" {
		return a.statisticsCSV(report)
	}
	return &download{ContentType: "application/json", Body: ShowStatistics(report)}, nil
}

type statsInput struct {
	Owner string `query:"owner" doc:"An admin sees everybody's clicks, unless this is given."`
	StatsParams
	ManyLinksFilterParams
}

func (a *API) getStats(ctx context.Context, p auth.Principal, in *statsInput) (*download, error) {
	report, err := a.Stats.Overview(ctx, p, in.Owner, in.query(in.Filter()))
	if err != nil {
		return nil, err
	}
	if in.Format == "csv" {
		return a.statisticsCSV(report)
	}
	shown := ShowStatistics(report)
	shown.Links = ShowTopLinks(report, a.Domains)
	return &download{ContentType: "application/json", Body: shown}, nil
}

func (a *API) statisticsCSV(report *stats.Report) (*download, error) {
	var csv bytes.Buffer
	if err := report.WriteCSV(&csv, a.Domains.ShortURL); err != nil {
		return nil, err
	}
	return &download{
		ContentType: "text/csv; charset=utf-8",
		Disposition: `attachment; filename="statistics.csv"`,
		Body:        csv.Bytes(),
	}, nil
}
