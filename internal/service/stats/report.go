package stats

import (
	"context"
	"time"

	"atajo/internal/core/click"
)

// Report holds the statistics of one range of time.
type Report struct {
	From, To time.Time // the range of the query, widened to whole quarter-hours; To is exclusive
	Interval string    // the length of each bucket in Series
	Clicks   int64
	Bots     int64    // the part of Clicks that bots made
	Visitors int64    // the number of distinct people
	Series   []Bucket // has no gaps, and sums to Clicks

	// Each of these breakdowns sums to Clicks - Bots. The highest count comes first, and Other comes last.
	Referrers, Countries, Browsers, Systems, Devices        []click.Count
	Cities, Languages, UTMSources, UTMMediums, UTMCampaigns []click.Count
	// BotNames sums to Bots.
	BotNames []click.Count

	// Targets breaks down Clicks - Bots by the URL that the visitor was sent to. It is set only for a link that has
	// rules or a split, or had them in the range.
	Targets []click.Count
	// Links holds the most clicked links. It is set only in an overview.
	Links []TopLink
	// Tags counts the clicks of people and bots by the tags that their links have now. It is set only in an overview.
	Tags []click.Count

	// Previous holds the totals of the range before this one, if the query asks for a comparison.
	Previous *Totals
	// Notes says, in words for a person, which figures are not exact and why. It is empty if all are exact.
	Notes []string
	// VisitorsAreEstimated is true if Visitors is not exact.
	VisitorsAreEstimated bool
	// Inexact holds the names of the breakdowns, such as "referrers" or "tags", whose counts may be too low.
	Inexact map[string]bool
}

// Totals holds the main figures of a range of time.
type Totals struct {
	From, To               time.Time
	Clicks, Bots, Visitors int64
	// VisitorsAreEstimated is true if Visitors is not exact.
	VisitorsAreEstimated bool
	// IsIncomplete is true if all three may be too low, because a filter reaches back further than single clicks do.
	IsIncomplete bool
}

// Bucket counts the clicks of one hour, day, week or month. If it is only partly in the report's range, it counts
// only the clicks in that part.
type Bucket struct {
	Start        time.Time
	Clicks, Bots int64
}

// Breakdown returns the breakdown of a dimension.
func (r *Report) Breakdown(d click.Dimension) []click.Count { return *r.breakdownOf(d) }

func (r *Report) breakdownOf(d click.Dimension) *[]click.Count {
	return [click.NumDimensions]*[]click.Count{
		click.Referrers:    &r.Referrers,
		click.Countries:    &r.Countries,
		click.Browsers:     &r.Browsers,
		click.Systems:      &r.Systems,
		click.Devices:      &r.Devices,
		click.BotNames:     &r.BotNames,
		click.Targets:      &r.Targets,
		click.Cities:       &r.Cities,
		click.Languages:    &r.Languages,
		click.UTMSources:   &r.UTMSources,
		click.UTMMediums:   &r.UTMMediums,
		click.UTMCampaigns: &r.UTMCampaigns,
	}[d]
}

// report makes the report of a period from what r has read, without Previous.
func (r *reader) report(ctx context.Context, p period) (*Report, error) {
	report := &Report{
		From:                 p.from,
		To:                   p.to,
		Interval:             p.interval,
		Clicks:               r.counts.clicks,
		Bots:                 r.counts.bots,
		Visitors:             r.counts.visitorCount(),
		Series:               series(p, r.counts.quarters),
		Links:                r.topLinks,
		Notes:                r.notes(),
		VisitorsAreEstimated: !r.hasExactVisitors(),
		Inexact:              r.inexactBreakdowns(),
	}
	for _, d := range Dimensions() {
		*report.breakdownOf(d.ID) = r.counts.names[d.ID].breakdown(r.counts.total(d.ID), d.Show)
	}
	if r.listsTargets {
		report.Targets = r.targetBreakdown()
	}
	var err error
	if r.isOverview() {
		report.Tags, err = r.countTags(ctx)
	}
	return report, err
}

func series(p period, quarters []click.Quarter) []Bucket {
	buckets := make([]Bucket, len(p.bucketStarts))
	for i, start := range p.bucketStarts {
		buckets[i].Start = start
	}
	for _, quarter := range quarters {
		bucket := &buckets[p.bucketIndex(quarter.Start)]
		bucket.Clicks += quarter.Clicks
		bucket.Bots += quarter.Bots
	}
	return buckets
}
