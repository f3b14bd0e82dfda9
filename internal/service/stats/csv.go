package stats

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
)

// WriteCSV writes the report as one table. The first column says which section of the report a row belongs to.
// shortURL returns the name under which one of the top links is listed.
func (r *Report) WriteCSV(w io.Writer, shortURL func(*link.Link) string) error {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	timeRange := func(from, to time.Time) string { return from.Format(time.RFC3339) + "/" + to.Format(time.RFC3339) }
	rows := [][]string{
		{"section", "name", "clicks", "bots", "visitors"},
		{"total", timeRange(r.From, r.To), number(r.Clicks), number(r.Bots), number(r.Visitors)},
	}
	if p := r.Previous; p != nil {
		name := timeRange(p.From, p.To)
		rows = append(rows, []string{"previous", name, number(p.Clicks), number(p.Bots), number(p.Visitors)})
	}
	for _, note := range r.Notes {
		rows = append(rows, []string{"notes", sheet.EscapeText(note), "", "", ""})
	}
	for _, b := range r.Series {
		rows = append(rows, []string{"series", b.Start.Format(time.RFC3339), number(b.Clicks), number(b.Bots), ""})
	}

	addCounts := func(section string, counts ...click.Count) {
		for _, c := range counts {
			// Visitors control some names, such as referrers, so a spreadsheet must neither run nor change them.
			rows = append(rows, []string{section, sheet.EscapeText(c.Name), number(c.Clicks), "", ""})
		}
	}
	for _, d := range Dimensions() {
		addCounts(d.Breakdown, r.Breakdown(d.ID)...)
	}
	addCounts("targets", r.Targets...)
	for _, l := range r.Links {
		addCounts("links", click.Count{Name: shortURL(l.Link), Clicks: l.InRange})
	}
	addCounts("tags", r.Tags...)
	return csv.NewWriter(w).WriteAll(rows)
}
