package api

import (
	"context"
	"net/http"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
	"atajo/internal/service/clicks"
	"atajo/internal/service/stats"
)

func (a *API) registerClickRoutes() {
	register(a, route{
		id:      "listLinkClicks",
		pattern: "GET /api/links/{code}/clicks",
		summary: "List a link's single clicks, newest first",
		needs:   authz.ReadStats,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
	}, a.listLinkClicks)
	register(a, route{
		id:      "listClicks",
		pattern: "GET /api/clicks",
		summary: "List the single clicks of all links that the caller may see, newest first",
		needs:   authz.ReadStats,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
	}, a.listClicks)
	register(a, route{
		id:      "eraseLinkClicks",
		pattern: "DELETE /api/links/{code}/clicks",
		summary: "Erase a link's single clicks, statistics and totals",
		needs:   authz.EditLinks,
		status:  http.StatusNoContent,
	}, a.eraseLinkClicks)

	register(a, route{
		id:      "exportClicks",
		pattern: "GET /api/clicks/export",
		summary: "Export single clicks, newest first",
		needs:   authz.ReadStats,
		errors:  []errs.Code{errs.CodeQueryTooBroad},
		content: binaryContent("text/csv", clicks.JSONLines.ContentType(), clicks.Parquet.ContentType()),
	}, a.exportClicks)
}

// ClickList is one page of single clicks.
type ClickList struct {
	List[clicks.Click]
	Notes []string `json:"notes,omitempty" doc:"Which clicks of the range are no longer kept, in words for a person."`
}

// ShowClicks returns the JSON form of a page of clicks.
func ShowClicks(page clicks.Page) ClickList {
	return ClickList{List: ListOf(page.Page, func(c clicks.Click) clicks.Click { return c }), Notes: page.Notes}
}

// ClickParams are the query parameters that choose the time range of single clicks.
type ClickParams struct {
	From string `query:"from" doc:"An RFC 3339 time, or a date. The oldest click that is kept, unless given."`
	To   string `query:"to" doc:"An RFC 3339 time, which is left out, or a date, which is included whole."`
	Zone string `query:"tz" default:"UTC" doc:"An IANA time zone, such as Europe/Madrid."`
}

func (p ClickParams) query(filter stats.Filter) clicks.Query {
	return clicks.Query{From: p.From, To: p.To, Zone: p.Zone, Filter: filter}
}

type linkClicksInput struct {
	LinkParams
	ClickParams
	PageParams
	FilterParams
}

func (a *API) listLinkClicks(
	ctx context.Context, p auth.Principal, in *linkClicksInput,
) (*jsonResponse[ClickList], error) {
	l, err := a.Links.Get(ctx, p, in.ref())
	if err != nil {
		return nil, err
	}
	page, err := a.Clicks.ListOfLink(ctx, p, l, in.query(in.Filter()), in.pageRequest())
	return respond(ShowClicks(page), err)
}

type clicksInput struct {
	Owner string `query:"owner" doc:"An admin sees everybody's clicks, unless this is given."`
	ClickParams
	PageParams
	ManyLinksFilterParams
}

func (a *API) listClicks(ctx context.Context, p auth.Principal, in *clicksInput) (*jsonResponse[ClickList], error) {
	page, err := a.Clicks.List(ctx, p, in.Owner, in.query(in.Filter()), in.pageRequest())
	return respond(ShowClicks(page), err)
}

func (a *API) eraseLinkClicks(ctx context.Context, p auth.Principal, in *LinkParams) (*noContent, error) {
	l, err := a.Links.Get(ctx, p, in.ref())
	if err != nil {
		return nil, err
	}
	return nil, a.Clicks.Erase(ctx, p, l)
}
