package dashboard

import (
	"bytes"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/stats"
)

// reportPage is the data of link.html and overview.html, which show click statistics with the template "report".
type reportPage struct {
	clickPage
	Link       *link.Link        // Nil in the overview.
	Blocks     []link.BlockMatch // those that stop the link
	LastEditor string            // Who made the link's present version, or "" if it has never been edited.
	ListPath   string            // The place in the list of links from which the user came, or "" if unknown.

	// The remaining fields are zero if the range or a filter is invalid, or the statistics are unavailable.
	Report     *stats.Report
	Totals     []total
	Chart      chart
	Breakdowns []breakdown
	Unrecorded []string     // The titles of the breakdowns that are left out, because no click has a value in them.
	Latest     latestClicks // Zero in the overview.
}

// CountsDeletedLinks reports whether the figures include clicks on links that no longer exist.
func (p reportPage) CountsDeletedLinks() bool { return p.Link == nil && len(p.Filters.Chips) == 0 }

// reportSource is what differs between the statistics of one link and the overview.
type reportSource struct {
	template string
	page     reportPage // The page's data, without the controls and the report.
	csvName  string     // The file name of the download.
	load     func(stats.Query) (*stats.Report, error)
}

func (d *Dashboard) showOverview(r *request) error {
	return d.serveReport(r, reportSource{
		template: "overview",
		csvName:  "statistics.csv",
		load: func(query stats.Query) (*stats.Report, error) {
			return d.Stats.Overview(r.ctx, r.principal, r.form.Get(ownerParam), query)
		},
	})
}

// serveReport answers with the statistics for the range and the filters in the URL, as a page or, with "format=csv", as
// a download.
func (d *Dashboard) serveReport(r *request, source reportSource) error {
	format := r.form.Get("format")
	if format != "" && format != "csv" {
		return errs.Invalid("", "statistics can be saved as CSV, but not as %.40q", format)
	}
	data := source.page
	return d.serveClickPage(r, r.clickAddress(data.Link, ""), func(p clickPage) error {
		data.clickPage = p
		if r.form.HasError() {
			return r.render(source.template, data)
		}
		query := p.query
		query.Compare = stats.ComparePrevious
		report, err := source.load(query)
		switch {
		case err != nil:
			if err := data.setProblem(r, err); err != nil {
				return err
			}
		case format == "csv":
			return d.sendReportCSV(r, source.csvName, report)
		default:
			data.setReport(report)
			if data.Link != nil && p.HasLog && report.Clicks > 0 {
				data.Latest = d.loadLatestClicks(r, data.Link, p)
			}
		}
		return r.render(source.template, data)
	})
}

func (p *reportPage) setReport(report *stats.Report) {
	p.Report = report
	p.Totals = newTotals(report)
	p.Chart = newChart(report)
	p.Breakdowns, p.Unrecorded = newBreakdowns(report, p.clickPage)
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
