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

// WriteCSV writes a report as one table, whose first column says which part of
// the report a row belongs to. shortURL names the top links.
func (r *Report) WriteCSV(w io.Writer, shortURL func(*link.Link) string) error {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	rows := [][]string{
		{"section", "name", "clicks", "bots", "visitors"},
		{"total", r.From.Format(time.RFC3339) + "/" + r.To.Format(time.RFC3339), number(r.Clicks), number(r.Bots), number(r.Visitors)},
	}
	for _, b := range r.Series {
		rows = append(rows, []string{"series", b.Start.Format(time.RFC3339), number(b.Clicks), number(b.Bots), ""})
	}
	section := func(name string, counts []click.Count) {
		for _, c := range counts {
			rows = append(rows, []string{name, sheet.EscapeFormula(c.Name), number(c.Clicks), "", ""})
		}
	}
	section("referrers", r.Referrers)
	section("countries", r.Countries)
	section("browsers", r.Browsers)
	section("systems", r.Systems)
	section("devices", r.Devices)
	section("botNames", r.BotNames)
	section("targets", r.Targets)
	for _, l := range r.Links {
		section("links", []click.Count{{Name: shortURL(l.Link), Clicks: l.InRange}})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
