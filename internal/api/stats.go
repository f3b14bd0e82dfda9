package api

import (
	"context"
	"time"

	"atajo/internal/auth"
	"atajo/internal/stats"
)

func (a *API) addStatsRoutes() {
	add(a, operation{id: "getLinkStats", route: "GET /api/links/{code}/stats", summary: "Read a link's statistics"}, a.getLinkStats)
}

// StatsParams choose the range and the buckets of statistics.
type StatsParams struct {
	From     string `query:"from" doc:"An RFC 3339 time, or a date. 30 days before to, unless given."`
	To       string `query:"to" doc:"An RFC 3339 time, or a date, which is included whole. Now, unless given."`
	Interval string `query:"interval" enum:"hour,day,week,month" default:"day"`
	Zone     string `query:"tz" default:"UTC" doc:"An IANA time zone, such as Europe/Madrid."`
}

type linkStatsInput struct {
	LinkParams
	StatsParams
}

type statistics struct {
	From     time.Time `json:"from" doc:"The range that was used: whole quarter-hours."`
	To       time.Time `json:"to"`
	Interval string    `json:"interval"`
	Clicks   int64     `json:"clicks"`
	Series   []bucket  `json:"series" nullable:"false" doc:"Has no gaps, and sums to clicks."`
}

type bucket struct {
	Start  time.Time `json:"start"`
	Clicks int64     `json:"clicks"`
}

func (a *API) getLinkStats(ctx context.Context, c auth.Caller, in *linkStatsInput) (*reply[statistics], error) {
	l, err := a.Manager.Link(ctx, c, in.ref())
	if err != nil {
		return nil, err
	}
	report, err := a.Stats.OfLink(ctx, l, stats.Query(in.StatsParams))
	if err != nil {
		return nil, err
	}
	shown := statistics{From: report.From, To: report.To, Interval: report.Interval, Clicks: report.Clicks}
	for _, b := range report.Series {
		shown.Series = append(shown.Series, bucket(b))
	}
	return &reply[statistics]{shown}, nil
}
