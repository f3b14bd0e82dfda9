package dashboard

import (
	"bytes"
	"cmp"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/stats"
)

// preset is a range that ends now, and begins with a whole bucket.
type preset struct {
	Key, Label   string
	interval     string
	months, days int // before today; with neither, 23 hours before this one
}

func presets() []preset {
	return []preset{
		{Key: "24h", Label: "24 hours", interval: "hour"},
		{Key: "7d", Label: "7 days", interval: "day", days: 6},
		{Key: "30d", Label: "30 days", interval: "day", days: 29},
		{Key: "90d", Label: "90 days", interval: "day", days: 89},
		{Key: "12m", Label: "12 months", interval: "month", months: 11},
	}
}

func (p preset) from(now time.Time) string {
	switch {
	case p.months > 0:
		return now.AddDate(0, -p.months, 1-now.Day()).Format(time.DateOnly)
	case p.days > 0:
		return now.AddDate(0, 0, -p.days).Format(time.DateOnly)
	}
	return now.Add(-23*time.Hour - time.Duration(now.Minute())*time.Minute).Format(time.RFC3339)
}

// statsQuery returns the range that the viewer picked, and its preset's key if it has one.
func (c *call) statsQuery() (q stats.Query, key string) {
	now := time.Now().In(c.zone)
	q = stats.Query{From: c.Form.Get("from"), To: c.Form.Get("to"), Zone: c.Zone()}
	if q.From == "" && q.To == "" {
		key = cmp.Or(c.Form.Get("range"), "30d")
		for _, p := range presets() {
			if p.Key == key {
				q.From, q.Interval = p.from(now), p.interval
			}
		}
		return q, key
	}

	from, err := time.Parse(time.DateOnly, q.From)
	to, _ := time.Parse(time.DateOnly, cmp.Or(q.To, now.Format(time.DateOnly)))
	switch days := to.Sub(from).Hours() / 24; {
	case err != nil: // stats has a default, or the words
	case days < 3:
		q.Interval = "hour"
	case days > 730:
		q.Interval = "month"
	case days > 120:
		q.Interval = "week"
	}
	return q, ""
}

// showReport shows a page with statistics, or sends them as a file if that is asked for.
func (c *call) showReport(name string, d data, file string, read func(stats.Query) (*stats.Report, error)) error {
	q, key := c.statsQuery()
	d["Presets"], d["Range"] = presets(), key
	report, err := read(q)
	switch {
	case errs.KindOf(err) == errs.KindInvalid:
		return c.refuse(err, func() error { return c.show(name, d) })
	case err != nil:
		return err
	case c.Form.Get("format") == "csv":
		var b bytes.Buffer
		b.WriteString(sheet.ByteOrderMark)
		if err := report.WriteCSV(&b, c.Domains.ShortURL); err != nil {
			return err
		}
		return c.send("text/csv; charset=utf-8", file, b.Bytes())
	}
	c.Form.Set("from", report.From.Format(time.DateOnly))
	c.Form.Set("to", report.To.Add(-time.Second).Format(time.DateOnly))
	d["Report"], d["People"], d["Chart"], d["Breakdowns"] = report, report.Clicks-report.Bots, newChart(report), c.breakdowns(report)
	return c.show(name, d)
}

func (c *call) showOverview() error {
	return c.showReport("overview", data{}, "statistics.csv", func(q stats.Query) (*stats.Report, error) {
		return c.Stats.Overview(c.ctx, c.caller, c.Form.Get("owner"), q)
	})
}

// breakdown is a list of bars.
type breakdown struct {
	Title       string
	Wide        bool
	Top, Folded []bar
}

type bar struct {
	click.Count
	Path, Note   string  // of a link
	Share, Width float64 // percentages: of all clicks, and of the longest bar
}

func (c *call) breakdowns(r *stats.Report) (all []breakdown) {
	const unfolded = 8
	add := func(title string, wide bool, total int64, counts []click.Count) {
		var longest int64
		for _, count := range counts {
			longest = max(longest, count.Clicks)
		}
		bars := make([]bar, len(counts))
		for i, count := range counts {
			bars[i] = bar{Count: count, Share: percent(count.Clicks, total), Width: percent(count.Clicks, longest)}
			if title == "Top links" {
				bars[i].Path, bars[i].Note = pathOf(r.Links[i].Link, ""), cmp.Or(r.Links[i].Title, shorten(120, r.Links[i].URL))
			}
		}
		n := len(bars)
		if n > unfolded+2 {
			n = unfolded
		}
		all = append(all, breakdown{Title: title, Wide: wide, Top: bars[:n], Folded: bars[n:]})
	}

	people := r.Clicks - r.Bots
	if len(r.Links) > 0 {
		var links []click.Count
		for _, l := range r.Links {
			links = append(links, click.Count{Name: l.DomainName + "/" + l.Code, Clicks: l.InRange})
		}
		add("Top links", true, r.Clicks, links)
	}
	if r.Targets != nil {
		add("Destinations", true, people, r.Targets)
	}
	add("Referrers", false, people, r.Referrers)
	add("Countries", false, people, r.Countries)
	add("Browsers", false, people, r.Browsers)
	add("Systems", false, people, r.Systems)
	add("Devices", false, people, r.Devices)
	add("Bots", false, r.Bots, r.BotNames)
	return all
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
