package api

import (
	"context"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/makers"
	"atajo/internal/service/stats"
	"atajo/internal/storage/sqldb"
)

func (a *API) registerMakerRoutes() {
	register(a, route{
		id:      "listMakers",
		pattern: "GET /api/makers",
		summary: "List the makers of anonymous links",
		needs:   authz.ManageMakers,
	}, a.listMakers)
	register(a, route{
		id:      "getMaker",
		pattern: "GET /api/makers/{maker}",
		summary: "Show a maker",
		needs:   authz.ManageMakers,
	}, a.getMaker)
	register(a, route{
		id:      "stopMaker",
		pattern: "POST /api/makers/{maker}/stop",
		summary: "Refuse a maker's new links, and lock all that it has made",
		needs:   authz.ManageMakers,
	}, a.stopMaker)
	register(a, route{
		id:      "allowMaker",
		pattern: "POST /api/makers/{maker}/allow",
		summary: "Lift a maker's refusal, and unlock its links if asked to",
		needs:   authz.ManageMakers,
	}, a.allowMaker)
}

// Maker is the JSON form of an address from which anonymous links were made.
type Maker struct {
	Maker        string     `json:"maker" example:"9f2c41d07be8a356" doc:"A keyed hash of the address."`
	Links        int64      `json:"links" doc:"How many links still have the hash."`
	FirstLinkAt  *time.Time `json:"firstLinkAt" doc:"When the oldest of those was made."`
	LastLinkAt   *time.Time `json:"lastLinkAt"`
	Refused      bool       `json:"refused" doc:"Whether its new links are refused."`
	RefusedUntil *time.Time `json:"refusedUntil"`
}

// ShowMaker returns the JSON form of a maker.
func ShowMaker(m sqldb.Maker) Maker {
	return Maker{
		Maker:        m.Hash,
		Links:        m.Links,
		FirstLinkAt:  httpx.OrNull(m.FirstLinkAt),
		LastLinkAt:   httpx.OrNull(m.LastLinkAt),
		Refused:      m.Refused(),
		RefusedUntil: httpx.OrNull(m.RefusedUntil),
	}
}

// MakerResult is the JSON form of a maker that has just been stopped or allowed.
type MakerResult struct {
	Maker
	Changed    int64       `json:"changed" doc:"How many links this request has locked, or unlocked."`
	Errors     []BulkError `json:"errors" nullable:"false" doc:"The first 100 links that could not be changed."`
	ErrorCount int64       `json:"errorCount" doc:"How many there are in all. The same request tries them again."`
}

// ShowMakerResult returns the JSON form of a result.
func ShowMakerResult(result makers.Result) MakerResult {
	bulk := ShowBulkResult(result.BulkResult, false)
	return MakerResult{
		Maker:      ShowMaker(result.Maker),
		Changed:    bulk.Changed,
		Errors:     bulk.Errors,
		ErrorCount: bulk.ErrorCount,
	}
}

type listMakersInput struct {
	PageParams
	Sort    string `query:"sort" enum:"links,recent" doc:"Most links first, unless set; or the latest link first."`
	Since   string `query:"since" doc:"A time, or a date in UTC: only makers who have made a link since."`
	Refused string `query:"refused" enum:"true,false"`
}

func (a *API) listMakers(
	ctx context.Context, p auth.Principal, in *listMakersInput,
) (*jsonResponse[List[Maker]], error) {
	since, _, err := stats.ParseBounds("since", in.Since, "", "", "")
	if err != nil {
		return nil, err
	}
	request := makers.ListRequest{Since: since, Refused: in.Refused, Sort: in.Sort, Page: in.pageRequest()}
	page, err := a.Makers.List(ctx, p, request)
	return respond(ListOf(page, ShowMaker), err)
}

// MakerParams name a maker.
type MakerParams struct {
	Maker string `path:"maker"`
}

func (a *API) getMaker(ctx context.Context, p auth.Principal, in *MakerParams) (*jsonResponse[Maker], error) {
	maker, err := a.Makers.Get(ctx, p, in.Maker)
	return respond(ShowMaker(maker), err)
}

//nolint:lll // A struct tag cannot be wrapped.
type makerStop struct {
	Until optional[string] `json:"until,omitempty" format:"date-time" doc:"The end of the refusal, within 366 days. Without it, a new refusal lasts 30 days, and a present one stays as it is."`
}

type stopMakerInput struct {
	MakerParams
	optionalJSONBody[makerStop]
}

func (a *API) stopMaker(ctx context.Context, p auth.Principal, in *stopMakerInput) (*jsonResponse[MakerResult], error) {
	until, err := httpx.TimeChange("until", in.body.Until.Optional, parseTime)
	if err != nil {
		return nil, err
	}
	if until == nil {
		until = &time.Time{}
	}
	// Locking many links may take longer than httpx.RequestTimeout.
	result, err := a.Makers.StopUntil(context.WithoutCancel(ctx), p, in.Maker, *until)
	return respond(ShowMakerResult(result), err)
}

type makerAllowance struct {
	Unlock bool `json:"unlock,omitempty" doc:"Also unlock all of the maker's links."`
}

type allowMakerInput struct {
	MakerParams
	optionalJSONBody[makerAllowance]
}

func (a *API) allowMaker(
	ctx context.Context, p auth.Principal, in *allowMakerInput,
) (*jsonResponse[MakerResult], error) {
	result, err := a.Makers.Allow(context.WithoutCancel(ctx), p, in.Maker, in.body.Unlock)
	return respond(ShowMakerResult(result), err)
}
