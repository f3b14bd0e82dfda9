package dashboard

import (
	"math"

	"github.com/dustin/go-humanize"

	"atajo/internal/service/stats"
)

// total is one of the main figures of a report.
type total struct {
	Key        string // Names the figure in the page's IDs.
	Label      string
	Value      int64
	IsEstimate bool
	Change     *change // Nil unless all clicks of the previous period are known.
}

// change compares a figure with that of the previous period.
type change struct {
	Direction  string // "up", "down", or "" if the two are equal.
	Percent    string // Such as "12%". It is empty if the two are equal or the previous figure is 0.
	Previous   int64
	IsEstimate bool // Previous is not exact.
}

func newTotals(report *stats.Report) []total {
	totals := []total{
		{Key: "clicks", Label: "Clicks", Value: report.Clicks},
		{Key: "people", Label: "By people", Value: report.Clicks - report.Bots},
		{Key: "bots", Label: "By bots", Value: report.Bots},
		{Key: "visitors", Label: "Unique visitors", Value: report.Visitors, IsEstimate: report.VisitorsAreEstimated},
	}
	if p := report.Previous; p != nil && !p.IsIncomplete {
		for i, previous := range []int64{p.Clicks, p.Clicks - p.Bots, p.Bots, p.Visitors} {
			totals[i].Change = newChange(previous, totals[i].Value)
		}
		totals[len(totals)-1].Change.IsEstimate = p.VisitorsAreEstimated
	}
	return totals
}

func newChange(previous, current int64) *change {
	c := &change{Previous: previous}
	switch {
	case current < previous:
		c.Direction = "down"
		c.Percent = formatShare(previous-current, previous)
	case current > previous:
		c.Direction = "up"
		c.Percent = formatGrowth(previous, current)
	}
	return c
}

// formatGrowth returns by what percentage current exceeds previous, or "" if previous is 0.
func formatGrowth(previous, current int64) string {
	percent := percentOf(current-previous, previous)
	switch {
	case previous == 0:
		return ""
	case percent < 1:
		return "<1%"
	default:
		return humanize.Commaf(math.Round(percent)) + "%"
	}
}
