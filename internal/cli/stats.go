package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/click"
	"atajo/internal/http/api"
	"atajo/internal/service/stats"
)

type statsCommand struct {
	Code     string `arg:"" optional:"" help:"The link's code, or its short URL. Without one, all links."`
	Domain   string `help:"The link's domain, if it is not the default one."`
	From     string `placeholder:"WHEN" help:"A date or an RFC 3339 time; 30 days before the end unless set."`
	To       string `placeholder:"WHEN" help:"A date, which is included, or a time; now unless set."`
	Interval string `enum:"hour,day,week,month" default:"day" help:"hour, day, week or month."`
	TZ       string `name:"tz" default:"UTC" help:"An IANA time zone, such as Europe/Madrid."`
	CSV      bool   `name:"csv" help:"Print CSV."`
	directFlags
}

func (statsCommand) Help() string {
	return "Examples:\n\n  atajo stats sale\n  atajo stats sale --from 2027-03-01 --interval week --tz Europe/Madrid\n  atajo stats --csv > all.csv"
}

func (cmd *statsCommand) Run(ctx context.Context, c console) error {
	if cmd.Code == "" && cmd.Domain != "" {
		return usageError{errors.New("--domain: needs a link's code; without one, the statistics cover every domain")}
	}
	if cmd.CSV && cmd.JSON {
		return usageError{errors.New("--csv and --json: choose one")}
	}
	return cmd.with(ctx, c, func(s session) error {
		subject, report, err := cmd.read(ctx, s)
		if err != nil {
			return err
		}
		if cmd.CSV {
			return report.WriteCSV(c.out, s.Domains.ShortURL)
		}
		shown := api.ShowStatistics(report)
		if cmd.Code == "" {
			shown.Links = api.ShowTopLinks(report, s.Domains)
		}
		return s.report(shown, "%s\n%s", subject, describe(report, shown.Links))
	})
}

func (cmd *statsCommand) read(ctx context.Context, s session) (subject string, report *stats.Report, err error) {
	query := stats.Query{From: cmd.From, To: cmd.To, Interval: cmd.Interval, Zone: cmd.TZ}
	if cmd.Code == "" {
		report, err = s.Stats.Overview(ctx, s.caller, "", query)
		return "All links", report, err
	}
	arg := linkArg{Code: cmd.Code, Domain: cmd.Domain}
	l, err := s.Links.Get(ctx, s.caller, arg.ref(s))
	if err != nil {
		return "", nil, arg.explain(err)
	}
	report, err = s.Stats.OfLink(ctx, s.caller, l, query)
	return s.Domains.ShortURL(l) + " → " + cut(l.URL, 80), report, err
}

func describe(r *stats.Report, top []api.TopLink) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s to %s, %s\n\nClicks %s   People %s   Bots %s   Visitors %s",
		r.From.Format(time.DateOnly), r.To.Add(-time.Second).Format(time.DateOnly), r.From.Location(),
		humanize.Comma(r.Clicks), humanize.Comma(r.Clicks-r.Bots), humanize.Comma(r.Bots), humanize.Comma(r.Visitors))
	if r.Clicks == 0 {
		return b.String()
	}
	b.WriteString("\n\n" + chart(r))

	section := func(title string, counts []click.Count) {
		const shown = 5
		if len(counts) > 0 {
			b.WriteString("\n\n" + title)
		}
		for _, c := range counts[:min(shown, len(counts))] {
			fmt.Fprintf(&b, "\n%10s  %s", humanize.Comma(c.Clicks), cut(c.Name, 68))
		}
	}
	var links []click.Count
	for _, l := range top {
		links = append(links, click.Count{Name: l.ShortURL, Clicks: l.Clicks})
	}
	section("Links", links)
	section("Targets", r.Targets)
	section("Referrers", r.Referrers)
	section("Countries", r.Countries)
	section("Browsers", r.Browsers)
	section("Systems", r.Systems)
	section("Devices", r.Devices)
	section("Bots", r.BotNames)
	return b.String()
}

// chart draws the series in columns of block characters. Where it has too many
// buckets for a terminal, a column sums several.
func chart(r *stats.Report) string {
	const maxWidth, height, steps = 66, 5, 8
	per := (len(r.Series) + maxWidth - 1) / maxWidth
	sums := make([]int64, (len(r.Series)+per-1)/per)
	var highest int64
	for i, bucket := range r.Series {
		sums[i/per] += bucket.Clicks
		highest = max(highest, sums[i/per])
	}

	var b strings.Builder
	blocks, width := []rune(" ▁▂▃▄▅▆▇█"), min(2, maxWidth/len(sums))
	for row, label := int64(height-1), humanize.Comma(highest); row >= 0; row, label = row-1, "" {
		line := fmt.Sprintf("%10s │", label)
		for _, sum := range sums {
			filled := (sum*height*steps+highest-1)/highest - row*steps // rounded up, so that one click shows
			line += strings.Repeat(string(blocks[min(max(filled, 0), steps)]), width)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	fmt.Fprintf(&b, "%10s └%s\n%12s%d %s to a column", "0", strings.Repeat("─", width*len(sums)), "", per, english.PluralWord(per, r.Interval, ""))
	return b.String()
}
