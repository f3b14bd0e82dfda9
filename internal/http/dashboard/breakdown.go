package dashboard

import (
	"cmp"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/stats"
)

const (
	// visibleBars is how many bars of a long breakdown are shown before the rest are collapsed.
	visibleBars = 8
	// minCollapsedBars is the fewest bars that are worth collapsing.
	minCollapsedBars = 3
)

// breakdown is a bar chart of the clicks by one dimension, such as the country.
type breakdown struct {
	Key     string // Names the breakdown in the page's IDs and style sheet.
	Title   string
	Counted string // Whose clicks the bars count.
	Note    string // Anything else that the reader must know of the numbers.

	Visible   []bar
	Collapsed []bar
}

type bar struct {
	click.Count
	Share string  // The bar's part of all the clicks that the breakdown divides, such as "12%".
	Width float64 // The percentage of the longest bar.
	Note  string  // What a name such as "(direct)" means. For a link, its title or else its target.

	// These are set only if the bar stands for a link.
	Link *link.Link
	Path string // The link's page.
}

// newBreakdowns returns the breakdowns of a report. rangeParams are passed on to the page of each top link, so that
// it shows the same range.
func newBreakdowns(report *stats.Report, rangeParams []string) []breakdown {
	ofPeople := func(key, title string, counts []click.Count, unknownNote string) breakdown {
		b := breakdown{Key: key, Title: title, Counted: "People only"}
		return b.withBars(newBars(counts, report.Clicks-report.Bots, unknownNote))
	}
	var all []breakdown
	if len(report.Links) > 0 {
		all = append(all, newTopLinks(report, rangeParams))
	}
	if report.Targets != nil {
		targets := ofPeople("targets", "Destinations", report.Targets, "not recorded")
		targets.Note = "Addresses are listed without the link’s UTM values and any forwarded query. " +
			"Clicks from a time without rules or a split are “(other)”."
		all = append(all, targets)
	}
	const notSaid = "the browser did not say"
	bots := breakdown{Key: "bots", Title: "Bots", Counted: "Bots only"}
	return append(all,
		ofPeople("referrers", "Referrers", report.Referrers, "the referrer has no host name"),
		ofPeople("countries", "Countries", withCountryNames(report.Countries), "no location was available"),
		ofPeople("browsers", "Browsers", report.Browsers, notSaid),
		ofPeople("systems", "Systems", report.Systems, notSaid),
		ofPeople("devices", "Devices", report.Devices, notSaid),
		bots.withBars(newBars(report.BotNames, report.Bots, "the bot gave no name")),
	)
}

func newTopLinks(report *stats.Report, rangeParams []string) breakdown {
	counts := make([]click.Count, len(report.Links))
	for i, top := range report.Links {
		counts[i] = click.Count{Name: link.DisplayHost(top.DomainName) + "/" + top.Code, Clicks: top.InRange}
	}
	bars := newBars(counts, report.Clicks, "")
	for i, top := range report.Links {
		bars[i].Link = top.Link
		bars[i].Path = linkPath(top.Link, "", rangeParams...)
		bars[i].Note = top.Title
		if !top.Opts().HasRulesOrSplit() {
			bars[i].Note = cmp.Or(top.Title, top.URL)
		}
	}
	return breakdown{
		Key:     "links",
		Title:   "Top links",
		Counted: "People and bots",
		Note:    "These may not add up to the total, which also counts less clicked links and deleted ones.",
		Visible: bars,
	}
}

// withBars returns the breakdown with its bars, of which the last are collapsed if there are many.
func (b breakdown) withBars(bars []bar) breakdown {
	b.Visible = bars
	if len(bars) >= visibleBars+minCollapsedBars {
		b.Visible = bars[:visibleBars]
		b.Collapsed = bars[visibleBars:]
	}
	return b
}

// newBars returns a bar for each count. unknownNote says what stats.Unknown means in this breakdown.
func newBars(counts []click.Count, totalClicks int64, unknownNote string) []bar {
	notes := map[string]string{
		stats.Direct:  "no referrer, as from an app or a QR code",
		stats.Other:   "the rest, not counted by name",
		stats.Unknown: unknownNote,
	}
	var mostClicks int64
	for _, count := range counts {
		mostClicks = max(mostClicks, count.Clicks)
	}
	bars := make([]bar, len(counts))
	for i, count := range counts {
		bars[i] = bar{
			Count: count,
			Share: formatShare(count.Clicks, totalClicks),
			Width: percentOf(count.Clicks, mostClicks),
			Note:  notes[count.Name],
		}
	}
	return bars
}

func withCountryNames(counts []click.Count) []click.Count {
	named := make([]click.Count, len(counts))
	for i, count := range counts {
		named[i] = click.Count{Name: countryName(count.Name), Clicks: count.Clicks}
	}
	return named
}
