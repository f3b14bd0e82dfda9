package shlink

import (
	"cmp"
	"slices"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

const defaultShortURLsPerPage = 10

func (a *API) listShortURLs(r *request) (any, error) {
	filter, err := a.parseFilter(r)
	if err != nil {
		return nil, err
	}
	requested, err := parsePageRequest(r.query, listOptions{
		defaultPerPage: defaultShortURLsPerPage,
		maxPerPage:     paging.MaxLimit,
		defaultOrder:   "dateCreated-DESC",
		sortKeys: map[string]paging.SortKey{
			"dateCreated":  paging.ByAge,
			"shortCode":    paging.ByName,
			"longUrl":      paging.ByURL,
			"title":        paging.ByTitle,
			"visits":       paging.ByClicks,
			"nonBotVisits": paging.ByPeople,
		},
	})
	if err != nil {
		return nil, err
	}
	found, err := a.Links.ListByOffset(r.Context(), r.principal, filter, requested.offset)
	if err != nil {
		return nil, err
	}
	if err := requested.checkComplete(found.Total); err != nil {
		return nil, err
	}
	shown := make([]shortURL, len(found.Items))
	for i, l := range found.Items {
		shown[i] = a.showLink(l)
	}
	return object{"shortUrls": newPage(requested, shown, found.Total)}, nil
}

// parseFilter reads the query parameters that select short URLs.
func (a *API) parseFilter(r *request) (links.Filter, error) {
	query := r.query
	if query.Get("apiKeyName") != "" {
		return links.Filter{}, errs.Invalid("apiKeyName",
			"Atajo's links belong to users, not to keys; use /api/links?owner=NAME")
	}
	filter := links.Filter{Search: query.Get("searchTerm")}
	if domain := query.Get("domain"); domain != "" {
		filter.Domain = a.filterDomain(domain)
	}

	var err error
	filter.WithTags, err = a.tagsParam(r, "tags")
	if err != nil {
		return links.Filter{}, err
	}
	filter.WithoutTags, err = a.tagsParam(r, "excludeTags")
	if err != nil {
		return links.Filter{}, err
	}
	filter.CreatedFrom, err = timeParam(query, "startDate")
	if err != nil {
		return links.Filter{}, err
	}
	filter.CreatedTo, err = timeParam(query, "endDate")
	if err != nil {
		return links.Filter{}, err
	}
	filter.Unexpired, err = boolParam(query, "excludePastValidUntil")
	if err != nil {
		return links.Filter{}, err
	}
	filter.NotExhausted, err = boolParam(query, "excludeMaxVisitsReached")
	if err != nil {
		return links.Filter{}, err
	}

	// Clients see dateCreated in whole seconds, so an end in whole seconds includes all of that second.
	if !filter.CreatedTo.IsZero() && filter.CreatedTo.Nanosecond() == 0 {
		filter.CreatedTo = filter.CreatedTo.Add(time.Second - time.Nanosecond)
	}
	return filter, nil
}

// filterDomain translates the name of a domain for a filter. There "" means any domain, so the default domain needs its
// real name.
func (a *API) filterDomain(name string) string {
	return cmp.Or(domainName(name), a.Domains.BaseURL().Domain)
}

// tagsParam reads a list of tags. The parameter nameMode says whether any or all of them must match.
func (a *API) tagsParam(r *request, name string) (sqldb.TagSet, error) {
	mode := cmp.Or(r.query.Get(name+"Mode"), "any")
	if mode != "any" && mode != "all" {
		return sqldb.TagSet{}, errs.Invalid(name+"Mode", "%.80q is not a mode; use any or all", mode)
	}
	asked := listParam(r.query, name)
	if len(asked) > links.MaxTags {
		return sqldb.TagSet{}, errs.Invalid(name, "there are %d; a filter takes at most %d", len(asked), links.MaxTags)
	}

	tags := sqldb.TagSet{All: mode == "all" && len(asked) > 1}
	finder := a.newTagFinder(r)
	for _, tag := range asked {
		spellings, err := finder.spellings(tag)
		if err != nil {
			return sqldb.TagSet{}, err
		}
		switch {
		case len(spellings) == 0:
			spellings = []string{tag}
		case tags.All:
			spellings = spellings[:1] // A link need not have a tag in each spelling.
		}
		for _, spelling := range spellings {
			if !slices.Contains(tags.Names, spelling) {
				tags.Names = append(tags.Names, spelling)
			}
		}
	}
	return tags, nil
}
