package stats_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/service/stats"
)

// verifyExact requires every figure of a report to equal a naive count of the visits, and no notes.
func verifyExact(report *stats.Report, q stats.Query, visits []visit, isOverview bool) error {
	problems := []error{
		verifySeries(report, q, visits),
		verifyTotals(report.Clicks, report.Bots, report.Visitors, visits),
	}
	compare := func(name string, got, want []click.Count) {
		if !slices.Equal(got, want) {
			problems = append(problems, fmt.Errorf("%s: got %v; want %v", name, got, want))
		}
	}
	for _, d := range stats.Dimensions() {
		compare(d.Breakdown, report.Breakdown(d.ID), rank(countByName(visits, d.Filter)))
	}
	if isOverview {
		compare("tags", report.Tags, rank(countByName(visits, stats.FilterTag)))
		got := map[string]int64{}
		for _, l := range report.Links {
			got[l.Code] = l.InRange
		}
		want := map[string]int64{}
		for _, v := range visits {
			want[v.link.Code]++
		}
		compare("links", rank(got), rank(want))
	}
	if len(report.Notes) > 0 || len(report.Inexact) > 0 || report.VisitorsAreEstimated {
		problems = append(problems, fmt.Errorf("got the notes %q, and %v as inexact", report.Notes, report.Inexact))
	}
	return errors.Join(problems...)
}

// verifyWithoutLog checks a report from the rollups alone. Each figure must be exact, or else be marked and within its
// bounds. wholeHours are the visits of all hours that the range touches.
func verifyWithoutLog(report *stats.Report, q stats.Query, visits, wholeHours []visit) error {
	problems := []error{verifySeries(report, q, visits)}
	splitsAnHour := len(wholeHours) != len(visits)
	for _, d := range stats.Dimensions() {
		isMarked := report.Inexact[d.Breakdown]
		err := verifyBreakdown(report.Breakdown(d.ID), countByName(visits, d.Filter), !isMarked)
		// Only the referrers have more names than a rollup lists.
		if isMarked && !splitsAnHour && d.ID != click.Referrers {
			err = errors.New("it is not exact")
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", d.Breakdown, err))
		}
	}

	lowest := float64(countVisitors(visits))
	highest := lowest
	if report.VisitorsAreEstimated {
		lowest = math.Floor(0.95 * lowest)
		highest = 1.05 * float64(countVisitors(wholeHours))
	}
	if got := float64(report.Visitors); got < lowest || got > highest {
		problems = append(problems, fmt.Errorf("got %v visitors; want %v to %v", got, lowest, highest))
	}
	if isMarked := report.VisitorsAreEstimated || len(report.Inexact) > 0; isMarked != (len(report.Notes) > 0) {
		problems = append(problems, fmt.Errorf("got the notes %q, and %v as inexact", report.Notes, report.Inexact))
	}
	return errors.Join(problems...)
}

func verifyTotals(clicks, bots, visitors int64, visits []visit) error {
	var want clickCounts
	for _, v := range visits {
		want = want.plus(v)
	}
	got := clickCounts{clicks: clicks, bots: bots}
	if wantVisitors := countVisitors(visits); got != want || visitors != wantVisitors {
		return fmt.Errorf("got %+v by %d visitors; want %+v by %d", got, visitors, want, wantVisitors)
	}
	return nil
}

func countVisitors(visits []visit) int64 {
	visitors := map[click.VisitorHash]bool{}
	for _, v := range visits {
		if v.Bot == "" {
			visitors[v.Visitor] = true
		}
	}
	return int64(len(visitors))
}

// bucketLabel identifies the bucket that contains t by its local time alone, independently of the code under test.
func bucketLabel(t time.Time, interval string) string {
	switch interval {
	case "month":
		return t.Format("2006-01")
	case "week":
		return fmt.Sprint(t.ISOWeek())
	case "day":
		return t.Format(time.DateOnly)
	}
	for t.Minute() != 0 { // This takes two rounds if the clocks changed within the hour.
		t = t.Add(-time.Duration(t.Minute()) * time.Minute)
	}
	return t.Truncate(time.Minute).Format(time.RFC3339)
}

type clickCounts struct{ clicks, bots int64 }

func (c clickCounts) plus(v visit) clickCounts {
	c.clicks++
	if v.Bot != "" {
		c.bots++
	}
	return c
}

// verifySeries requires exact totals, and exactly one bucket with exact counts for each interval in the range.
func verifySeries(report *stats.Report, q stats.Query, visits []visit) error {
	zone, err := time.LoadLocation(q.Zone)
	if err != nil {
		return err
	}
	want := map[string]clickCounts{}
	for t := report.From; t.Before(report.To); t = t.Add(quarterHour) {
		want[bucketLabel(t.In(zone), q.Interval)] = clickCounts{}
	}
	var wantTotal clickCounts
	for _, v := range visits {
		label := bucketLabel(time.Unix(v.At, 0).In(zone), q.Interval)
		want[label] = want[label].plus(v)
		wantTotal = wantTotal.plus(v)
	}

	got := map[string]clickCounts{}
	for _, bucket := range report.Series {
		got[bucketLabel(bucket.Start, q.Interval)] = clickCounts{clicks: bucket.Clicks, bots: bucket.Bots}
	}
	gotTotal := clickCounts{clicks: report.Clicks, bots: report.Bots}
	if !maps.Equal(got, want) || len(got) != len(report.Series) || gotTotal != wantTotal {
		return fmt.Errorf("got %+v in the series %v; want %+v in %v", gotTotal, got, wantTotal, want)
	}
	return nil
}

// verifyBreakdown requires the exact sum, and no count that is too high.
func verifyBreakdown(got []click.Count, want map[string]int64, mustBeExact bool) error {
	if mustBeExact && !slices.Equal(got, rank(want)) {
		return fmt.Errorf("got %v; want %v", got, rank(want))
	}
	var missing int64
	for _, clicks := range want {
		missing += clicks
	}
	for _, c := range got {
		missing -= c.Clicks
		isTooHigh := c.Name != stats.Other && c.Clicks > want[c.Name]
		if c.Clicks < 1 || isTooHigh {
			return fmt.Errorf("got %+v; want %d clicks", c, want[c.Name])
		}
	}
	if missing != 0 || len(got) > click.MaxNames+1 {
		return fmt.Errorf("got %d names, whose sum lacks %d clicks", len(got), missing)
	}
	return nil
}

func countByName(visits []visit, filterName string) map[string]int64 {
	counts := map[string]int64{}
	for _, v := range visits {
		for _, name := range valuesOf(v, filterName) {
			counts[name]++
		}
	}
	return counts
}

// rank returns counts as a breakdown lists them.
func rank(clicksByName map[string]int64) []click.Count {
	names := slices.Sorted(maps.Keys(clicksByName))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(clicksByName[b], clicksByName[a]) })
	var counts []click.Count
	for i, name := range names {
		if i < click.MaxNames {
			counts = append(counts, count(name, clicksByName[name]))
			continue
		}
		if i == click.MaxNames {
			counts = append(counts, count(stats.Other, 0))
		}
		counts[click.MaxNames].Clicks += clicksByName[name]
	}
	return counts
}
