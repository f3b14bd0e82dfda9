package dashboard

import (
	"cmp"

	"atajo/internal/core/click"
	"atajo/internal/service/stats"
)

const (
	// visibleBars is how many bars of a long breakdown are shown before the rest are collapsed.
	visibleBars = 8
	// minCollapsedBars is the fewest bars that are worth collapsing.
	minCollapsedBars = 3
	// maxNoteLength limits a target URL that is shown beside a link's name, in characters.
	maxNoteLength = 120
)

// breakdown is a bar chart of the clicks by one dimension, such as the country.
type breakdown struct {
	Title     string
	Wide      bool // The chart takes the full width of the page.
	Visible   []bar
	Collapsed []bar
}

type bar struct {
	click.Count
	Share float64 // The percentage of all the clicks that the breakdown divides.
	Width float64 // The percentage of the longest bar.

	// These are set only if the bar stands for a link.
	Path string // The link's page.
	Note string // The link's title, or else its target.
}

func newBreakdowns(report *stats.Report) []breakdown {
	peopleClicks := report.Clicks - report.Bots
	var all []breakdown
	if len(report.Links) > 0 {
		all = append(all, newWideBreakdown("Top links", topLinkBars(report)))
	}
	if report.Targets != nil {
		all = append(all, newWideBreakdown("Destinations", newBars(report.Targets, peopleClicks)))
	}
	return append(all,
		newBreakdown("Referrers", newBars(report.Referrers, peopleClicks)),
		newBreakdown("Countries", newBars(report.Countries, peopleClicks)),
		newBreakdown("Browsers", newBars(report.Browsers, peopleClicks)),
		newBreakdown("Systems", newBars(report.Systems, peopleClicks)),
		newBreakdown("Devices", newBars(report.Devices, peopleClicks)),
		newBreakdown("Bots", newBars(report.BotNames, report.Bots)),
	)
}

func newBreakdown(title string, bars []bar) breakdown {
	if len(bars) < visibleBars+minCollapsedBars {
		return breakdown{Title: title, Visible: bars}
	}
	return breakdown{Title: title, Visible: bars[:visibleBars], Collapsed: bars[visibleBars:]}
}

func newWideBreakdown(title string, bars []bar) breakdown {
	b := newBreakdown(title, bars)
	b.Wide = true
	return b
}

func newBars(counts []click.Count, totalClicks int64) []bar {
	var mostClicks int64
	for _, count := range counts {
		mostClicks = max(mostClicks, count.Clicks)
	}
	bars := make([]bar, len(counts))
	for i, count := range counts {
		bars[i] = bar{
			Count: count,
			Share: percentOf(count.Clicks, totalClicks),
			Width: percentOf(count.Clicks, mostClicks),
		}
	}
	return bars
}

func topLinkBars(report *stats.Report) []bar {
	counts := make([]click.Count, len(report.Links))
	for i, top := range report.Links {
		counts[i] = click.Count{Name: top.DomainName + "/" + top.Code, Clicks: top.InRange}
	}
	bars := newBars(counts, report.Clicks)
	for i, top := range report.Links {
		bars[i].Path = linkPath(top.Link, "")
		bars[i].Note = cmp.Or(top.Title, truncate(maxNoteLength, top.URL))
	}
	return bars
}
