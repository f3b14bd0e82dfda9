package yourls

import (
	"cmp"
	"context"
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
	// version is that of the YOURLS whose API this is.
	version = "1.10.0"
	// noAddress stands for the creator's address, which clients expect and Atajo does not keep.
	noAddress = ""
	// noSimpleForm is the simple form of an answer that has none.
	noSimpleForm = "statistics need format=json or format=xml"
)

func success(simple string, fs ...field) answer {
	return answer{simple: simple, fields: append(fs, field{"message", "success"}, field{"statusCode", "200"})}
}

func tellVersion(context.Context, auth.Principal, params) (answer, error) {
	return answer{simple: version, fields: fields{{"version", version}}}, nil
}

func (a *API) shorten(ctx context.Context, c auth.Principal, p params) (answer, error) {
	l, err := a.Links.Create(ctx, c, links.CreateRequest{
		Fields: links.Fields{URL: httpx.OrNull(p["url"]), Title: httpx.OrNull(p["title"])},
		Alias:  httpx.OrNull(p["keyword"]),
	})
	if err != nil {
		return answer{}, err
	}
	short := a.Domains.ShortURL(l)
	return success(short,
		field{"status", "success"}, field{"code", ""}, field{"errorCode", ""},
		field{"url", fields{{"keyword", l.Code}, {"url", l.URL}, {"title", l.Title}, {"date", l.CreatedAt.Format(time.DateTime)}, {"ip", noAddress}}},
		field{"title", l.Title}, field{"shorturl", short},
	), nil
}

func (a *API) expand(ctx context.Context, c auth.Principal, p params) (answer, error) {
	l, err := a.Links.Get(ctx, c, a.refOf(p["shorturl"]))
	if err != nil {
		return answer{}, err
	}
	return success(l.URL, field{"keyword", l.Code}, field{"shorturl", a.Domains.ShortURL(l)}, field{"longurl", l.URL}, field{"title", l.Title}), nil
}

func (a *API) linkStats(ctx context.Context, c auth.Principal, p params) (answer, error) {
	l, err := a.Links.Get(ctx, c, a.refOf(p["shorturl"]))
	if err != nil {
		return answer{}, err
	}
	return success(noSimpleForm, field{"link", a.show(l)}), nil
}

// refOf takes a keyword, or a whole short URL on any of the domains.
func (a *API) refOf(short string) link.Ref {
	short = strings.TrimSpace(short)
	if ref, whole := a.Domains.ParseShortURL(short); whole {
		return ref
	}
	return link.Ref{Code: short}
}

func (a *API) show(l *link.Link) fields {
	return fields{
		{"shorturl", a.Domains.ShortURL(l)}, {"url", l.URL}, {"title", l.Title},
		{"timestamp", l.CreatedAt.Format(time.DateTime)}, {"ip", noAddress}, {"clicks", l.Clicks},
	}
}

func (a *API) totals(ctx context.Context, c auth.Principal, _ params) (answer, error) {
	_, totals, err := a.survey(ctx, c, paging.Window{})
	return success(noSimpleForm, field{"db-stats", totals}), err
}

// stats lists no links unless it is given a limit.
func (a *API) stats(ctx context.Context, c auth.Principal, p params) (answer, error) {
	window, err := windowOf(p)
	if err != nil {
		return answer{}, err
	}
	links, totals, err := a.survey(ctx, c, window)
	if len(links) == 0 {
		return success(noSimpleForm, field{"stats", totals}), err
	}
	return success(noSimpleForm, field{"links", links}, field{"stats", totals}), err
}

// survey returns a window of the links that the caller may see, and the totals of them all.
func (a *API) survey(ctx context.Context, c auth.Principal, window paging.Window) (shown, totals fields, err error) {
	found, err := a.Links.Window(ctx, c, links.Filter{}, window)
	if err != nil {
		return nil, nil, err
	}
	for i, l := range found.Items {
		shown = append(shown, field{"link_" + strconv.Itoa(i+1), a.show(l)})
	}
	clicks, err := a.Links.SumClicks(ctx, c)
	return shown, fields{{"total_links", found.Total}, {"total_clicks", clicks}}, err
}

func windowOf(p params) (w paging.Window, err error) {
	switch p["filter"] {
	case "top", "":
		w.By, w.Descending = paging.ByClicks, true
	case "bottom":
		w.By = paging.ByClicks
	case "last":
		w.By, w.Descending = paging.ByAge, true
	case "rand", "random":
		w.By = paging.ByRandom
	default:
		return w, errs.Invalid("filter", "%.80q is not a filter; use top, bottom, last or rand", p["filter"])
	}
	err = cmp.Or(readCount(p, "limit", &w.Limit), readCount(p, "start", &w.Offset))
	return w, err
}

func readCount(p params, name string, into *int) (err error) {
	if *into, err = strconv.Atoi(cmp.Or(p[name], "0")); err != nil || *into < 0 {
		return errs.Invalid(name, "must be a whole number from 0")
	}
	return nil
}
