package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

func (a *API) addLinkRoutes() {
	add(a, operation{id: "createLink", route: "POST /api/links", summary: "Create a link", status: http.StatusCreated, creates: true}, a.createLink)
	answers := a.huma.OpenAPI().Paths["/api/links"].Post.Responses
	answers["200"] = &huma.Response{Description: "The link that was reused", Content: answers["201"].Content}
	add(a, operation{id: "createLinks", route: "POST /api/links/batch", summary: "Create up to 1,000 links", creates: true}, a.createLinks)
	add(a, operation{id: "listLinks", route: "GET /api/links", summary: "List links"}, a.listLinks)
	add(a, operation{id: "getLink", route: "GET /api/links/{code}", summary: "Read a link"}, a.getLink)
	add(a, operation{id: "editLink", route: "PATCH /api/links/{code}", summary: "Edit a link: an absent field stays, and null clears"}, a.editLink)
	add(a, operation{id: "deleteLink", route: "DELETE /api/links/{code}", summary: "Delete a link", status: http.StatusNoContent}, a.deleteLink)
	add(a, operation{id: "listTags", route: "GET /api/tags", summary: "List the caller's tags"}, a.listTags)
}

// LinkParams name a link.
type LinkParams struct {
	Code   string `path:"code" doc:"As one percent-encoded segment: docs%2Fsetup."`
	Domain string `query:"domain" doc:"The default domain, unless given."`
}

func (p LinkParams) ref() link.Ref { return link.Ref{Domain: p.Domain, Code: p.Code} }

type created struct {
	Status int
	Body   Link
}

func (a *API) createLink(ctx context.Context, c auth.Principal, in *jsonBody[newLink]) (*created, error) {
	request, err := in.body.request()
	if err != nil {
		return nil, err
	}
	results, err := a.Links.CreateBatch(ctx, c, []links.CreateRequest{request})
	if err != nil {
		return nil, err
	}
	switch result := results[0]; {
	case result.Err != nil:
		return nil, result.Err
	case result.Reused:
		return &created{http.StatusOK, a.showLink(result.Link)}, nil
	default:
		return &created{http.StatusCreated, a.showLink(result.Link)}, nil
	}
}

type listLinksInput struct {
	Search string `query:"q" doc:"Part of the code, target, title or a tag, in any case."`
	Tag    string `query:"tag"`
	Domain string `query:"domain"`
	Owner  string `query:"owner" doc:"An admin sees everybody's links, unless this is given."`
	Status string `query:"status" enum:"active,scheduled,expired,exhausted,disabled,blocked,suspended"`
	Sort   string `query:"sort" enum:"created,clicks" default:"created" doc:"Newest first, or most clicked first."`
	PageParams
}

func (a *API) listLinks(ctx context.Context, c auth.Principal, in *listLinksInput) (*reply[List[Link]], error) {
	page, err := a.Links.List(ctx, c, links.ListRequest{
		Filter: links.Filter{Search: in.Search, Domain: in.Domain, Owner: in.Owner},
		Tag:    in.Tag,
		Status: in.Status,
		Sort:   in.Sort,
		Page:   in.paging(),
	})
	return replyWith(ListOf(page, a.showLink), err)
}

func (a *API) getLink(ctx context.Context, c auth.Principal, in *LinkParams) (*reply[Link], error) {
	l, err := a.Links.Get(ctx, c, in.ref())
	if err != nil {
		return nil, err
	}
	return &reply[Link]{a.showLink(l)}, nil
}

type editLinkInput struct {
	LinkParams
	jsonBody[linkChange]
}

func (a *API) editLink(ctx context.Context, c auth.Principal, in *editLinkInput) (*reply[Link], error) {
	fields, err := in.body.with(in.body.URL.Change())
	if err != nil {
		return nil, err
	}
	l, err := a.Links.Edit(ctx, c, in.ref(), fields)
	if err != nil {
		return nil, err
	}
	return &reply[Link]{a.showLink(l)}, nil
}

func (a *API) deleteLink(ctx context.Context, c auth.Principal, in *LinkParams) (*struct{}, error) {
	return nil, a.Links.Delete(ctx, c, in.ref())
}

type tag struct {
	Name  string `json:"name"`
	Links int64  `json:"links" doc:"How many links bear it."`
}

func (a *API) listTags(ctx context.Context, c auth.Principal, in *PageParams) (*reply[List[tag]], error) {
	page, err := a.Tags.List(ctx, c, in.paging())
	return replyWith(ListOf(page, func(t sqldb.Tag) tag { return tag(t) }), err)
}
