package shlink

import (
	"cmp"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/manage"
)

// domainName returns manage's name for a domain, which is empty for the default one.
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
	var domains []domain
	for paging := (manage.Paging{Limit: manage.MaxPageSize}); ; {
		found, err := a.Manager.Domains(c.caller, paging)
		if err != nil {
			return nil, err
		}
		for _, d := range found.Items {
			domains = append(domains, domain{Domain: d.Name, IsDefault: d.ID == link.DefaultDomain, Redirects: redirectsOf(d)})
		}
		if paging.Cursor = found.Next; paging.Cursor == "" {
			return object{"domains": object{"data": domains, "defaultRedirects": redirects{}}}, nil
		}
	}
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
	d, err := a.Manager.EditDomain(c.Context(), c.caller, domainName(body.Domain), manage.DomainFields{
		RootURL: body.BaseURL.Change(), NotFoundURL: cmp.Or(body.InvalidShortURL.Change(), body.Regular404.Change()),
	})
	if errs.KindOf(err) == errs.KindNotFound {
		err = &kindError{err, "domain-not-found", subject{Domain: body.Domain}}
	}
	return redirectsOf(d), err
}
