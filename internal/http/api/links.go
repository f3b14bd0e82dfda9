package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
)

func (a *API) registerLinkRoutes() {
	register(a, route{
		id:      "createLink",
		pattern: "POST /api/links",
		summary: "Create a link",
		needs:   authz.CreateLinks,
		errors: []errs.Code{
			errs.CodeAliasTaken, errs.CodeAliasReserved, errs.CodeHostBlocked, errs.CodeExternalIDTaken,
		},
		status:       http.StatusCreated,
		createsLinks: true,
	}, withQuota(a, a.createLink, ownerOfCreate))
	documentIdempotencyKey[Link](a, "/api/links", "201")
	// huma documents only one status of success for each route.
	responses := a.huma.OpenAPI().Paths["/api/links"].Post.Responses
	responses["200"] = &huma.Response{
		Description: "The link that was reused",
		Headers:     responses["201"].Headers,
		Content:     responses["201"].Content,
	}

	register(a, route{
		id:           "createLinks",
		pattern:      "POST /api/links/batch",
		summary:      "Create up to 1,000 links",
		needs:        authz.CreateLinks,
		errors:       []errs.Code{errs.CodeBatchExceedsLimit},
		createsLinks: true,
	}, withQuota(a, a.createLinks, ownersOfBatch))
	documentIdempotencyKey[batchResults](a, "/api/links/batch", "200")
	register(a, route{
		id:      "listLinks",
		pattern: "GET /api/links",
		summary: "List links",
		needs:   authz.ReadLinks,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
	}, a.listLinks)
	register(a, route{
		id:      "getLink",
		pattern: "GET /api/links/{code}",
		summary: "Read a link",
		needs:   authz.ReadLinks,
	}, a.getLink)
	register(a, route{
		id:      "editLink",
		pattern: "PATCH /api/links/{code}",
		summary: "Edit a link: an absent field stays, and null clears",
		needs:   authz.EditLinks,
		errors:  []errs.Code{errs.CodeHostBlocked, errs.CodeExternalIDTaken},
	}, a.editLink)
	register(a, route{
		id:      "deleteLink",
		pattern: "DELETE /api/links/{code}",
		summary: "Delete a link",
		needs:   authz.EditLinks,
		status:  http.StatusNoContent,
	}, a.deleteLink)
	for _, method := range []string{http.MethodGet, http.MethodPatch, http.MethodDelete} {
		a.documentIfMatch(method + " /api/links/{code}")
	}
}

// LinkParams are the parameters that identify a link.
type LinkParams struct {
	Code   string `path:"code" doc:"As one percent-encoded segment: docs%2Fsetup."`
	Domain string `query:"domain" doc:"The default domain, unless given."`
}

func (p LinkParams) ref() link.Ref { return link.Ref{Domain: p.Domain, Code: p.Code} }

type createLinkOutput struct {
	Status      int    // 201 for a new link, and 200 for one that was reused
	ETag        string `header:"ETag" doc:"The link's version in double quotes, for If-Match."`
	Replayed    string `header:"Idempotent-Replayed" doc:"true if this is the answer to an earlier request."`
	ContentType string `header:"Content-Type"`
	Body        any    // a Link, or its JSON as a []byte
}

func (a *API) createLink(ctx context.Context, p auth.Principal, in *createLinkInput) (*createLinkOutput, error) {
	request, err := in.body.createRequest()
	if err != nil {
		return nil, err
	}
	reqlog.FromContext(ctx).SetNewLink(request.Domain, request.Alias)
	if in.key != "" {
		return a.createLinkOnce(ctx, p, in, request)
	}
	// Unlike Create, CreateBatch says whether the link was reused.
	results, err := a.Links.CreateBatch(ctx, p, []links.CreateRequest{request})
	if err != nil {
		return nil, err
	}
	return a.showCreated(results[0])
}

func (a *API) showCreated(result links.CreateResult) (*createLinkOutput, error) {
	if result.Err != nil {
		return nil, result.Err
	}
	status := http.StatusCreated
	if result.Reused {
		status = http.StatusOK
	}
	return &createLinkOutput{Status: status, ETag: entityTag(result.Link), Body: a.showLink(result.Link)}, nil
}

type listLinksInput struct {
	Search string `query:"q" doc:"Words that are each part of the code, a target, the title or a tag."`
	Domain string `query:"domain"`
	Owner  string `query:"owner" doc:"A user or a team. Without it: your own links, or everybody's for an admin."`
	Status string `query:"status" enum:"active,scheduled,expired,exhausted,disabled,blocked,suspended"`
	Sort   string `query:"sort" enum:"created,clicks" default:"created" doc:"Newest first, or most clicked first."`
	LinkFilterParams
	PageParams
}

func (a *API) listLinks(ctx context.Context, p auth.Principal, in *listLinksInput) (*jsonResponse[List[Link]], error) {
	criteria, err := in.criteria(ctx)
	if err != nil {
		return nil, err
	}
	page, err := a.Links.List(ctx, p, links.ListRequest{
		Filter:   links.Filter{Search: in.Search, Domain: in.Domain, Owner: in.Owner},
		Criteria: criteria,
		Status:   in.Status,
		Sort:     in.Sort,
		Page:     in.pageRequest(),
	})
	return respond(ListOf(page, func(l *link.Link) Link { return ShowLinkTo(p, l, a.Services) }), err)
}

func (a *API) getLink(ctx context.Context, p auth.Principal, in *LinkParams) (*linkResponse, error) {
	precondition, err := ifMatch(ctx)
	if err != nil {
		return nil, err
	}
	l, err := a.Links.Get(ctx, p, in.ref())
	if err != nil {
		return nil, err
	}
	return a.respondWithLink(p, l, precondition(l))
}

type editLinkInput struct {
	LinkParams
	jsonBody[linkChange]
}

func (a *API) editLink(ctx context.Context, p auth.Principal, in *editLinkInput) (*linkResponse, error) {
	precondition, err := ifMatch(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := in.body.serviceFields(in.body.URL.Change())
	if err != nil {
		return nil, err
	}
	l, err := a.Links.EditIf(ctx, p, in.ref(), fields, precondition)
	return a.respondWithLink(p, l, err)
}

func (a *API) deleteLink(ctx context.Context, p auth.Principal, in *LinkParams) (*noContent, error) {
	precondition, err := ifMatch(ctx)
	if err != nil {
		return nil, err
	}
	return nil, a.Links.DeleteIf(ctx, p, in.ref(), precondition)
}
