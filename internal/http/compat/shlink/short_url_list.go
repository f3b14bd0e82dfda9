package shlink

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

const defaultShortURLsPerPage = 10

func (a *API) listShortURLs(r *request) (any, error) {
	filter, err := a.parseFilter(r.query)
	if err != nil {
		return nil, err
	}
	requested, err := parsePageRequest(r.query, listOptions{
		defaultPerPage: defaultShortURLsPerPage,
		maxPerPage:     paging.MaxLimit,
		defaultOrder:   "dateCreated-DESC",
		sortKeys: map[string]paging.SortKey{
			"dateCreated": paging.ByAge,
			"shortCode":   paging.ByName,
			"longUrl":     paging.ByURL,
			"title":       paging.ByTitle,
			"visits":      paging.ByClicks,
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
func (a *API) parseFilter(query url.Values) (links.Filter, error) {
	if query.Get("apiKeyName") != "" {
		return links.Filter{}, errs.Invalid("apiKeyName",
			"Atajo's links belong to users, not to keys; use /api/links?owner=NAME")
	}
	filter := links.Filter{Search: query.Get("searchTerm")}
	if domain := query.Get("domain"); domain != "" {
		// In a filter "" means any domain, so the default domain needs its real name.
		filter.Domain = cmp.Or(domainName(domain), a.Domains.BaseURL().Domain)
	}

	var err error
	filter.WithTags, err = tagsParam(query, "tags")
	if err != nil {
		return links.Filter{}, err
	}
	filter.WithoutTags, err = tagsParam(query, "excludeTags")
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

// tagsParam reads a list of tags, which may be sent as name=, or in PHP's notations name[]= and name[0]=. The parameter
// nameMode says whether any or all of them must match.
func tagsParam(query url.Values, name string) (sqldb.TagSet, error) {
	mode := cmp.Or(query.Get(name+"Mode"), "any")
	if mode != "any" && mode != "all" {
		return sqldb.TagSet{}, errs.Invalid(name+"Mode", "%.80q is not a mode; use any or all", mode)
	}
	tags := sqldb.TagSet{All: mode == "all"}
	for key, values := range query {
		keyWithoutIndex, _, _ := strings.Cut(key, "[")
		if keyWithoutIndex != name {
			continue
		}
		for _, value := range values {
			if tag := strings.TrimSpace(value); tag != "" {
				tags.Names = append(tags.Names, tag)
			}
		}
	}
	return tags, nil
}

// timeParam reads a time. It returns the zero time if the parameter is absent or empty.
func timeParam(query url.Values, name string) (time.Time, error) {
	text := query.Get(name)
	if text == "" {
		return time.Time{}, nil
	}
	// If the client did not escape the "+" of a zone offset, it arrives as a space.
	t, err := parseTime(strings.ReplaceAll(text, " ", "+"))
	if err != nil {
		return time.Time{}, errs.Invalid(name, "%.80q is not a time; write it as 2027-03-01T12:00:00Z", text)
	}
	return t, nil
}

// boolParam reads a boolean. It returns false if the parameter is absent or empty.
func boolParam(query url.Values, name string) (bool, error) {
	text := query.Get(name)
	switch strings.ToLower(text) {
	case "true", "1":
		return true, nil
	case "false", "0", "":
		return false, nil
	default:
		return false, errs.Invalid(name, "%.80q is neither true nor false", text)
	}
}
