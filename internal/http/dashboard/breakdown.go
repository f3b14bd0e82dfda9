package dashboard

import (
	"cmp"
	"slices"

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

// These say whose clicks a breakdown counts.
const (
	ofPeople   = "People only"
	ofBots     = "Bots only"
	ofEveryone = "People and bots"
)

// breakdown is a bar chart of the clicks by one dimension, such as the country.
type breakdown struct {
	Key     string // Names the breakdown in the page's IDs and style sheet.
	Title   string
	Counted string // Whose clicks the bars count.
	Note    string // Anything else that the reader must know of the numbers.

	IsInexact bool // The counts may be too low.

	Visible   []bar
	Collapsed []bar
}

type bar struct {
	click.Count
	Share string  // The bar's part of all the clicks that the breakdown divides, such as "12%".
	Width float64 // The percentage of the longest bar.
	Note  string  // What a name such as "(direct)" means. For a link, its title or else its target.

	Link *link.Link // Nil unless the bar stands for a link.
	Path string     // Where the bar leads, if anywhere: to the link's page, or to this page with a filter.
}

// breakdownSpec describes the breakdown by one of the values that can also be filtered.
type breakdownSpec struct {
	name        string // As in stats.Report.Inexact.
	filter      string
	title       string
	counts      []click.Count
	unknownNote string // What stats.Unknown means here.
}

func breakdownSpecsOfPeople(report *stats.Report) []breakdownSpec {
	const notSaid = "the browser did not say"
	return []breakdownSpec{
		{"referrers", "referrer", "Referrers", report.Referrers, "the referrer has no host name"},
		{"countries", "country", "Countries", report.Countries, "no location was available"},
		{"cities", "city", "Cities", report.Cities, "no city was available"},
		{"languages", "language", "Languages", report.Languages, notSaid},
		{"browsers", "browser", "Browsers", report.Browsers, notSaid},
		{"systems", "system", "Systems", report.Systems, notSaid},
		{"devices", "device", "Devices", report.Devices, notSaid},
		{"utmSources", "utmSource", "UTM sources", report.UTMSources, ""},
		{"utmMediums", "utmMedium", "UTM mediums", report.UTMMediums, ""},
		{"utmCampaigns", "utmCampaign", "UTM campaigns", report.UTMCampaigns, ""},
	}
}

// newBreakdowns returns the breakdowns of a report that have something to show. unrecorded has the titles of those
// that divide some clicks, but know the value of none.
func newBreakdowns(report *stats.Report, p clickPage) (all []breakdown, unrecorded []string) {
	people := report.Clicks - report.Bots
	if len(report.Links) > 0 {
		all = append(all, newTopLinks(report, p.Address))
	}
	if report.Targets != nil {
		targets := breakdown{Key: "targets", Title: "Destinations", Counted: ofPeople}
		targets.IsInexact = report.Inexact["targets"]
		targets.Note = "Addresses are listed without the link’s UTM values and any forwarded query. " +
			"Clicks from a time without rules or a split are “(other)”."
		all = append(all, targets.withBars(newBars(report.Targets, people, "not recorded")))
	}

	add := func(spec breakdownSpec, b breakdown, totalClicks int64) {
		if slices.ContainsFunc(spec.counts, isRecordedValue) {
			b.Title = spec.title
			b.IsInexact = report.Inexact[spec.name]
			all = append(all, b.withBars(newFilterBars(spec, totalClicks, p)))
		} else if len(spec.counts) > 0 {
			unrecorded = append(unrecorded, spec.title)
		}
	}
	for _, spec := range breakdownSpecsOfPeople(report) {
		add(spec, breakdown{Key: spec.name, Counted: ofPeople}, people)
	}
	const tagsNote = "By the tags that links have now. A click counts for each tag of its link."
	add(breakdownSpec{"tags", stats.FilterTag, "Tags", report.Tags, ""},
		breakdown{Key: "tags", Counted: ofEveryone, Note: tagsNote}, report.Clicks)
	add(breakdownSpec{"botNames", "botName", "Bots", report.BotNames, "the bot gave no name"},
		breakdown{Key: "bots", Counted: ofBots}, report.Bots)
	return all, unrecorded
}

func isRecordedValue(count click.Count) bool {
	return count.Name != stats.Unknown && count.Name != stats.None && count.Name != stats.Other
}

// newFilterBars returns bars that each lead to the page with the filter set to their value. The bar of a value that is
// the filter's only one already leads nowhere.
func newFilterBars(spec breakdownSpec, totalClicks int64, p clickPage) []bar {
	bars := newBars(spec.counts, totalClicks, spec.unknownNote)
	for i, count := range spec.counts {
		bars[i].Name = showFilterValue(spec.filter, count.Name)
		isChosen := slices.Equal(p.Address.query[spec.filter], []string{count.Name})
		if p.HasLog && count.Name != stats.Other && !isChosen {
			bars[i].Path = p.Address.With(spec.filter, count.Name).String()
		}
	}
	return bars
}

// newTopLinks returns bars that lead to the page of each link, which then shows the same range and filters.
func newTopLinks(report *stats.Report, a clickAddress) breakdown {
	counts := make([]click.Count, len(report.Links))
	for i, top := range report.Links {
		counts[i] = click.Count{Name: link.DisplayHost(top.DomainName) + "/" + top.Code, Clicks: top.InRange}
	}
	bars := newBars(counts, report.Clicks, "")
	for i, top := range report.Links {
		bars[i].Link = top.Link
		bars[i].Path = a.ofLink(top.Link).String()
		bars[i].Note = top.Title
		if !top.Opts().HasRulesOrSplit() {
			bars[i].Note = cmp.Or(top.Title, top.URL)
		}
	}
	return breakdown{
		Key:       "links",
		Title:     "Top links",
		Counted:   ofEveryone,
		IsInexact: report.Inexact["links"],
		Note:      "These may not add up to the total, which also counts less clicked links and deleted ones.",
		Visible:   bars,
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
