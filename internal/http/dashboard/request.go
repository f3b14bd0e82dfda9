package dashboard

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/service/transfer"
)

// zoneCookie holds the IANA name of the browser's time zone. The script sets it.
const zoneCookie = "atajo_zone"

// request is one HTTP request to the dashboard, together with the means to answer it.
type request struct {
	dashboard *Dashboard
	ctx       context.Context
	http      *http.Request
	w         http.ResponseWriter

	session   string         // The session's token, which need not be valid.
	principal auth.Principal // The user who is signed in, or the anonymous principal.
	selected  selectedOwner  // Whose links the page is about.
	zone      *time.Location // The time zone in which pages show times.
	status    int            // The status with which render answers.
	warning   string         // Why a form was not acted on, if that was not the fault of its inputs.

	// form starts as the body of a POST, or the query of any other request. Templates fill their inputs from it, so
	// a handler sets values in it to prefill a form.
	form *form
	// uploads are the files that were posted with the form.
	uploads []transfer.UploadedFile
}

func newRequest(d *Dashboard, w http.ResponseWriter, httpRequest *http.Request) *request {
	r := &request{
		dashboard: d,
		ctx:       httpRequest.Context(),
		http:      httpRequest,
		w:         w,
		session:   readCookie(httpRequest, sessionCookie),
		zone:      loadZoneOrUTC(readCookie(httpRequest, zoneCookie)),
		status:    http.StatusOK,
		form:      &form{Values: httpRequest.URL.Query()},
	}
	if r.isPost() {
		// An input that cannot be parsed counts as missing, and the error for that names the input.
		_ = httpRequest.ParseForm()
		r.form.Values = httpRequest.PostForm
	}
	if isUpload(httpRequest) {
		r.form.Values, r.uploads = readUpload(httpRequest)
	}
	return r
}

func (r *request) isPost() bool { return r.http.Method == http.MethodPost }

// returnPath returns the page to go back to, which the form names in its "back" input. To prevent an open redirect,
// it returns fallback unless that input is the path of a dashboard page.
func (r *request) returnPath(fallback string) string {
	path := r.form.Get("back")
	if !isDashboardPath(path) {
		return fallback
	}
	return path
}

// referringPage returns the path and query of the dashboard page that the request came from, or else homePath.
func (r *request) referringPage() string {
	referrer, err := url.Parse(r.http.Referer())
	if err != nil || referrer.Host != r.http.Host || !isDashboardPath(referrer.RequestURI()) {
		return homePath
	}
	return referrer.RequestURI()
}

// isDashboardPath reports whether a browser that follows path, which may have a query, stays within the dashboard.
func isDashboardPath(path string) bool {
	parsed, err := url.ParseRequestURI(path)
	if err != nil || !strings.HasPrefix(path, homePath) || strings.ContainsAny(path, `\# `) {
		return false
	}
	// A browser resolves "/-/../abc" to the short link "/abc", which may lead anywhere.
	for segment := range strings.SplitSeq(parsed.EscapedPath(), "/") {
		if name, _ := url.PathUnescape(segment); name == ".." {
			return false
		}
	}
	return true
}

// loadZoneOrUTC returns the time zone with an IANA name. For an unknown name it returns UTC, and also for "Local",
// which would mean the server's own zone.
func loadZoneOrUTC(name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return time.UTC
	}
	return zone
}

// setParams changes a query. The arguments alternate between a name and its value. An empty value removes the
// parameter.
func setParams(query url.Values, namesAndValues ...string) {
	for pair := range slices.Chunk(namesAndValues, 2) {
		name := pair[0]
		value := pair[1]
		if value == "" {
			query.Del(name)
		} else {
			query.Set(name, value)
		}
	}
}

// withQuery joins a path and a query. It leaves out the "?" if the query is empty.
func withQuery(path string, query url.Values) string {
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
