package shlink

import (
	"atajo/internal/core/paging"
	"atajo/internal/service/tags"
	"atajo/internal/storage/sqldb"
)

func (a *API) listTags(r *request) (any, error) {
	found, err := a.findTags(r, map[string]paging.SortKey{"tag": paging.ByName})
	if err != nil {
		return nil, err
	}
	return object{"tags": page[string]{Data: tagNames(found.Data), Pagination: found.Pagination}}, nil
}

type tagStats struct {
	Tag            string        `json:"tag"`
	ShortURLsCount int64         `json:"shortUrlsCount"`
	VisitsSummary  visitsSummary `json:"visitsSummary"`
}

func (a *API) listTagStats(r *request) (any, error) {
	found, err := a.findTags(r, map[string]paging.SortKey{
		"tag":            paging.ByName,
		"shortUrlsCount": paging.ByLinks,
		"visits":         paging.ByClicks,
		"nonBotVisits":   paging.ByPeople,
	})
	if err != nil {
		return nil, err
	}
	totals, err := a.Tags.Totals(r.Context(), r.principal, tagNames(found.Data))
	if err != nil {
		return nil, err
	}
	shown := make([]tagStats, len(found.Data))
	for i, tag := range found.Data {
		total := totals[tag.Name]
		shown[i] = tagStats{
			Tag:            tag.Name,
			ShortURLsCount: tag.Links,
			VisitsSummary:  summarizeVisits(total.Clicks, total.Bots),
		}
	}
	return object{"tags": page[tagStats]{Data: shown, Pagination: found.Pagination}}, nil
}

// findTags returns the page of tags that a request asks for. By default that is all of them, sorted by name.
func (a *API) findTags(r *request, sortKeys map[string]paging.SortKey) (page[sqldb.Tag], error) {
	requested, err := parsePageRequest(r.query, listOptions{
		defaultPerPage: allItems,
		maxPerPage:     tags.MaxByOffset,
		defaultOrder:   "tag-ASC",
		sortKeys:       sortKeys,
	})
	if err != nil {
		return page[sqldb.Tag]{}, err
	}
	found, err := a.Tags.ListByOffset(r.Context(), r.principal, r.query.Get("searchTerm"), requested.offset)
	if err != nil {
		return page[sqldb.Tag]{}, err
	}
	if err := requested.checkComplete(found.Total); err != nil {
		return page[sqldb.Tag]{}, err
	}
	return newPage(requested, found.Items, found.Total), nil
}

func tagNames(found []sqldb.Tag) []string {
	names := make([]string, len(found))
	for i, tag := range found {
		names[i] = tag.Name
	}
	return names
}
