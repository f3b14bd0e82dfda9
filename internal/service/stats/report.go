package stats

import (
	"cmp"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
)

// Report holds the statistics of one range of time.
type Report struct {
	From, To time.Time // the range of the query, widened to whole quarter-hours; To is exclusive
	Interval string    // the length of each bucket in Series
	Clicks   int64
	Bots     int64    // the part of Clicks that bots made
	Visitors int64    // an estimate of the number of distinct people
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
}

// Bucket counts the clicks of one hour, day, week or month. If it is only partly in the report's range, it counts
// only the clicks in that part.
type Bucket struct {
	Start        time.Time
	Clicks, Bots int64
}

// newReport makes a report, without Targets and Links, from the aggregate of a period's clicks.
func newReport(p period, aggregate *click.Aggregate) *Report {
	report := &Report{From: p.from, To: p.to, Interval: p.interval, Series: make([]Bucket, len(p.bucketStarts))}
	for i, start := range p.bucketStarts {
		report.Series[i].Start = start
	}
	for _, quarter := range aggregate.Quarters {
		bucket := &report.Series[p.bucketIndex(quarter.Start)]
		bucket.Clicks += quarter.Clicks
		bucket.Bots += quarter.Bots
		report.Clicks += quarter.Clicks
		report.Bots += quarter.Bots
	}

	humanClicks := report.humanClicks()
	report.Visitors = min(aggregate.Visitors(), humanClicks) // The estimate may be too high.
	report.Referrers = breakdown(aggregate, click.Referrers, humanClicks, Direct)
	report.Countries = breakdown(aggregate, click.Countries, humanClicks, Unknown)
	report.Browsers = breakdown(aggregate, click.Browsers, humanClicks, Unknown)
	report.Systems = breakdown(aggregate, click.Systems, humanClicks, Unknown)
	report.Devices = breakdown(aggregate, click.Devices, humanClicks, Unknown)
	report.Cities = breakdown(aggregate, click.Cities, humanClicks, Unknown)
	report.Languages = breakdown(aggregate, click.Languages, humanClicks, Unknown)
	report.UTMSources = breakdown(aggregate, click.UTMSources, humanClicks, None)
	report.UTMMediums = breakdown(aggregate, click.UTMMediums, humanClicks, None)
	report.UTMCampaigns = breakdown(aggregate, click.UTMCampaigns, humanClicks, None)
	report.BotNames = breakdown(aggregate, click.BotNames, report.Bots, Unknown)
	return report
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

func (r *Report) humanClicks() int64 { return r.Clicks - r.Bots }

// breakdown returns the highest counts of a dimension, followed by the rest of total as Other. The clicks that have
// no value are listed as emptyName.
func breakdown(aggregate *click.Aggregate, d click.Dimension, total int64, emptyName string) []click.Count {
	counts := aggregate.Top(d, click.MaxNames)
	rest := total
	for i := range counts {
		counts[i].Name = cmp.Or(counts[i].Name, emptyName)
		rest -= counts[i].Clicks
	}
	if rest > 0 {
		counts = append(counts, click.Count{Name: Other, Clicks: rest})
	}
	return counts
}

// targetBreakdown returns the breakdown of a link's clicks by target. The result is never nil. A long URL is counted
// under a shortened name, which is replaced by the full URL if the link still has that target.
func targetBreakdown(aggregate *click.Aggregate, l *link.Link, total int64) []click.Count {
	fullURLs := map[string]string{}
	for target := range l.Targets() {
		fullURLs[click.TargetName(target)] = target
	}
	counts := []click.Count{}
	for _, count := range breakdown(aggregate, click.Targets, total, Unknown) {
		count.Name = cmp.Or(fullURLs[count.Name], count.Name)
		counts = append(counts, count)
	}
	return counts
}
