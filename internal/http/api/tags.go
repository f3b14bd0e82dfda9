package api

import (
	"context"

	"atajo/internal/core/auth"
	"atajo/internal/storage/sqldb"
)

func (a *API) registerTagRoutes() {
	register(a, route{
		id:      "listTags",
		pattern: "GET /api/tags",
		summary: "List the caller's tags",
	}, a.listTags)
}

type tag struct {
	Name  string `json:"name"`
	Links int64  `json:"links" doc:"How many links bear it."`
}

func showTag(t sqldb.Tag) tag { return tag(t) }

func (a *API) listTags(ctx context.Context, p auth.Principal, in *PageParams) (*jsonResponse[List[tag]], error) {
	page, err := a.Tags.List(ctx, p, in.pageRequest())
	return respond(ListOf(page, showTag), err)
}
