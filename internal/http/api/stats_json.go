package api

import (
	"time"

	"atajo/internal/core/click"
	"atajo/internal/service/domains"
	"atajo/internal/service/stats"
)

// Statistics is the JSON form of a report on clicks.
//
//nolint:lll // A struct tag cannot be wrapped.
type Statistics struct {
	From         time.Time `json:"from" doc:"The range that was used: whole quarter-hours."`
	To           time.Time `json:"to"`
	Interval     string    `json:"interval"`
	Clicks       int64     `json:"clicks" doc:"Every redirected GET."`
	Bots         int64     `json:"bots" doc:"The part of clicks that programs made."`
	Visitors     int64     `json:"visitors" doc:"Distinct people. notes says if it is an estimate."`
	Series       []bucket  `json:"series" nullable:"false" doc:"Has no gaps, and sums to clicks."`
	Referrers    []count   `json:"referrers" nullable:"false" doc:"This and the next nine each sum to clicks - bots."`
	Countries    []count   `json:"countries" nullable:"false"`
	Cities       []count   `json:"cities" nullable:"false"`
	Languages    []count   `json:"languages" nullable:"false"`
	Browsers     []count   `json:"browsers" nullable:"false"`
	Systems      []count   `json:"systems" nullable:"false"`
	Devices      []count   `json:"devices" nullable:"false"`
	UTMSources   []count   `json:"utmSources" nullable:"false"`
	UTMMediums   []count   `json:"utmMediums" nullable:"false"`
	UTMCampaigns []count   `json:"utmCampaigns" nullable:"false"`
	BotNames     []count   `json:"botNames" nullable:"false" doc:"Sums to bots."`
	Targets      []count   `json:"targets,omitzero" nullable:"false" doc:"People by target, for a link with rules or a split."`
	Links        []TopLink `json:"links,omitzero" nullable:"false" doc:"The most clicked links, in an overview."`
	Tags         []count   `json:"tags,omitzero" nullable:"false" doc:"People and bots by the tags that links have now, in an overview."`

	Previous *previousTotals `json:"previous,omitempty" doc:"With compare=previous."`
	Notes    []string        `json:"notes,omitempty" nullable:"false" doc:"Which figures are not exact, and why. Absent if all are."`
}

// previousTotals holds the totals of the range before that of the statistics.
type previousTotals struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Clicks   int64     `json:"clicks"`
	Bots     int64     `json:"bots"`
	Visitors int64     `json:"visitors"`
}

// bucket holds the clicks in one interval of a time series.
type bucket struct {
	Start  time.Time `json:"start"`
	Clicks int64     `json:"clicks"`
	Bots   int64     `json:"bots"`
}

// count holds the clicks that have one value of a dimension, such as one country.
type count struct {
	Name   string `json:"name"`
	Clicks int64  `json:"clicks"`
}

// TopLink is the JSON form of one of the most clicked links.
type TopLink struct {
	Code     string `json:"code"`
	Domain   string `json:"domain"`
	ShortURL string `json:"shortUrl"`
	URL      string `json:"url"`
	Title    string `json:"title"`
	Clicks   int64  `json:"clicks" doc:"In the range."`
}

// ShowStatistics returns the JSON form of a report. It leaves Links empty, for the caller to fill in with ShowTopLinks
// if the report is an overview.
func ShowStatistics(r *stats.Report) Statistics {
	shown := Statistics{
		From:         r.From,
		To:           r.To,
		Interval:     r.Interval,
		Clicks:       r.Clicks,
		Bots:         r.Bots,
		Visitors:     r.Visitors,
		Series:       showEach(r.Series, func(b stats.Bucket) bucket { return bucket(b) }),
		Referrers:    showCounts(r.Referrers),
		Countries:    showCounts(r.Countries),
		Cities:       showCounts(r.Cities),
		Languages:    showCounts(r.Languages),
		Browsers:     showCounts(r.Browsers),
		Systems:      showCounts(r.Systems),
		Devices:      showCounts(r.Devices),
		UTMSources:   showCounts(r.UTMSources),
		UTMMediums:   showCounts(r.UTMMediums),
		UTMCampaigns: showCounts(r.UTMCampaigns),
		BotNames:     showCounts(r.BotNames),
		Notes:        r.Notes,
	}
	if r.Tags != nil {
		shown.Tags = showCounts(r.Tags)
	}
	if p := r.Previous; p != nil {
		shown.Previous = &previousTotals{From: p.From, To: p.To, Clicks: p.Clicks, Bots: p.Bots, Visitors: p.Visitors}
	}
	if r.Targets != nil {
		shown.Targets = showCounts(r.Targets)
	}
	return shown
}

func showCounts(counts []click.Count) []count {
	return showEach(counts, func(c click.Count) count { return count(c) })
}

// ShowTopLinks returns the JSON form of the most clicked links of an overview.
func ShowTopLinks(r *stats.Report, domainService *domains.Service) []TopLink {
	return showEach(r.Links, func(l stats.TopLink) TopLink {
		return TopLink{
			Code:     l.Code,
			Domain:   domainService.NameOf(l.Link),
			ShortURL: domainService.ShortURL(l.Link),
			URL:      l.URL,
			Title:    l.Title,
			Clicks:   l.InRange,
		}
	})
}
