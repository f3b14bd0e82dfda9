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
	Link        *link.Link // Nil in the overview.
	BlockedHost string     // The host that makes the link blocked, if it is.
	ListPath    string     // The place in the list of links from which the user came, or "" if the URL names none.
	Presets     []rangePreset
	PresetKey   string // The key of the chosen preset, or "" if the user entered dates.

	// The remaining fields are zero if the range is invalid.
	Report       *stats.Report
	Period       string // The days that the report covers, in words.
	PeopleClicks int64  // The clicks that were not made by bots.
	Chart        chart
	Breakdowns   []breakdown
}

// reportSource is what differs between the statistics of one link and the overview.
type reportSource struct {
	template string
	page     reportPage // The page's data, without the range and the report.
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
	data := source.page
	data.Presets = rangePresets()
	query, presetKey, err := parseRange(r.form, time.Now().In(r.zone))
	if err != nil {
		r.form.setError(r.recordError(err))
		return r.render(source.template, data)
	}
	format := r.form.Get("format")
	if format != "" && format != "csv" {
		return errs.Invalid("", "statistics can be saved as CSV, but not as %.40q", format)
	}
	report, err := source.load(query)
	if err != nil {
		return err
	}
	if format == "csv" {
		return d.sendReportCSV(r, source.csvName, report)
	}

	// The end of the range is exclusive, but the form's last day is inclusive.
	lastSecond := report.To.Add(-time.Second)
	data.PresetKey = presetKey
	data.Report = report
	data.Period = formatDays(report.From, lastSecond)
	data.PeopleClicks = report.Clicks - report.Bots
	data.Chart = newChart(report)
	data.Breakdowns = newBreakdowns(report, r.rangeParams())
	r.form.Set("from", report.From.Format(time.DateOnly))
	r.form.Set("to", lastSecond.Format(time.DateOnly))
	return r.render(source.template, data)
}

// rangeParams returns the query parameters that choose the range, as alternating names and values.
func (r *request) rangeParams() []string {
	query := r.http.URL.Query()
	var namesAndValues []string
	for _, name := range []string{"range", "from", "to"} {
		if value := query.Get(name); value != "" {
			namesAndValues = append(namesAndValues, name, value)
		}
	}
	return namesAndValues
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
