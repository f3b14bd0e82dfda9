package api

import (
	"context"
	"net/http"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/domains"
)

func (a *API) registerDomainRoutes() {
	register(a, route{
		id:      "createDomain",
		pattern: "POST /api/domains",
		summary: "Add a domain",
		needs:   authz.ManageDomains,
		errors:  []errs.Code{errs.CodeNameTaken, errs.CodeHostBlocked},
		status:  http.StatusCreated,
	}, a.createDomain)
	register(a, route{
		id:      "listDomains",
		pattern: "GET /api/domains",
		summary: "List the domains",
		needs:   authz.ReadDomains,
	}, a.listDomains)
	register(a, route{
		id:      "getDomain",
		pattern: "GET /api/domains/{name}",
		summary: "Read a domain",
		needs:   authz.ReadDomains,
	}, a.getDomain)
	register(a, route{
		id:      "editDomain",
		pattern: "PATCH /api/domains/{name}",
		summary: "Edit a domain, or the default one",
		needs:   authz.ManageDomains,
		errors:  []errs.Code{errs.CodeHostBlocked},
	}, a.editDomain)
	register(a, route{
		id:      "deleteDomain",
		pattern: "DELETE /api/domains/{name}",
		summary: "Delete a domain that has no links",
		needs:   authz.ManageDomains,
		errors:  []errs.Code{errs.CodeHasLinks},
		status:  http.StatusNoContent,
	}, a.deleteDomain)
}

// Domain is the JSON form of a domain.
type Domain struct {
	Name        string  `json:"name"`
	Default     bool    `json:"default" doc:"The domain of the base URL, which also serves every unknown Host."`
	RootURL     *string `json:"rootUrl"`
	NotFoundURL *string `json:"notFoundUrl"`

	UnknownPathURL          *string       `json:"unknownPathUrl"`
	Suggest                 bool          `json:"suggest"`
	AppleAppSiteAssociation rawObject     `json:"appleAppSiteAssociation"`
	AssetLinks              rawObjectList `json:"assetLinks"`
}

// ShowDomain returns the JSON form of a domain.
func ShowDomain(d link.Domain) Domain {
	return Domain{
		Name:        d.Name,
		Default:     d.ID == link.DefaultDomain,
		RootURL:     httpx.OrNull(d.RootURL),
		NotFoundURL: httpx.OrNull(d.NotFoundURL),

		UnknownPathURL:          httpx.OrNull(d.UnknownPathURL),
		Suggest:                 d.Suggest,
		AppleAppSiteAssociation: rawObject{rawJSONOf(d.AppleAppSiteAssociation)},
		AssetLinks:              rawObjectList{rawJSONOf(d.AssetLinks)},
	}
}

// DomainFields are the fields of a domain that both a create and an edit may set.
type DomainFields struct {
	RootURL     optional[string] `json:"rootUrl,omitempty" doc:"Where / leads, instead of the dashboard."`
	NotFoundURL optional[string] `json:"notFoundUrl,omitempty" doc:"Where a visit goes instead of 404."`

	UnknownPathURL optional[string] `json:"unknownPathUrl,omitempty" doc:"Replaces notFoundUrl for /a/b; none for 404."`

	Suggest optional[bool] `json:"suggest,omitempty" doc:"Show signed-in people links like an unknown name."`

	AppleAppSiteAssociation rawObject `json:"appleAppSiteAssociation,omitempty" doc:"For iOS apps. 128 KiB at most."`

	AssetLinks rawObjectList `json:"assetLinks,omitempty" doc:"For Android apps. 128 KiB at most."`
}

func (f DomainFields) serviceFields() domains.Fields {
	return domains.Fields{
		RootURL:                 f.RootURL.Change(),
		NotFoundURL:             f.NotFoundURL.Change(),
		UnknownPathURL:          f.UnknownPathURL.Change(),
		Suggest:                 f.Suggest.Change(),
		AppleAppSiteAssociation: f.AppleAppSiteAssociation.change(),
		AssetLinks:              f.AssetLinks.change(),
	}
}

type newDomain struct {
	Name string `json:"name" example:"go.example.com"`
	DomainFields
}

func (a *API) createDomain(
	ctx context.Context, p auth.Principal, in *jsonBody[newDomain],
) (*jsonResponse[Domain], error) {
	d, err := a.Domains.Create(ctx, p, in.body.Name, in.body.serviceFields())
	return respond(ShowDomain(d), err)
}

func (a *API) listDomains(_ context.Context, p auth.Principal, in *PageParams) (*jsonResponse[List[Domain]], error) {
	page, err := a.Domains.List(p, in.pageRequest())
	return respond(ListOf(page, ShowDomain), err)
}

// DomainParams are the parameters that identify a domain.
type DomainParams struct {
	Name string `path:"name"`
}

func (a *API) getDomain(_ context.Context, p auth.Principal, in *DomainParams) (*jsonResponse[Domain], error) {
	d, err := a.Domains.Get(p, in.Name)
	return respond(ShowDomain(d), err)
}

type editDomainInput struct {
	DomainParams
	jsonBody[DomainFields]
}

func (a *API) editDomain(ctx context.Context, p auth.Principal, in *editDomainInput) (*jsonResponse[Domain], error) {
	d, err := a.Domains.Edit(ctx, p, in.Name, in.body.serviceFields())
	return respond(ShowDomain(d), err)
}

func (a *API) deleteDomain(ctx context.Context, p auth.Principal, in *DomainParams) (*noContent, error) {
	return nil, a.Domains.Delete(ctx, p, in.Name)
}
