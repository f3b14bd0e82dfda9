package api

import (
	"context"
	"net/http"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/domains"
)

func (a *API) addDomainRoutes() {
	add(a, operation{id: "createDomain", route: "POST /api/domains", summary: "Add a domain", status: http.StatusCreated}, a.createDomain)
	add(a, operation{id: "listDomains", route: "GET /api/domains", summary: "List the domains"}, a.listDomains)
	add(a, operation{id: "getDomain", route: "GET /api/domains/{name}", summary: "Read a domain"}, a.getDomain)
	add(a, operation{id: "editDomain", route: "PATCH /api/domains/{name}", summary: "Edit a domain, or the default one"}, a.editDomain)
	add(a, operation{id: "deleteDomain", route: "DELETE /api/domains/{name}", summary: "Delete a domain that has no links", status: http.StatusNoContent}, a.deleteDomain)
}

// Domain is a domain as the API shows it.
type Domain struct {
	Name        string  `json:"name"`
	Default     bool    `json:"default" doc:"The domain of the base URL, which also serves every unknown Host."`
	RootURL     *string `json:"rootUrl"`
	NotFoundURL *string `json:"notFoundUrl"`
}

// ShowDomain returns a domain in the form of the API.
func ShowDomain(d link.Domain) Domain {
	return Domain{Name: d.Name, Default: d.ID == link.DefaultDomain, RootURL: httpx.OrNull(d.RootURL), NotFoundURL: httpx.OrNull(d.NotFoundURL)}
}

// DomainFields are what both a create and an edit may set.
type DomainFields struct {
	RootURL     optional[string] `json:"rootUrl,omitempty" doc:"Where / leads, instead of the dashboard."`
	NotFoundURL optional[string] `json:"notFoundUrl,omitempty" doc:"Where a visit goes instead of 404."`
}

func (f DomainFields) change() domains.Fields {
	return domains.Fields{RootURL: f.RootURL.Change(), NotFoundURL: f.NotFoundURL.Change()}
}

type newDomain struct {
	Name string `json:"name" example:"go.example.com"`
	DomainFields
}

func (a *API) createDomain(ctx context.Context, c auth.Principal, in *jsonBody[newDomain]) (*reply[Domain], error) {
	d, err := a.Domains.Create(ctx, c, in.body.Name, in.body.change())
	return replyWith(ShowDomain(d), err)
}

func (a *API) listDomains(_ context.Context, c auth.Principal, in *PageParams) (*reply[List[Domain]], error) {
	page, err := a.Domains.List(c, in.paging())
	return replyWith(ListOf(page, ShowDomain), err)
}

// DomainParams name a domain.
type DomainParams struct {
	Name string `path:"name"`
}

func (a *API) getDomain(_ context.Context, c auth.Principal, in *DomainParams) (*reply[Domain], error) {
	d, err := a.Domains.Get(c, in.Name)
	return replyWith(ShowDomain(d), err)
}

type editDomainInput struct {
	DomainParams
	jsonBody[DomainFields]
}

func (a *API) editDomain(ctx context.Context, c auth.Principal, in *editDomainInput) (*reply[Domain], error) {
	d, err := a.Domains.Edit(ctx, c, in.Name, in.body.change())
	return replyWith(ShowDomain(d), err)
}

func (a *API) deleteDomain(ctx context.Context, c auth.Principal, in *DomainParams) (*struct{}, error) {
	return nil, a.Domains.Delete(ctx, c, in.Name)
}
