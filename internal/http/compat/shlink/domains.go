package shlink

import (
	"cmp"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/httpx"
	"atajo/internal/service/domains"
)

// domainName returns the services' name for a domain, which is empty for the default one.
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

// redirects shows notFoundUrl twice: to Atajo, every unknown path is an unknown code.
type redirects struct {
	BaseURL         *string `json:"baseUrlRedirect"`
	Regular404      *string `json:"regular404Redirect"`
	InvalidShortURL *string `json:"invalidShortUrlRedirect"`
}

func redirectsOf(d link.Domain) redirects {
	return redirects{BaseURL: httpx.OrNull(d.RootURL), Regular404: httpx.OrNull(d.NotFoundURL), InvalidShortURL: httpx.OrNull(d.NotFoundURL)}
}

// listDomains has no default redirects, since no domain inherits any.
func (a *API) listDomains(c *call) (any, error) {
	all, err := paging.All(func(request paging.Request) (paging.Page[link.Domain], error) {
		return a.Domains.List(c.caller, request)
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

func (a *API) editRedirects(c *call) (any, error) {
	var body struct {
		Domain          string                 `json:"domain"`
		BaseURL         httpx.Optional[string] `json:"baseUrlRedirect"`
		Regular404      httpx.Optional[string] `json:"regular404Redirect"`
		InvalidShortURL httpx.Optional[string] `json:"invalidShortUrlRedirect"`
	}
	switch err := httpx.ReadJSON(c.Request, &body); {
	case err != nil:
		return nil, err
	case body.Domain == "":
		return nil, errs.Invalid("domain", "is required; name the domain whose redirects are to change")
	case body.Regular404.Sent && body.InvalidShortURL.Sent && body.Regular404.OrZero() != body.InvalidShortURL.OrZero():
		return nil, errs.Invalid("regular404Redirect", "Atajo has one address for all that is not found; give the same as invalidShortUrlRedirect")
	}
	d, err := a.Domains.Edit(c.Context(), c.caller, domainName(body.Domain), domains.Fields{
		RootURL: body.BaseURL.Change(), NotFoundURL: cmp.Or(body.InvalidShortURL.Change(), body.Regular404.Change()),
	})
	if errs.KindOf(err) == errs.KindNotFound {
		err = &kindError{err, "domain-not-found", subject{Domain: body.Domain}}
	}
	return redirectsOf(d), err
}
