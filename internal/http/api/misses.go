package api

import (
	"context"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

func (a *API) registerMissRoutes() {
	register(a, route{
		id:      "listMisses",
		pattern: "GET /api/misses",
		summary: "List the unknown codes that were asked for most",
		needs:   authz.ReadMisses,
	}, a.listMisses)
}

// Miss is the JSON form of an unknown code that visitors have asked for.
type Miss struct {
	Code          string    `json:"code" doc:"A visitor's text. What cannot be seen is percent-encoded."`
	Domain        string    `json:"domain"`
	Visits        int64     `json:"visits"`
	LastVisitedAt time.Time `json:"lastVisitedAt"`
	Deleted       bool      `json:"deleted" doc:"The code is that of a deleted link."`
}

// ShowMiss returns the JSON form of a miss.
func ShowMiss(m link.Miss) Miss {
	return Miss{Code: m.Code, Domain: m.DomainName, Visits: m.Visits, LastVisitedAt: m.LastAt, Deleted: m.Deleted}
}

type listMissesInput struct {
	PageParams
	Domain string `query:"domain" doc:"Only the codes of this domain."`
}

func (a *API) listMisses(
	ctx context.Context, p auth.Principal, in *listMissesInput,
) (*jsonResponse[List[Miss]], error) {
	page, err := a.Misses.List(ctx, p, in.Domain, in.pageRequest())
	return respond(ListOf(page, ShowMiss), err)
}
