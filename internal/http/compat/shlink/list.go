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

const shortURLsPerPage = 10

func (a *API) listShortURLs(c *call) (any, error) {
	selection, selectionErr := a.selectionOf(c.query)
	pagination, pagingErr := pagingOf(c.query, shortURLsPerPage, paging.MaxLimit, "dateCreated-DESC", map[string]paging.SortKey{
		"dateCreated": paging.ByAge, "shortCode": paging.ByName, "longUrl": paging.ByURL, "title": paging.ByTitle, "visits": paging.ByClicks,
	})
	if err := cmp.Or(selectionErr, pagingErr); err != nil {
		return nil, err
	}
	found, err := a.Links.Window(c.Context(), c.caller, selection, pagination.Window)
	if err := cmp.Or(err, pagination.covers(found.Total)); err != nil {
		return nil, err
	}
	return object{"shortUrls": pageOf(pagination, a.show(found.Items...), found.Total)}, nil
}

func (a *API) selectionOf(query url.Values) (links.Filter, error) {
	s := links.Filter{Search: query.Get("searchTerm")}
	if query.Get("apiKeyName") != "" {
		return s, errs.Invalid("apiKeyName", "Atajo's links belong to users, not to keys; use /api/links?owner=NAME")
	}
	if domain := query.Get("domain"); domain != "" {
		s.Domain = cmp.Or(domainName(domain), a.Domains.BaseURL().Domain)
	}
	err := cmp.Or(
		readTags(query, "tags", &s.WithTags), readTags(query, "excludeTags", &s.WithoutTags),
		readTime(query, "startDate", &s.CreatedFrom), readTime(query, "endDate", &s.CreatedTo),
		readFlag(query, "excludePastValidUntil", &s.Unexpired), readFlag(query, "excludeMaxVisitsReached", &s.NotUsedUp),
	)
	if !s.CreatedTo.IsZero() && s.CreatedTo.Nanosecond() == 0 { // dateCreated is shown in whole seconds
		s.CreatedTo = s.CreatedTo.Add(time.Second - 1)
	}
	return s, err
}

// readTags takes an array as name[]=, name[0]= or name=.
func readTags(query url.Values, name string, into *sqldb.TagSet) error {
	for key, values := range query {
		if base, _, _ := strings.Cut(key, "["); base != name {
			continue
		}
		for _, tag := range values {
			if tag = strings.TrimSpace(tag); tag != "" {
				into.Names = append(into.Names, tag)
			}
		}
	}
	mode := cmp.Or(query.Get(name+"Mode"), "any")
	if into.All = mode == "all"; !into.All && mode != "any" {
		return errs.Invalid(name+"Mode", "%.80q is not a mode; use any or all", mode)
	}
	return nil
}

func readTime(query url.Values, name string, into *time.Time) (err error) {
	text := query.Get(name)
	// A "+" that was not escaped arrives as a space.
	if *into, err = parseTime(strings.ReplaceAll(text, " ", "+")); err != nil && text != "" {
		return errs.Invalid(name, "%.80q is not a time; write it as 2027-03-01T12:00:00Z", text)
	}
	return nil
}

func readFlag(query url.Values, name string, into *bool) error {
	switch text := query.Get(name); strings.ToLower(text) {
	case "true", "1":
		*into = true
	case "false", "0", "":
	default:
		return errs.Invalid(name, "%.80q is neither true nor false", text)
	}
	return nil
}
