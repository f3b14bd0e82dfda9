// Package redirect answers visits to short links. Package server offers each
// request on the public port to a Handler, which finds the link through package
// resolve, redirects the visitor, and hands the click to package ingest.
//
// This is the hot path. A visit to a cached link does no I/O, allocates nothing and touches no memory that all cores
// write, unless the link has a form or a click limit, or forwards a path. The package knows nothing of connections: it
// turns a Request into a Response, so the server's fast path and net/http give the same answers.
//
// handler.go routes a request, and visit.go finds the link and answers for a plain one. Links with options continue in
// options.go. Those with a form go on to password.go or confirm.go, which share submission.go. The redirects and pages
// that they send are in answers.go, and cors.go has what lets pages on other origins follow a redirect.
// methods.go has what links with the status 307 or 308 do with other methods than GET.
// not_found.go answers a visit that leads nowhere.
package redirect

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/resolve"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/service/misses"
	"atajo/internal/service/suggestions"
)

const (
	// maxOpenFormsPerMinute is how many forms a node records for links
	// that anybody may open. See mayRecordForm.
	maxOpenFormsPerMinute = 300

	dashboardPath = "/-/"
)

// Config holds the dependencies and settings of a Handler.
type Config struct {
	Resolver  *resolve.Resolver
	Links     *links.Service
	Tracker   *ingest.Tracker
	Countries ingest.Locator // may be nil
	Metrics   prometheus.Registerer

	// Misses counts the visits to unknown codes.
	Misses *misses.Service
	// BaseURL is needed only with HasCertificate, or for a domain with Suggest.
	BaseURL link.BaseURL
	// The next four are needed only for a domain with Suggest. AuthHeader names the header in which the proxies give
	// the user's name, and is empty if they do not.
	Suggestions *suggestions.Service
	Sessions    *accounts.Sessions
	SignOn      *accounts.SignOn
	AuthHeader  string

	// DefaultHost is the host of the base URL, without a port.
	DefaultHost string
	// HasCertificate reports whether the server's HTTPS port can serve a host. It is nil if there is no such port.
	HasCertificate func(host string) bool
	// PublicHome leaves "/" to the app handler, instead of redirecting it to the
	// dashboard.
	PublicHome bool
	// Proxies are the peers whose forwarding headers are trusted.
	Proxies visitor.Proxies
	// CountryHeader names the header in which the proxies give the client's
	// country. It is empty if they do not.
	CountryHeader string
	// NotFoundRate is how many unknown codes one public address may ask for.
	NotFoundRate ratelimit.Rate
}

// Handler answers visits to short links. It is safe for concurrent use.
type Handler struct {
	config          Config
	metrics         *metrics
	pages           *pages
	notFoundLimiter *notFoundLimiter
	openFormLimiter *ratelimit.Buckets // has one bucket, for the whole node
}

// NewHandler returns a Handler, and registers its metrics.
func NewHandler(config Config) *Handler {
	return &Handler{
		config:          config,
		metrics:         newMetrics(config.Metrics),
		pages:           newPages(),
		notFoundLimiter: newNotFoundLimiter(config.NotFoundRate),
		openFormLimiter: ratelimit.NewBuckets(ratelimit.Rate{N: maxOpenFormsPerMinute, Per: time.Minute}, 1),
	}
}

// exchange is a request, its response, and what Serve has found out. It lives on Serve's stack.
type exchange struct {
	*Request
	response *Response
	query    string
	// addedPath is what follows the code of a link that forwards paths, as the visitor wrote it.
	addedPath string
	policy    *link.Policy // read once, so that the whole request sees one version
	domain    *link.Domain // nil if the policy does not serve the request's host
}

// Serve fills in the response to a request, which must be empty. It returns false, with no effect, if the request is
// for the app handler. That is decided on the path as it was sent, before any unescaping or normalization.
// It also returns false if Request.BodyOmitted is set and the link does not pass the request on.
func (h *Handler) Serve(request *Request, response *Response) (handled bool) {
	path, query := request.splitURI()
	if link.Reserved(path) {
		return false
	}
	policy := h.config.Resolver.Policy()
	r := &exchange{
		Request:  request,
		response: response,
		query:    query,
		policy:   policy,
		domain:   policy.DomainOf(request.Host, h.config.DefaultHost),
	}

	// A link's form is posted to the link's own path.
	isUsualMethod := r.isRead() || (r.Method == http.MethodPost && path != "")
	switch {
	case r.BodyOmitted:
		if _, answered := h.tryPassOn(r, path); !answered {
			return false
		}
	case !isUsualMethod && r.isPreflight():
		answerPreflight(response)
		return true
	case !isUsualMethod:
		if !h.serveOtherMethod(r, path) {
			return true
		}
	case r.domain == nil:
		h.showPage(response, http.StatusNotFound, h.pages.notFound)
	case path == "":
		return h.serveRoot(r)
	default:
		h.serveVisit(r, path)
	}
	h.metrics.observe(response.Status, time.Since(r.Time))
	return true
}

// serveRoot answers a request for "/", unless that is for the app handler.
func (h *Handler) serveRoot(r *exchange) (handled bool) {
	if location := r.policy.RootLocation(r.domain, r.Host); location != "" {
		redirectTo(r, location)
		return true
	}
	if h.config.PublicHome {
		return false
	}
	redirectTo(r, dashboardPath)
	return true
}
