package shlink

import (
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/httpx"
	"atajo/internal/service/domains"
)

// domainName translates the name of a domain for the services. Shlink calls the default domain "DEFAULT", and they
// call it "".
func domainName(name string) string {
	if name == "DEFAULT" {
		return ""
	}
	return name
}

type domain struct {
	Domain    string    `json:"domain"`
	IsDefault bool      `json:"isDefault"`
	Redirects redirects `json:"redirects"`
}

// redirects says where a domain sends the visits that match no link. To Shlink a path of one segment is an invalid
// short URL, and one of several is a regular 404.
type redirects struct {
	BaseURL         *string `json:"baseUrlRedirect"`
	Regular404      *string `json:"regular404Redirect"`
	InvalidShortURL *string `json:"invalidShortUrlRedirect"`
}

func redirectsOf(d link.Domain) redirects {
	return redirects{
		BaseURL:         httpx.OrNull(d.RootURL),
		Regular404:      httpx.OrNull(d.URLForPaths()),
		InvalidShortURL: httpx.OrNull(d.NotFoundURL),
	}
}

// listDomains returns all domains. The default redirects are always null, because Atajo's domains inherit none.
func (a *API) listDomains(r *request) (any, error) {
	all, err := paging.All(func(page paging.Request) (paging.Page[link.Domain], error) {
		return a.Domains.List(r.principal, page)
	})
	if err != nil {
		return nil, err
	}
	var shown []domain
	for _, d := range all {
		shown = append(shown, domain{Domain: d.Name, IsDefault: d.ID == link.DefaultDomain, Redirects: redirectsOf(d)})
	}
	return object{"domains": object{"data": shown, "defaultRedirects": redirects{}}}, nil
}

type editRedirectsBody struct {
	Domain          string                 `json:"domain"`
	BaseURL         httpx.Optional[string] `json:"baseUrlRedirect"`
	Regular404      httpx.Optional[string] `json:"regular404Redirect"`
	InvalidShortURL httpx.Optional[string] `json:"invalidShortUrlRedirect"`
}

func (a *API) editRedirects(r *request) (any, error) {
	var body editRedirectsBody
	if err := httpx.ReadJSON(r.Request, &body); err != nil {
		return nil, err
	}
	if body.Domain == "" {
		return nil, errs.Invalid("domain", "is required; name the domain whose redirects are to change")
	}

	d, err := a.Domains.Edit(r.Context(), r.principal, domainName(body.Domain), domains.Fields{
		RootURL:        body.BaseURL.Change(),
		NotFoundURL:    body.InvalidShortURL.Change(),
		UnknownPathURL: body.Regular404.Change(),
		SeparatePaths:  true,
	})
	if errs.KindOf(err) == errs.KindNotFound {
		return nil, &typedError{name: "domain-not-found", subject: errorSubject{Domain: body.Domain}, err: err}
	}
	if err != nil {
		return nil, err
	}
	return redirectsOf(d), nil
}
