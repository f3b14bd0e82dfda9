package api

import (
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

func (a *API) registerTagRoutes() {
	register(a, route{
		id:      "listTags",
		pattern: "GET /api/tags",
		summary: "List the tags of the caller or of a team",
		needs:   authz.ReadLinks,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
	}, a.listTags)
}

type tag struct {
	Name  string `json:"name"`
	Links int64  `json:"links" doc:"How many links bear it."`
}

func showTag(t sqldb.Tag) tag { return tag(t) }

type listTagsInput struct {
	Owner string `query:"owner" doc:"A user or a team. The caller, unless given."`
	PageParams
}

func (a *API) listTags(ctx context.Context, p auth.Principal, in *listTagsInput) (*jsonResponse[List[tag]], error) {
	page, err := a.Tags.List(ctx, p, in.Owner, in.pageRequest())
	return respond(ListOf(page, showTag), err)
}
