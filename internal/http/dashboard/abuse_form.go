package dashboard

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"atajo/internal/core/abuse"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/reports"
)

// This file serves the form with which anybody reports a link. It is a visitor's page: it looks at no session, sets no
// cookie, and needs no token.

const (
	// maxReportBodyBytes has room for both inputs at their longest, with every byte percent-encoded.
	maxReportBodyBytes = 64 << 10
	// maxEchoedLength is how many characters of an input a refused form shows again.
	maxEchoedLength = 20_000
)

func (d *Dashboard) addReportFormRoutes() {
	d.mux.HandleFunc(http.MethodGet+" "+page.ReportPath, d.showReportForm)
	d.mux.HandleFunc(http.MethodPost+" "+page.ReportPath, d.submitReportForm)
}

func (d *Dashboard) showReportForm(w http.ResponseWriter, r *http.Request) {
	reqlog.FromContext(r.Context()).SetRoute(reqlog.HandlerDashboard, r.Pattern, r.Pattern)
	form := page.ReportForm{Link: echoed(parseAsBrowsersDo(r.URL.RawQuery).Get("link"))}
	d.sendVisitorPage(w, http.StatusOK, d.visitorPages.Report(form))
}

func (d *Dashboard) submitReportForm(w http.ResponseWriter, r *http.Request) {
	reqlog.FromContext(r.Context()).SetRoute(reqlog.HandlerDashboard, r.Pattern, r.Pattern)
	// Otherwise a page could make its visitors send reports, each with a rate limit of their own.
	if d.crossOrigin.Check(r) != nil {
		d.refuseReport(w, r, nil, httpx.NewError(http.StatusForbidden, "that form was sent from another site"))
		return
	}
	inputs, err := readReportForm(r)
	if err == nil {
		err = d.Reports.Submit(r.Context(), reports.Submission{
			Link:   inputs.Get("link"),
			Reason: inputs.Get("reason"),
			Host:   r.Host,
			From:   httpx.ClientAddress(r),
		})
	}
	if err != nil {
		d.refuseReport(w, r, inputs, err)
		return
	}
	d.sendVisitorPage(w, http.StatusOK, d.visitorPages.Reported())
}

// readReportForm returns the inputs of a POST. With an error, it returns as much of them as it has read.
func readReportForm(r *http.Request) (url.Values, error) {
	tooLarge := httpx.NewError(http.StatusRequestEntityTooLarge,
		"the form is over 64 KiB; shorten the reason to %d characters", abuse.MaxReasonLength)
	if err := httpx.BodyError(r); err != nil {
		if err.Status == http.StatusRequestEntityTooLarge {
			return nil, tooLarge
		}
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxReportBodyBytes+1))
	if err == nil && len(body) > maxReportBodyBytes {
		err = tooLarge
	}
	mediaType, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // Any other type counts as the usual one.
	if mediaType != "multipart/form-data" {
		return parseAsBrowsersDo(string(body)), err
	}
	if err != nil {
		return nil, err
	}
	form, err := multipart.NewReader(bytes.NewReader(body), params["boundary"]).ReadForm(maxReportBodyBytes)
	if err != nil {
		return nil, httpx.NewError(http.StatusBadRequest, "the form cannot be read; send it again")
	}
	return form.Value, nil
}

// parseAsBrowsersDo parses a form or a query. url.ParseQuery would drop an input with a ";" or a stray "%", both of
// which "curl -d" sends as they are.
func parseAsBrowsersDo(encoded string) url.Values {
	values := url.Values{}
	for pair := range strings.SplitSeq(strings.ReplaceAll(encoded, "+", " "), "&") {
		name, value, _ := strings.Cut(pair, "=")
		values.Add(name, string(link.AppendUnescaped(nil, value)))
	}
	return values
}

// refuseReport shows the form again, with what was typed and why it was not taken.
func (d *Dashboard) refuseReport(w http.ResponseWriter, r *http.Request, inputs url.Values, err error) {
	refused := httpx.HandleError(r.Context(), w.Header(), err)
	message := refused.Message
	if refused.Field != "" {
		message = "the " + refused.Field + " " + message
	}
	d.sendVisitorPage(w, refused.Status, d.visitorPages.Report(page.ReportForm{
		Link:       echoed(inputs.Get("link")),
		Reason:     echoed(inputs.Get("reason")),
		Error:      page.Sentence(message),
		ErrorInput: refused.Field,
	}))
}

func echoed(input string) string { return truncate(maxEchoedLength, abuse.CleanText(input)) }

func (d *Dashboard) sendVisitorPage(w http.ResponseWriter, status int, html string) {
	w.Header().Set("Content-Security-Policy", d.visitorPages.SecurityPolicy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, html)
}
