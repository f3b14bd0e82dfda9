package shlink

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/clicks"
	"atajo/internal/service/stats"
)

// maxVisitsPerPage also bounds a request for all visits.
const maxVisitsPerPage = 100_000

// visitsRequest holds the query parameters that all lists of visits have.
type visitsRequest struct {
	page        pageRequest
	start, end  time.Time // zero for no bound; both are inclusive
	excludeBots bool
}

func parseVisitsRequest(query url.Values) (v visitsRequest, err error) {
	v.page, err = parsePageRequest(query, listOptions{defaultPerPage: allItems, maxPerPage: maxVisitsPerPage})
	if err != nil {
		return visitsRequest{}, err
	}
	v.start, err = timeParam(query, "startDate")
	if err != nil {
		return visitsRequest{}, err
	}
	v.end, err = timeParam(query, "endDate")
	if err != nil {
		return visitsRequest{}, err
	}
	if !v.end.IsZero() && v.start.After(v.end) {
		return visitsRequest{}, errs.Invalid("startDate", "must not be after endDate")
	}
	if query.Has("excludeBots") {
		// To Shlink the mere presence of the parameter means true.
		v.excludeBots, err = parseBool("excludeBots", cmp.Or(query.Get("excludeBots"), "true"))
	}
	return v, err
}

// covers reports whether a time is in the requested range.
func (v visitsRequest) covers(t time.Time) bool {
	return !t.Before(v.start) && (v.end.IsZero() || !t.After(v.end))
}

// clickQuery returns the request as the service takes it. It adds to the given filter.
func (v visitsRequest) clickQuery(filter stats.Filter) clicks.Query {
	q := clicks.Query{Filter: filter}
	if v.excludeBots {
		q.Filter[stats.FilterBot] = []string{"false"}
	}
	// The service takes only plausible years, and clients send extreme ones to mean no bound.
	if v.start.Unix() > 0 {
		q.From = v.start.UTC().Format(time.RFC3339)
	}
	if !v.end.IsZero() && v.end.Before(time.Now().AddDate(100, 0, 0)) {
		q.To = v.end.Add(time.Second).UTC().Format(time.RFC3339)
	}
	return q
}

func (a *API) listShortURLVisits(r *request, ref link.Ref) (any, error) {
	requested, err := parseVisitsRequest(r.query)
	if err != nil {
		return nil, err
	}
	l, err := a.Links.Get(r.Context(), r.principal, ref)
	if err != nil {
		return nil, err
	}
	list, err := a.Clicks.NumberedOfLink(r.Context(), r.principal, l, requested.clickQuery(stats.Filter{}))
	if err != nil {
		return nil, err
	}
	return a.readVisits(r, list, requested.page)
}

// listTagVisits serves /tags/{tag}/visits. Clients do not escape the slashes in a tag.
func (a *API) listTagVisits(r *request) (any, error) {
	tag, ok := strings.CutSuffix(r.PathValue("path"), visitsSuffix)
	if !ok {
		return unknownRoute(r)
	}
	spellings, err := a.newTagFinder(r).spellings(tag)
	if err != nil {
		return nil, err
	}
	if len(spellings) == 0 {
		return nil, tagNotFound(tag)
	}
	// Only the closest spelling counts, so that the list agrees with the tag's figures in /tags/stats.
	return a.listVisitsOnDomainParam(r, stats.Filter{stats.FilterTag: spellings[:1]})
}

func (a *API) listNonOrphanVisits(r *request) (any, error) {
	return a.listVisitsOnDomainParam(r, stats.Filter{})
}

// listVisitsOnDomainParam narrows a filter by the query parameter domain. An unknown domain has no visits.
func (a *API) listVisitsOnDomainParam(r *request, filter stats.Filter) (any, error) {
	requested, err := parseVisitsRequest(r.query)
	if err != nil {
		return nil, err
	}
	if domain := r.query.Get("domain"); domain != "" {
		filter[stats.FilterDomain] = []string{a.filterDomain(domain)}
	}
	list, err := a.Clicks.Numbered(r.Context(), r.principal, requested.clickQuery(filter))
	if isUnknownDomain(err) {
		return newPage[visit](requested.page, nil, 0), nil
	}
	if err != nil {
		return nil, err
	}
	return a.readVisits(r, list, requested.page)
}

func (a *API) listDomainVisits(r *request) (any, error) {
	requested, err := parseVisitsRequest(r.query)
	if err != nil {
		return nil, err
	}
	domain := r.PathValue("domain")
	filter := stats.Filter{stats.FilterDomain: {a.filterDomain(domain)}}
	list, err := a.Clicks.Numbered(r.Context(), r.principal, requested.clickQuery(filter))
	if isUnknownDomain(err) {
		notFound := errs.NotFound("there is no domain %.255q; GET /domains lists them", domain)
		return nil, &typedError{name: "domain-not-found", subject: errorSubject{Domain: domain}, err: notFound}
	}
	if err != nil {
		return nil, err
	}
	return a.readVisits(r, list, requested.page)
}

// isUnknownDomain reports whether a query of clicks has failed for the domain in its filter.
func isUnknownDomain(err error) bool {
	invalid, ok := errors.AsType[*errs.Error](err)
	return ok && invalid.Field == stats.FilterDomain
}

// readVisits returns the response with one page of a list.
func (a *API) readVisits(r *request, list *clicks.Numbered, requested pageRequest) (any, error) {
	total := list.Total()
	if err := requested.checkComplete(total); err != nil {
		return nil, err
	}
	offset := int64(requested.offset.Offset)
	limit := int64(requested.offset.Limit)
	collector := a.newVisitCollector()
	if err := list.Each(r.Context(), offset, limit, collector.add); err != nil {
		return nil, err
	}

	// Clicks may have arrived since the count. A page that holds the whole list has the better figure.
	if offset == 0 && total <= limit {
		total = int64(len(collector.visits))
	}
	return newPage(requested, collector.visits, total), nil
}
