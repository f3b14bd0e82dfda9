package dashboard

import (
	"bytes"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/stats"
)

// reportPage is the data of link.html and overview.html, which show click statistics with the template "report".
type reportPage struct {
	Link      *link.Link // Nil in the overview.
	Presets   []rangePreset
	PresetKey string // The key of the chosen preset, or "" if the user entered dates.

	// The remaining fields are zero if the range is invalid.
	Report       *stats.Report
	PeopleClicks int64 // The clicks that were not made by bots.
	Chart        chart
	Breakdowns   []breakdown
}

// reportSource is what differs between the statistics of one link and the overview.
type reportSource struct {
	template string
	link     *link.Link // Nil for the overview.
	csvName  string     // The file name of the download.
	load     func(stats.Query) (*stats.Report, error)
}

func (d *Dashboard) showOverview(r *request) error {
	return d.serveReport(r, reportSource{
		template: "overview",
		csvName:  "statistics.csv",
		load: func(query stats.Query) (*stats.Report, error) {
			return d.Stats.Overview(r.ctx, r.principal, r.form.Get("owner"), query)
		},
	})
}

// serveReport answers with the statistics for the range in the URL, as a page or, with "format=csv", as a download.
func (d *Dashboard) serveReport(r *request, source reportSource) error {
	query, presetKey := parseRange(r.form, time.Now().In(r.zone))
	data := reportPage{Link: source.link, Presets: rangePresets(), PresetKey: presetKey}

	report, err := source.load(query)
	if errs.KindOf(err) == errs.KindInvalid {
		r.form.setError(r.recordError(err))
		return r.render(source.template, data)
	}
	if err != nil {
		return err
	}
	if r.form.Get("format") == "csv" {
		return d.sendReportCSV(r, source.csvName, report)
	}

	// The date inputs show the range that was used. Its end is exclusive, but the form's last day is inclusive.
	r.form.Set("from", report.From.Format(time.DateOnly))
	r.form.Set("to", report.To.Add(-time.Second).Format(time.DateOnly))
	data.Report = report
	data.PeopleClicks = report.Clicks - report.Bots
	data.Chart = newChart(report)
	data.Breakdowns = newBreakdowns(report)
	return r.render(source.template, data)
}

func (d *Dashboard) sendReportCSV(r *request, fileName string, report *stats.Report) error {
	var body bytes.Buffer
	body.WriteString(sheet.ByteOrderMark) // Excel needs the mark to recognise UTF-8.
	if err := report.WriteCSV(&body, d.Domains.ShortURL); err != nil {
		return err
	}
	r.sendDownload(fileName, "text/csv; charset=utf-8", body.Bytes())
	return nil
}
