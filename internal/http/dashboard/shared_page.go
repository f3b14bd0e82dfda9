package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
	"atajo/internal/service/shares"
	"atajo/internal/service/stats"
)

// zoneParam names the time zone of a shared page, which cannot use the cookie that other pages do.
const zoneParam = "tz"

// sharedPageParams returns all the query parameters of a shared page.
func sharedPageParams() []string { return []string{"range", "from", "to", zoneParam} }

// sharedPage is the data of shared.html, which shows the statistics of a share to whoever has its address.
type sharedPage struct {
	reportPage
	Title   string
	Subject string // What the figures count. It is empty if the title says so, or if that is a secret.
	Problem string // Why the address shows nothing. Only Title is set then.
}

// CountsDeletedLinks is false, since a share is of one link or has a filter.
func (sharedPage) CountsDeletedLinks() bool { return false }

// serveSharedPage bypasses the middleware of other pages. It neither reads nor sets a cookie, so the page is the same
// for everybody.
func (d *Dashboard) serveSharedPage(w http.ResponseWriter, httpRequest *http.Request) {
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Robots-Tag", "noindex, nofollow")
	r := &request{
		dashboard: d,
		ctx:       httpRequest.Context(),
		http:      httpRequest,
		w:         w,
		zone:      time.UTC,
		status:    http.StatusOK,
		form:      &form{Values: httpRequest.URL.Query()},
	}
	r.describe()

	data, err := d.loadSharedPage(r)
	if err != nil {
		data = sharedPage{Problem: page.Sentence(r.recordError(err).Message)}
		data.Title = http.StatusText(r.status)
		if errs.KindOf(err) == errs.KindNotFound {
			data.Problem = "This address is wrong, or no longer works. Ask whoever sent it to you for a new one."
		}
	}
	if err := r.renderView("shared", view{request: r, Data: data, Form: r.form}); err != nil {
		message := r.recordError(err).Message
		http.Error(w, message, r.status)
	}
}

func (d *Dashboard) loadSharedPage(r *request) (sharedPage, error) {
	secret := link.TrimPunctuation(r.http.PathValue("secret"))
	opened, err := d.Shares.Open(r.ctx, secret, httpx.ClientAddress(r.http))
	if err != nil {
		return sharedPage{}, err
	}
	data := newSharedPage(opened)
	data.Address = clickAddress{sharedPath: r.http.URL.EscapedPath(), query: r.queryWithOnly(sharedPageParams())}
	data.Presets = rangePresets()
	if err := r.checkSharedPageParams(); err != nil {
		r.form.setError(r.recordError(err))
		data.HasUnknownParam = true
	}
	if err := r.useZoneInURL(); err != nil {
		r.form.setError(r.recordError(err))
		data.Address = data.Address.Without(zoneParam)
	}
	data.readRange(r)
	if r.form.HasError() {
		return data, nil
	}

	query := data.query
	query.Compare = stats.ComparePrevious
	report, err := opened.Report(r.ctx, query)
	if err != nil {
		return data, data.setProblem(r, err)
	}
	data.setReport(report.Report)
	if len(report.TopLinks) > 0 {
		data.Breakdowns = slices.Insert(data.Breakdowns, 0, newSharedTopLinks(report))
	}
	return data, nil
}

func newSharedPage(opened *shares.Page) sharedPage {
	subject := opened.LinkName
	if opened.Tag != "" {
		subject = "Links tagged “" + opened.Tag + "”"
	}
	if opened.Name == "" {
		return sharedPage{Title: cmp.Or(subject, "Statistics of a link")}
	}
	return sharedPage{Title: opened.Name, Subject: subject}
}

func (r *request) checkSharedPageParams() error {
	for _, name := range slices.Sorted(maps.Keys(r.form.Values)) {
		if !slices.Contains(sharedPageParams(), name) && !isTrackingParam(name) {
			return errs.Invalid("", "the address has %.40q, but this page takes only a range and a time zone", name)
		}
	}
	return nil
}

// isTrackingParam reports whether a parameter is one that mail and chat services add to the addresses that they carry.
func isTrackingParam(name string) bool {
	return strings.HasPrefix(name, "utm_") || strings.HasPrefix(name, "mc_") || strings.HasSuffix(name, "clid")
}

// useZoneInURL sets the request's time zone to the one that the URL names, if it names any.
func (r *request) useZoneInURL() error {
	name := cmp.Or(r.form.trimmed(zoneParam), time.UTC.String())
	r.form.Set(zoneParam, name)
	r.zone = loadZoneOrUTC(name)
	if r.zone.String() != name {
		return errs.Invalid(zoneParam, "there is no time zone %.40q; use a name such as Europe/Madrid", name)
	}
	return nil
}

func newSharedTopLinks(report shares.Report) breakdown {
	counts := make([]click.Count, len(report.TopLinks))
	for i, top := range report.TopLinks {
		counts[i] = click.Count{Name: cmp.Or(top.Name, "(a private link)"), Clicks: top.Clicks}
	}
	return breakdown{
		Key:       "links",
		Title:     "Top links",
		Counted:   ofEveryone,
		IsInexact: report.Inexact["links"],
		Note:      "These may not add up to the total, which also counts less clicked links.",
		Visible:   newBars(counts, report.Clicks, ""),
	}
}
