package shlink

import (
	"cmp"

	"atajo/internal/core/paging"
	"atajo/internal/service/tags"
	"atajo/internal/storage/sqldb"
)

func (a *API) listTags(c *call) (any, error) {
	found, pagination, err := a.findTags(c, map[string]paging.SortKey{"tag": paging.ByName})
	if err != nil {
		return nil, err
	}
	return object{"tags": pageOf(pagination, namesOf(found.Items), found.Total)}, nil
}

func namesOf(tags []sqldb.Tag) []string {
	names := make([]string, len(tags))
	for i, tag := range tags {
		names[i] = tag.Name
	}
	return names
}

type tagInfo struct {
	Tag            string        `json:"tag"`
	ShortURLsCount int64         `json:"shortUrlsCount"`
	VisitsSummary  visitsSummary `json:"visitsSummary"`
}

func (a *API) tagStats(c *call) (any, error) {
	found, pagination, err := a.findTags(c, map[string]paging.SortKey{"tag": paging.ByName, "shortUrlsCount": paging.ByLinks, "visits": paging.ByClicks})
	if err != nil {
		return nil, err
	}
	totals, err := a.Tags.Totals(c.Context(), c.caller, namesOf(found.Items))
	infos := make([]tagInfo, len(found.Items))
	for i, tag := range found.Items {
		sum := totals[tag.Name]
		infos[i] = tagInfo{Tag: tag.Name, ShortURLsCount: tag.Links, VisitsSummary: summaryOf(sum.Clicks, sum.Bots)}
	}
	return object{"tags": pageOf(pagination, infos, found.Total)}, err
}

func (a *API) findTags(c *call, orders map[string]paging.SortKey) (found paging.Counted[sqldb.Tag], p pageRequest, err error) {
	if p, err = pagingOf(c.query, allItems, tags.MaxWindow, "tag-ASC", orders); err == nil {
		found, err = a.Tags.Window(c.Context(), c.caller, c.query.Get("searchTerm"), p.Window)
	}
	return found, p, cmp.Or(err, p.covers(found.Total))
}
