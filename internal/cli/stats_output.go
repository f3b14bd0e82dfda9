package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/click"
	"atajo/internal/http/api"
	"atajo/internal/service/stats"
)

// The layout of statistics as text. The widths are in characters, and suit a terminal of 80 columns.
const (
	maxRankingRows = 5

	maxChartWidth = 66
	maxBarWidth   = 2
	chartRows     = 5
	// stepsPerRow is the number of heights that a block character can show.
	stepsPerRow = 8
)

// formatStats returns a report as text: its period and totals, a chart, a ranking for each dimension, and its notes.
// topLinks is nil for the report of a single link. filter is the one that the report was made with.
func formatStats(report *stats.Report, topLinks []api.TopLink, filter stats.Filter) string {
	var b strings.Builder
	b.WriteString(formatPeriod(report.From, report.To) + ", " + report.From.Location().String())
	for _, name := range stats.FilterNames() {
		if values := filter[name]; len(values) > 0 {
			b.WriteString("\n" + name + ": " + strings.Join(values, " or "))
		}
	}
	b.WriteString("\n\n" + formatTotals(report.Clicks, report.Bots, report.Visitors, report.VisitorsAreEstimated))
	if p := report.Previous; p != nil {
		b.WriteString("\n\nPrevious period, " + formatPeriod(p.From, p.To))
		b.WriteString("\n" + formatTotals(p.Clicks, p.Bots, p.Visitors, p.VisitorsAreEstimated))
	}
	if report.Clicks > 0 {
		b.WriteString("\n\n" + formatChart(report))
		writeRankings(&b, report, topLinks)
		b.WriteString("\n\nOnly Clicks, the chart, Links, Tags and Bots count bots.")
		if topLinks != nil && len(filter) == 0 {
			b.WriteString("\nThe numbers include clicks on links that have since been deleted.")
		}
	}
	if len(report.Notes) > 0 {
		b.WriteString("\n\nNotes\n- " + strings.Join(report.Notes, "\n- "))
	}
	return b.String()
}

// formatPeriod returns the first and the last date of a range whose end is exclusive.
func formatPeriod(from, to time.Time) string {
	return from.Format(time.DateOnly) + " to " + to.Add(-time.Second).Format(time.DateOnly)
}

func formatTotals(clicks, bots, visitors int64, visitorsAreEstimated bool) string {
	about := ""
	if visitorsAreEstimated {
		about = "about "
	}
	return fmt.Sprintf("Clicks %s   People %s   Bots %s   Visitors %s%s",
		humanize.Comma(clicks), humanize.Comma(clicks-bots), humanize.Comma(bots), about, humanize.Comma(visitors))
}

func writeRankings(b *strings.Builder, report *stats.Report, topLinks []api.TopLink) {
	var linkCounts []click.Count
	for _, l := range topLinks {
		linkCounts = append(linkCounts, click.Count{Name: l.ShortURL, Clicks: l.Clicks})
	}
	writeRanking(b, "Links", linkCounts)
	writeRanking(b, "Tags", report.Tags)
	writeRanking(b, "Targets", report.Targets)
	for _, d := range stats.Dimensions() {
		counts := report.Breakdown(d.ID)
		// Most installations know no cities, and most links have no UTM values.
		isOptional := d.ID == click.Cities || d.EmptyName == stats.None
		isBlank := len(counts) == 1 && counts[0].Name == d.EmptyName
		if !isOptional || !isBlank {
			writeRanking(b, strings.ToUpper(d.Title[:1])+d.Title[1:], counts)
		}
	}
}

// writeRanking appends a section with the first few counts, unless there are none. Names are never cut, since two URLs
// may differ only at the end.
func writeRanking(b *strings.Builder, title string, counts []click.Count) {
	if len(counts) == 0 {
		return
	}
	b.WriteString("\n\n" + title)
	for _, count := range counts[:min(maxRankingRows, len(counts))] {
		fmt.Fprintf(b, "\n%10s  %s", humanize.Comma(count.Clicks), explainName(count.Name))
	}
	if rest := counts[min(maxRankingRows, len(counts)):]; len(rest) > 0 {
		fmt.Fprintf(b, "\n%10s  and %d more, which --csv lists", "", len(rest))
	}
}

// explainName adds its meaning to a name that stands for no recorded value.
func explainName(name string) string {
	switch name {
	case stats.Direct:
		return name + ": no referrer"
	case stats.Unknown:
		return name + ": the visit did not tell"
	case stats.Other:
		return name + ": the rest, not counted by name"
	default:
		return name
	}
}

// formatChart draws a report's series as a bar chart of block characters. If the series has too many buckets for the
// chart's width, each bar sums several. The report must have at least one click.
func formatChart(report *stats.Report) string {
	bucketsPerBar := divideRoundingUp(len(report.Series), maxChartWidth)
	bars := make([]int64, divideRoundingUp(len(report.Series), bucketsPerBar))
	for i, bucket := range report.Series {
		bars[i/bucketsPerBar] += bucket.Clicks
	}
	highest := slices.Max(bars)
	barWidth := min(maxBarWidth, maxChartWidth/len(bars))

	var b strings.Builder
	axisLabel := humanize.Comma(highest)
	for row := chartRows - 1; row >= 0; row-- {
		line := fmt.Sprintf("%10s │", axisLabel)
		for _, clicks := range bars {
			line += strings.Repeat(barSegment(clicks, highest, row), barWidth)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
		axisLabel = "" // Only the top row has a label.
	}
	fmt.Fprintf(&b, "%10s └%s\n", "0", strings.Repeat("─", barWidth*len(bars)))
	fmt.Fprintf(&b, "%12s%d %s to a column", "", bucketsPerBar, english.PluralWord(bucketsPerBar, report.Interval, ""))
	return b.String()
}

// barSegment returns the block character for one row of a bar. Row 0 is at the bottom, and a bar of highest clicks
// fills all rows.
func barSegment(clicks, highest int64, row int) string {
	// The height is rounded up, so that even a single click is visible.
	heightInSteps := int(divideRoundingUp(clicks*chartRows*stepsPerRow, highest))
	stepsInRow := min(max(heightInSteps-row*stepsPerRow, 0), stepsPerRow)
	return string([]rune(" ▁▂▃▄▅▆▇█")[stepsInRow])
}

func divideRoundingUp[T int | int64](dividend, divisor T) T {
	return (dividend + divisor - 1) / divisor
}
