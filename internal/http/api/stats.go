package api

import (
	"bytes"
	"context"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/service/domains"
	"atajo/internal/service/stats"
)

func (a *API) addStatsRoutes() {
	schemas := a.huma.OpenAPI().Components.Schemas
	content := map[string]*huma.MediaType{
		"application/json": {Schema: schemas.Schema(reflect.TypeFor[Statistics](), true, "")},
		"text/csv":         {Schema: &huma.Schema{Type: huma.TypeString}},
	}
	add(a, operation{id: "getLinkStats", route: "GET /api/links/{code}/stats", summary: "Read a link's statistics", content: content}, a.getLinkStats)
	add(a, operation{id: "getStats", route: "GET /api/stats", summary: "Read the statistics of all links that the caller may see", content: content}, a.getStats)
}

// StatsParams choose the range, the buckets and the form of statistics.
type StatsParams struct {
	From     string `query:"from" doc:"An RFC 3339 time, or a date. 30 days before to, unless given."`
	To       string `query:"to" doc:"An RFC 3339 time, or a date, which is included whole. Now, unless given."`
	Interval string `query:"interval" enum:"hour,day,week,month" default:"day"`
	Zone     string `query:"tz" default:"UTC" doc:"An IANA time zone, such as Europe/Madrid."`
	Format   string `query:"format" enum:"json,csv" default:"json"`
}

func (p StatsParams) query() stats.Query {
	return stats.Query{From: p.From, To: p.To, Interval: p.Interval, Zone: p.Zone}
}

type linkStatsInput struct {
	LinkParams
	StatsParams
}

func (a *API) getLinkStats(ctx context.Context, c auth.Principal, in *linkStatsInput) (*download, error) {
	l, err := a.Links.Get(ctx, c, in.ref())
	if err != nil {
		return nil, err
	}
	report, err := a.Stats.OfLink(ctx, c, l, in.query())
	if err != nil {
		return nil, err
	}
	return a.render(report, in.Format, ShowStatistics(report))
}

type statsInput struct {
	Owner string `query:"owner" doc:"An admin sees everybody's clicks, unless this is given."`
	StatsParams
}

func (a *API) getStats(ctx context.Context, c auth.Principal, in *statsInput) (*download, error) {
	report, err := a.Stats.Overview(ctx, c, in.Owner, in.query())
	if err != nil {
		return nil, err
	}
	shown := ShowStatistics(report)
	shown.Links = ShowTopLinks(report, a.Domains)
	return a.render(report, in.Format, shown)
}

func (a *API) render(report *stats.Report, format string, shown Statistics) (*download, error) {
	if format != "csv" {
		return &download{Type: "application/json", Body: shown}, nil
	}
	var b bytes.Buffer
	err := report.WriteCSV(&b, a.Domains.ShortURL)
	return &download{Type: "text/csv; charset=utf-8", Disposition: `attachment; filename="statistics.csv"`, Body: b.Bytes()}, err
}

// Statistics is a report as the API shows it.
type Statistics struct {
	From      time.Time `json:"from" doc:"The range that was used: whole quarter-hours."`
	To        time.Time `json:"to"`
	Interval  string    `json:"interval"`
	Clicks    int64     `json:"clicks" doc:"Every redirected GET."`
	Bots      int64     `json:"bots" doc:"The part of clicks that programs made."`
	Visitors  int64     `json:"visitors" doc:"Distinct people, estimated."`
	Series    []bucket  `json:"series" nullable:"false" doc:"Has no gaps, and sums to clicks."`
	Referrers []count   `json:"referrers" nullable:"false" doc:"This and the next four each sum to clicks - bots."`
	Countries []count   `json:"countries" nullable:"false"`
	Browsers  []count   `json:"browsers" nullable:"false"`
	Systems   []count   `json:"systems" nullable:"false"`
	Devices   []count   `json:"devices" nullable:"false"`
	BotNames  []count   `json:"botNames" nullable:"false" doc:"Sums to bots."`
	Targets   []count   `json:"targets,omitzero" nullable:"false" doc:"People by target, for a link with rules or a split."`
	Links     []TopLink `json:"links,omitzero" nullable:"false" doc:"The most clicked links, in an overview."`
}

type bucket struct {
	Start  time.Time `json:"start"`
	Clicks int64     `json:"clicks"`
	Bots   int64     `json:"bots"`
}

type count struct {
	Name   string `json:"name"`
	Clicks int64  `json:"clicks"`
}

// TopLink is one of the most clicked links.
type TopLink struct {
	Code     string `json:"code"`
	Domain   string `json:"domain"`
	ShortURL string `json:"shortUrl"`
	URL      string `json:"url"`
	Title    string `json:"title"`
	Clicks   int64  `json:"clicks" doc:"In the range."`
}

// ShowStatistics returns a report in the form of the API, without its links.
func ShowStatistics(r *stats.Report) Statistics {
	counts := func(counts []click.Count) []count {
		return showEach(counts, func(c click.Count) count { return count(c) })
	}
	shown := Statistics{
		From: r.From, To: r.To, Interval: r.Interval, Clicks: r.Clicks, Bots: r.Bots, Visitors: r.Visitors,
		Series:    showEach(r.Series, func(b stats.Bucket) bucket { return bucket(b) }),
		Referrers: counts(r.Referrers), Countries: counts(r.Countries), Browsers: counts(r.Browsers),
		Systems: counts(r.Systems), Devices: counts(r.Devices), BotNames: counts(r.BotNames),
	}
	if r.Targets != nil {
		shown.Targets = counts(r.Targets)
	}
	return shown
}

// ShowTopLinks returns the links of an overview in the form of the API.
func ShowTopLinks(r *stats.Report, urls *domains.Service) []TopLink {
	return showEach(r.Links, func(l stats.TopLink) TopLink {
		return TopLink{Code: l.Code, Domain: urls.NameOf(l.Link), ShortURL: urls.ShortURL(l.Link), URL: l.URL, Title: l.Title, Clicks: l.InRange}
	})
}
