package api

import (
	"bytes"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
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
		needs:   authz.ReadStats,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
		content: content,
	}, a.getLinkStats)
	register(a, route{
		id:      "getStats",
		pattern: "GET /api/stats",
		summary: "Read the statistics of all links that the caller may see",
		needs:   authz.ReadStats,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
		content: content,
	}, a.getStats)
	a.documentOnlyJSON("/api/links/{code}/stats")
	a.documentOnlyJSON("/api/stats")

	csv := map[string]*huma.MediaType{"text/csv": content["text/csv"]}
	register(a, route{
		id:      "exportLinkStats",
		pattern: "GET /api/links/{code}/stats/export",
		summary: "Export a link's statistics as CSV",
		needs:   authz.ReadStats,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
		content: csv,
	}, a.exportLinkStats)
	register(a, route{
		id:      "exportStats",
		pattern: "GET /api/stats/export",
		summary: "Export the statistics of all links that the caller may see as CSV",
		needs:   authz.ReadStats,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
		content: csv,
	}, a.exportStats)
}

// documentOnlyJSON takes csv out of the formats that the OpenAPI document offers for a route, which still accepts it.
// A generated client has one way to read an operation's answer, and would try to read the CSV as JSON.
func (a *API) documentOnlyJSON(path string) {
	for _, parameter := range a.huma.OpenAPI().Paths[path].Get.Parameters {
		if parameter.Name == "format" {
			parameter.Description = "For CSV, use " + path + "/export, which answers as format=csv does."
			parameter.Schema = &huma.Schema{Type: huma.TypeString, Enum: []any{"json"}, Default: "json"}
		}
	}
}

// StatsParams are the query parameters that choose the time range and the interval of statistics.
type StatsParams struct {
	From     string `query:"from" doc:"An RFC 3339 time, or a date. 30 days before to, unless given."`
	To       string `query:"to" doc:"An RFC 3339 time, or a date, which is included whole. Now, unless given."`
	Interval string `query:"interval" enum:"hour,day,week,month" default:"day"`
	Zone     string `query:"tz" default:"UTC" doc:"An IANA time zone, such as Europe/Madrid."`
	Compare  string `query:"compare" enum:"previous" doc:"Adds the totals of the range just before this one."`
}

func (p StatsParams) query(filter stats.Filter) stats.Query {
	return stats.Query{From: p.From, To: p.To, Interval: p.Interval, Zone: p.Zone, Filter: filter, Compare: p.Compare}
}

// LinkStatsParams are the parameters of one link's statistics.
type LinkStatsParams struct {
	LinkParams
	StatsParams
	FilterParams
}

type linkStatsInput struct {
	LinkStatsParams
	Format string `query:"format" enum:"json,csv" default:"json"`
}

func (a *API) linkReport(ctx context.Context, p auth.Principal, in *LinkStatsParams) (*stats.Report, error) {
	l, err := a.Links.Get(ctx, p, in.ref())
	if err != nil {
		return nil, err
	}
	return a.Stats.OfLink(ctx, p, l, in.query(in.Filter()))
}

func (a *API) exportLinkStats(ctx context.Context, p auth.Principal, in *LinkStatsParams) (*download, error) {
	report, err := a.linkReport(ctx, p, in)
	if err != nil {
		return nil, err
	}
	return a.statisticsCSV(report)
}

func (a *API) getLinkStats(ctx context.Context, p auth.Principal, in *linkStatsInput) (*download, error) {
	report, err := a.linkReport(ctx, p, &in.LinkStatsParams)
	if err != nil {
		return nil, err
	}
	if in.Format == "csv" {
		return a.statisticsCSV(report)
	}
	return &download{ContentType: "application/json", Body: ShowStatistics(report)}, nil
}

// OverviewParams are the parameters of the statistics of many links.
type OverviewParams struct {
	Owner string `query:"owner" doc:"An admin sees everybody's clicks, unless this is given."`
	StatsParams
	ManyLinksFilterParams
}

type statsInput struct {
	OverviewParams
	Format string `query:"format" enum:"json,csv" default:"json"`
}

func (a *API) exportStats(ctx context.Context, p auth.Principal, in *OverviewParams) (*download, error) {
	report, err := a.Stats.Overview(ctx, p, in.Owner, in.query(in.Filter()))
	if err != nil {
		return nil, err
	}
	return a.statisticsCSV(report)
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
