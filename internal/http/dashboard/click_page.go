package dashboard

import (
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
	"atajo/internal/service/clicks"
	"atajo/internal/service/stats"
)

// clickPage is what the pages of statistics and of single clicks share: the controls that choose the clicks.
type clickPage struct {
	Address   clickAddress
	Presets   []rangePreset
	PresetKey string // The key of the chosen preset, or "" if the user entered dates.
	Period    string // The chosen days, in words. It is empty if the range is invalid.
	Filters   filterControls
	HasLog    bool // Single clicks are kept.

	// Problem says why the chosen clicks cannot be shown. The page then has no figures.
	Problem string
	// IsUnavailable is true if the cause of Problem is an outage or a query that is too large.
	IsUnavailable bool
	// HasUnknownParam is true if the URL has a parameter that the page does not read. Address is without it.
	HasUnknownParam bool

	query stats.Query
}

// serveClickPage answers the form that adds a filter with a redirect. For any other request it reads the range and the
// filters, and calls show. If r.form has an error by then, show must render the page without loading any clicks.
func (d *Dashboard) serveClickPage(r *request, a clickAddress, show func(clickPage) error) error {
	paramErr := r.checkClickParams(a)
	if paramErr != nil {
		r.form.setError(r.recordError(paramErr))
	} else if r.asksToAddFilter() {
		added, err := r.withAddedFilter(a)
		if err == nil {
			return r.redirect(added.String(), "")
		}
		r.form.setError(r.recordError(err))
	}
	filters, err := d.loadFilterControls(r, a)
	if err != nil {
		return err
	}
	p := clickPage{Address: a, Presets: rangePresets(), Filters: filters, HasLog: d.hasClickLog()}
	p.HasUnknownParam = paramErr != nil
	p.readRange(r)
	p.query.Filter = a.filter()
	return show(p)
}

// readRange sets the page's range from the URL, and fills in the inputs for dates. Any error goes into r.form.
func (p *clickPage) readRange(r *request) {
	now := time.Now().In(r.zone)
	var err error
	p.query, p.PresetKey, err = parseRange(r.form, now)
	if err != nil {
		r.form.setError(r.recordError(err))
		return
	}
	first, last := daysOf(p.query, now)
	p.Period = formatDays(first, last)
	r.form.Set("from", first.Format(time.DateOnly))
	r.form.Set("to", last.Format(time.DateOnly))
}

func (d *Dashboard) hasClickLog() bool { return d.Stats.RequireLog("") == nil }

// clickQuery returns the query for the single clicks that the page's statistics count.
func (p *clickPage) clickQuery() clicks.Query {
	return clicks.Query{From: p.query.From, To: p.query.To, Zone: p.query.Zone, Filter: p.query.Filter}
}

// setProblem puts an error in the place of the clicks if a change of the filters, the owner or the range may mend it.
// It returns any other error, and nil for none.
func (p *clickPage) setProblem(r *request, err error) error {
	if err == nil {
		return nil
	}
	kind := errs.KindOf(err)
	isUnknownOwner := kind == errs.KindNotFound && p.Address.query.Has(ownerParam)
	if kind != errs.KindInvalid && kind != errs.KindConflict && kind != errs.KindUnavailable && !isUnknownOwner {
		return err
	}
	p.Problem = describeProblem(r.recordError(err))
	p.IsUnavailable = kind == errs.KindUnavailable
	return nil
}

// describeProblem returns an error as a sentence, which names a filter as its chip does.
func describeProblem(err *httpx.HTTPError) string {
	if err.Field == "" {
		return page.Sentence(err.Message)
	}
	return page.Sentence(filterLabel(err.Field) + ": " + withSubject(err.Message))
}
