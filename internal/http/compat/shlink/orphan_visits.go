package shlink

import (
	"slices"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/authz"
)

// An orphan visit is one that matches no link. Of those, Atajo keeps a count for each missed code, and the time of the
// last. Listing the others would mean making up their times, so a missed code is one orphan visit: its last.

// The types of orphan visits.
const (
	orphanInvalidShortURL = "invalid_short_url" // a path of one segment
	orphanRegular404      = "regular_404"       // a path of several
	orphanBaseURL         = "base_url"          // not recorded
)

func orphanType(m link.Miss) string {
	if strings.Contains(m.Code, "/") {
		return orphanRegular404
	}
	return orphanInvalidShortURL
}

// visibleMisses returns all missed codes, whose number is bounded. As in Shlink, a key that may read visits but not
// orphan ones sees none.
func (a *API) visibleMisses(r *request) ([]link.Miss, error) {
	if authz.Authorize(r.principal, authz.ReadMisses) != nil {
		return nil, authz.Authorize(r.principal, authz.ReadStats)
	}
	return paging.All(func(page paging.Request) (paging.Page[link.Miss], error) {
		return a.Misses.List(r.Context(), r.principal, "", page)
	})
}

func (a *API) listOrphanVisits(r *request) (any, error) {
	requested, err := parseVisitsRequest(r.query)
	if err != nil {
		return nil, err
	}
	wantedType := r.query.Get("type")
	if !slices.Contains([]string{"", orphanInvalidShortURL, orphanRegular404, orphanBaseURL}, wantedType) {
		return nil, errs.Invalid("type", "%.80q is not a type of orphan visit; use %s, %s or %s",
			wantedType, orphanInvalidShortURL, orphanRegular404, orphanBaseURL)
	}
	missed, err := a.visibleMisses(r)
	if err != nil {
		return nil, err
	}
	if name := r.query.Get("domain"); name != "" {
		domain, err := a.Domains.Lookup(domainName(name))
		isKnown := err == nil
		missed = slices.DeleteFunc(missed, func(m link.Miss) bool { return !isKnown || m.Domain != domain.ID })
	}
	slices.SortStableFunc(missed, func(a, b link.Miss) int { return b.LastAt.Compare(a.LastAt) })

	var visits []visit
	for _, m := range missed {
		v := visit{Date: m.LastAt.Truncate(time.Second), Type: orphanType(m)}
		if requested.covers(v.Date) && (wantedType == "" || wantedType == v.Type) {
			wanted := link.Link{Route: link.Route{Code: m.Code}, DomainName: m.DomainName}
			v.VisitedURL = new(a.Domains.ShortURL(&wanted))
			visits = append(visits, v)
		}
	}
	start := min(requested.page.offset.Offset, len(visits))
	end := min(start+requested.page.offset.Limit, len(visits))
	return newPage(requested.page, visits[start:end], int64(len(visits))), nil
}

func (a *API) deleteOrphanVisits(r *request) (any, error) {
	missed, err := a.visibleMisses(r)
	if err != nil {
		return nil, err
	}
	if err := a.Misses.Clear(r.Context(), r.principal); err != nil {
		return nil, err
	}
	return object{"deletedVisits": len(missed)}, nil
}
