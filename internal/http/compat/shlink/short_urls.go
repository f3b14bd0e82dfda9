package shlink

import (
	"net/http"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/links"
)

// shortURL is a link in Shlink's JSON form.
type shortURL struct {
	ShortCode        string        `json:"shortCode"`
	ShortURL         string        `json:"shortUrl"`
	LongURL          string        `json:"longUrl"`
	DateCreated      time.Time     `json:"dateCreated"`
	VisitsSummary    visitsSummary `json:"visitsSummary"`
	Tags             []string      `json:"tags"`
	Meta             meta          `json:"meta"`
	Domain           *string       `json:"domain"` // null for the default domain
	Title            *string       `json:"title"`
	Crawlable        bool          `json:"crawlable"`
	ForwardQuery     bool          `json:"forwardQuery"`
	HasRedirectRules bool          `json:"hasRedirectRules"`
}

type meta struct {
	ValidSince *time.Time `json:"validSince"`
	ValidUntil *time.Time `json:"validUntil"`
	MaxVisits  *int64     `json:"maxVisits"`
}

// showLink returns a link in Shlink's form. Times are in whole seconds, as in Shlink, because strict clients cannot
// parse a fraction.
func (a *API) showLink(l *link.Link) shortURL {
	options := l.Opts()
	return shortURL{
		ShortCode:     l.Code,
		ShortURL:      a.Domains.ShortURL(l),
		LongURL:       l.URL,
		DateCreated:   l.CreatedAt.Truncate(time.Second),
		VisitsSummary: summarizeVisits(l.Clicks, l.Bots),
		Tags:          append([]string{}, l.Tags...),
		Meta: meta{
			ValidSince: httpx.OrNull(options.StartsAt.Truncate(time.Second)),
			ValidUntil: httpx.OrNull(l.ExpiresAt.Truncate(time.Second)),
			MaxVisits:  httpx.OrNull(options.MaxClicks),
		},
		Domain:           httpx.OrNull(l.DomainName),
		Title:            httpx.OrNull(l.Title),
		Crawlable:        true, // Atajo's robots.txt allows every short link.
		ForwardQuery:     options.ForwardQuery,
		HasRedirectRules: options.HasRulesOrSplit(),
	}
}

func (a *API) createShortURL(r *request) (any, error) {
	var body createBody
	if err := readJSONOrForm(r.Request, &body); err != nil {
		return nil, err
	}
	create, err := body.createRequest(a.CodeLength)
	if err != nil {
		return nil, err
	}
	l, err := a.createLink(r, create)
	if errs.KindOf(err) == errs.KindConflict && create.Alias != nil {
		subject := errorSubject{CustomSlug: *create.Alias, Domain: create.Domain}
		return nil, &typedError{name: "non-unique-slug", subject: subject, err: err}
	}
	if err != nil {
		return nil, err
	}
	return a.showLink(l), nil
}

// createLink creates a link that forwards the query of a visit unless the request says otherwise, which is Shlink's
// default. That default does not apply to anonymous requests, because they may create only links without options.
func (a *API) createLink(r *request, create links.CreateRequest) (*link.Link, error) {
	if create.ForwardQuery == nil && !r.principal.Anonymous() {
		create.ForwardQuery = new(true)
	}
	reqlog.FromContext(r.Context()).SetNewLink(create.Domain, create.Alias)
	return a.Links.Create(r.Context(), r.principal, create)
}

// shorten creates a link from the query of a GET, for clients that can do no more than fetch a URL.
func (a *API) shorten(r *request) (any, error) {
	// A GET route also matches HEAD, which must create nothing.
	if r.Method != http.MethodGet {
		return unknownRoute(r)
	}
	l, err := a.createLink(r, links.CreateRequest{
		Fields: links.Fields{URL: httpx.OrNull(r.query.Get("longUrl"))},
		Domain: domainName(r.query.Get("domain")),
	})
	if err != nil {
		return nil, err
	}
	if wantsPlainText(r) {
		return a.Domains.ShortURL(l), nil
	}
	return a.showLink(l), nil
}

// wantsPlainText reports whether a request asks for text instead of JSON. The parameter format overrides Accept.
func wantsPlainText(r *request) bool {
	if r.query.Has("format") {
		return strings.EqualFold(r.query.Get("format"), "txt")
	}
	return strings.HasPrefix(strings.ToLower(r.Header.Get("Accept")), "text/plain")
}

func (a *API) getShortURL(r *request, ref link.Ref) (any, error) {
	l, err := a.Links.Get(r.Context(), r.principal, ref)
	if err != nil {
		return nil, err
	}
	return a.showLink(l), nil
}

func (a *API) editShortURL(r *request, ref link.Ref) (any, error) {
	var body editBody
	if err := httpx.ReadJSON(r.Request, &body); err != nil {
		return nil, err
	}
	// Shlink's web client repeats the link's domain in the body, so only a different domain is an error.
	if body.Domain != "" && !strings.EqualFold(domainName(body.Domain), ref.Domain) {
		return nil, errs.Invalid("domain",
			"a short URL cannot move to another domain; name its own in the query, as ?domain=")
	}
	fields, err := body.serviceFields()
	if err != nil {
		return nil, err
	}
	if fields.Tags != nil {
		fields.Tags, err = a.editedTags(r, ref, *fields.Tags)
		if err != nil {
			return nil, err
		}
	}
	l, err := a.Links.Edit(r.Context(), r.principal, ref, fields)
	if err != nil {
		return nil, err
	}
	return a.showLink(l), nil
}

func (a *API) deleteShortURL(r *request, ref link.Ref) (any, error) {
	return nil, a.Links.Delete(r.Context(), r.principal, ref)
}
