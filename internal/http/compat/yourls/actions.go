package yourls

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

const (
	// yourlsVersion is the version of YOURLS whose API this package serves.
	yourlsVersion = "1.10.0"
	// creatorIP is the value of a link's "ip". Clients expect the field, but Atajo does not keep the address
	// from which a link was created.
	creatorIP = ""
	// simpleStatistics is what the actions that return statistics send in the format "simple", which cannot hold them.
	simpleStatistics = "statistics need format=json or format=xml"
)

func version(context.Context, auth.Principal, params) (response, error) {
	return response{status: http.StatusOK, fields: fields{{"version", yourlsVersion}}, simple: yourlsVersion}, nil
}

// shorten creates a link.
func (a *API) shorten(ctx context.Context, p auth.Principal, in params) (response, error) {
	l, err := a.Links.Create(ctx, p, links.CreateRequest{
		Fields: links.Fields{URL: httpx.OrNull(in["url"]), Title: httpx.OrNull(in["title"])},
		Alias:  httpx.OrNull(in["keyword"]),
	})
	if err != nil {
		return response{}, err
	}
	shortURL := a.Domains.ShortURL(l)
	return success(shortURL, fields{
		{"status", "success"},
		{"code", ""},
		{"errorCode", ""},
		{"url", fields{
			{"keyword", l.Code},
			{"url", l.URL},
			{"title", l.Title},
			{"date", l.CreatedAt.Format(time.DateTime)},
			{"ip", creatorIP},
		}},
		{"title", l.Title},
		{"shorturl", shortURL},
	}), nil
}

// expand returns the target of a link.
func (a *API) expand(ctx context.Context, p auth.Principal, in params) (response, error) {
	l, err := a.Links.Get(ctx, p, a.parseRef(in["shorturl"]))
	if err != nil {
		return response{}, err
	}
	return success(l.URL, fields{
		{"keyword", l.Code},
		{"shorturl", a.Domains.ShortURL(l)},
		{"longurl", l.URL},
		{"title", l.Title},
	}), nil
}

// urlStats returns a link with its total of clicks.
func (a *API) urlStats(ctx context.Context, p auth.Principal, in params) (response, error) {
	l, err := a.Links.Get(ctx, p, a.parseRef(in["shorturl"]))
	if err != nil {
		return response{}, err
	}
	return success(simpleStatistics, fields{{"link", a.showLink(l)}}), nil
}

// parseRef parses the parameter "shorturl", which is a whole short URL on any domain, or a code on the default one.
func (a *API) parseRef(text string) link.Ref {
	text = strings.TrimSpace(text)
	if ref, ok := a.Domains.ParseShortURL(text); ok {
		return ref
	}
	return link.Ref{Code: text}
}

func (a *API) showLink(l *link.Link) fields {
	return fields{
		{"shorturl", a.Domains.ShortURL(l)},
		{"url", l.URL},
		{"title", l.Title},
		{"timestamp", l.CreatedAt.Format(time.DateTime)},
		{"ip", creatorIP},
		{"clicks", l.Clicks},
	}
}

// dbStats returns the totals of the links that the principal may see.
func (a *API) dbStats(ctx context.Context, p auth.Principal, _ params) (response, error) {
	_, totals, err := a.rankingAndTotals(ctx, p, paging.OffsetRequest{})
	if err != nil {
		return response{}, err
	}
	return success(simpleStatistics, fields{{"db-stats", totals}}), nil
}

// stats returns the same totals as dbStats. If the request has a limit, it also returns a ranking of that many links.
func (a *API) stats(ctx context.Context, p auth.Principal, in params) (response, error) {
	request, err := parseOffsetRequest(in)
	if err != nil {
		return response{}, err
	}
	ranking, totals, err := a.rankingAndTotals(ctx, p, request)
	if err != nil {
		return response{}, err
	}
	if len(ranking) == 0 {
		return success(simpleStatistics, fields{{"stats", totals}}), nil
	}
	return success(simpleStatistics, fields{{"links", ranking}, {"stats", totals}}), nil
}

// rankingAndTotals returns one page of the links that the principal may see, as link_1, link_2 and so on. The
// totals cover all those links, whatever the page.
func (a *API) rankingAndTotals(
	ctx context.Context, p auth.Principal, request paging.OffsetRequest,
) (ranking, totals fields, err error) {
	found, err := a.Links.ListByOffset(ctx, p, links.Filter{}, request)
	if err != nil {
		return nil, nil, err
	}
	clicks, err := a.Links.SumClicks(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	for i, l := range found.Items {
		ranking = append(ranking, field{"link_" + strconv.Itoa(i+1), a.showLink(l)})
	}
	return ranking, fields{{"total_links", found.Total}, {"total_clicks", clicks}}, nil
}

// parseOffsetRequest reads the parameters "limit" and "start", and "filter", which despite its name chooses the order.
func parseOffsetRequest(in params) (paging.OffsetRequest, error) {
	var request paging.OffsetRequest
	switch in["filter"] {
	case "top", "":
		request = paging.OffsetRequest{By: paging.ByClicks, Descending: true}
	case "bottom":
		request = paging.OffsetRequest{By: paging.ByClicks}
	case "last":
		request = paging.OffsetRequest{By: paging.ByAge, Descending: true}
	case "rand", "random":
		request = paging.OffsetRequest{By: paging.ByRandom}
	default:
		return paging.OffsetRequest{}, errs.Invalid("filter",
			"%.80q is not a filter; use top, bottom, last or rand", in["filter"])
	}
	var err error
	request.Limit, err = in.nonNegativeInt("limit")
	if err != nil {
		return paging.OffsetRequest{}, err
	}
	request.Offset, err = in.nonNegativeInt("start")
	if err != nil {
		return paging.OffsetRequest{}, err
	}
	return request, nil
}
