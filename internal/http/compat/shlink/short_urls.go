package shlink

import (
	"net/http"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

// shortURL is a link as Shlink shows it.
type shortURL struct {
	ShortCode        string        `json:"shortCode"`
	ShortURL         string        `json:"shortUrl"`
	LongURL          string        `json:"longUrl"`
	DateCreated      time.Time     `json:"dateCreated"`
	VisitsSummary    visitsSummary `json:"visitsSummary"`
	Tags             []string      `json:"tags"`
	Meta             meta          `json:"meta"`
	Domain           *string       `json:"domain"` // null for the default one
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

// show gives times in whole seconds, as Shlink does: strict clients read no fraction.
func (a *API) show(links ...*link.Link) []shortURL {
	shown := make([]shortURL, len(links))
	for i, l := range links {
		o := l.Opts()
		shown[i] = shortURL{
			ShortCode:     l.Code,
			ShortURL:      a.Domains.ShortURL(l),
			LongURL:       l.URL,
			DateCreated:   l.CreatedAt.Truncate(time.Second),
			VisitsSummary: summaryOf(l.Clicks, l.Bots),
			Tags:          append([]string{}, l.Tags...),
			Meta: meta{
				ValidSince: httpx.OrNull(o.StartsAt.Truncate(time.Second)),
				ValidUntil: httpx.OrNull(l.ExpiresAt.Truncate(time.Second)),
				MaxVisits:  httpx.OrNull(o.MaxClicks),
			},
			Domain:           httpx.OrNull(l.DomainName),
			Title:            httpx.OrNull(l.Title),
			Crawlable:        true, // robots.txt shuts out no short link
			ForwardQuery:     o.ForwardQuery,
			HasRedirectRules: o.HasRulesOrSplit(),
		}
	}
	return shown
}

// showOne takes the results of a call to manage.
func (a *API) showOne(l *link.Link, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return a.show(l)[0], nil
}

func (a *API) createShortURL(c *call) (any, error) {
	var body creation
	if err := httpx.ReadJSON(c.Request, &body); err != nil {
		return nil, err
	}
	request, err := body.request(a.CodeLength)
	if err != nil {
		return nil, err
	}
	if body.FindIfExists {
		request.FindExisting = &links.FindExisting{AnyForwardQuery: request.ForwardQuery == nil}
	}
	l, err := a.create(c, request)
	if errs.KindOf(err) == errs.KindConflict && request.Alias != nil {
		err = &kindError{err, "non-unique-slug", subject{CustomSlug: *request.Alias, Domain: request.Domain}}
	}
	return a.showOne(l, err)
}

// create makes a link that forwards the query unless the request says not to, as
// Shlink does. Callers without a key can make only plain links.
func (a *API) create(c *call, request links.CreateRequest) (*link.Link, error) {
	if request.ForwardQuery == nil && !c.caller.Anonymous() {
		request.ForwardQuery = new(true)
	}
	return a.Links.Create(c.Context(), c.caller, request)
}

// shorten is for clients that can only fetch a URL.
func (a *API) shorten(c *call) (any, error) {
	if c.Method != http.MethodGet { // a HEAD must create nothing
		return noRoute(c)
	}
	l, err := a.create(c, links.CreateRequest{
		Fields: links.Fields{URL: httpx.OrNull(c.query.Get("longUrl"))}, Domain: domainName(c.query.Get("domain")),
	})
	asText := strings.HasPrefix(strings.ToLower(c.Header.Get("Accept")), "text/plain")
	if c.query.Has("format") {
		asText = strings.EqualFold(c.query.Get("format"), "txt")
	}
	if err == nil && asText {
		return a.Domains.ShortURL(l), nil
	}
	return a.showOne(l, err)
}

// onLink makes a handler for the routes under one short URL. Clients leave the
// slashes in a code bare, so only the end of the path tells those routes apart.
// That end always wins: a request to delete the visits of "docs" must never
// delete the link "docs/visits", which is reached as "docs%2Fvisits".
func onLink(handle func(*call, link.Ref) (any, error)) handler {
	return func(c *call) (any, error) {
		switch _, path, _ := strings.Cut(c.URL.EscapedPath(), "/short-urls/"); {
		case strings.HasSuffix(path, "/visits"):
			return noSingleVisits(c)
		case strings.HasSuffix(path, "/redirect-rules"):
			return noRedirectRules(c)
		}
		ref := link.Ref{Domain: domainName(c.query.Get("domain")), Code: c.PathValue("code")}
		body, err := handle(c, ref)
		if errs.KindOf(err) == errs.KindNotFound {
			err = &kindError{err, "short-url-not-found", subject{ShortCode: ref.Code, Domain: ref.Domain}}
		}
		return body, err
	}
}

func (a *API) getShortURL(c *call, ref link.Ref) (any, error) {
	l, err := a.Links.Get(c.Context(), c.caller, ref)
	return a.showOne(l, err)
}

func (a *API) editShortURL(c *call, ref link.Ref) (any, error) {
	var body edition
	if err := httpx.ReadJSON(c.Request, &body); err != nil {
		return nil, err
	}
	// The web client repeats the link's domain in the body.
	if body.Domain != "" && !strings.EqualFold(domainName(body.Domain), ref.Domain) {
		return nil, errs.Invalid("domain", "a short URL cannot move to another domain; name its own in the query, as ?domain=")
	}
	fields, err := body.fields()
	if err != nil {
		return nil, err
	}
	l, err := a.Links.Edit(c.Context(), c.caller, ref, fields)
	return a.showOne(l, err)
}

func (a *API) deleteShortURL(c *call, ref link.Ref) (any, error) {
	return nil, a.Links.Delete(c.Context(), c.caller, ref)
}
