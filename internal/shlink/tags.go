package shlink

import (
	"cmp"

	"atajo/internal/manage"
	"atajo/internal/store"
)

func (a *API) listTags(c *call) (any, error) {
	found, paging, err := a.findTags(c, map[string]store.SortKey{"tag": store.ByName})
	if err != nil {
		return nil, err
	}
	names := make([]string, len(found.Items))
	for i, tag := range found.Items {
		names[i] = tag.Name
	}
	return object{"tags": pageOf(paging, names, found.Total)}, nil
}

type tagInfo struct {
	Tag            string        `json:"tag"`
	ShortURLsCount int64         `json:"shortUrlsCount"`
	VisitsSummary  visitsSummary `json:"visitsSummary"`
}

func (a *API) tagStats(c *call) (any, error) {
	found, paging, err := a.findTags(c, map[string]store.SortKey{"tag": store.ByName, "shortUrlsCount": store.ByLinks, "visits": store.ByClicks})
	if err != nil {
		return nil, err
	}
	stats, err := a.Catalog.TagStats(c.Context(), c.caller, found.Items)
	infos := make([]tagInfo, len(stats))
	for i, tag := range stats {
		infos[i] = tagInfo{Tag: tag.Name, ShortURLsCount: tag.Links, VisitsSummary: summaryOf(tag.Clicks, tag.Bots)}
	}
	return object{"tags": pageOf(paging, infos, found.Total)}, err
}

func (a *API) findTags(c *call, orders map[string]store.SortKey) (found manage.Numbered[store.Tag], p paging, err error) {
	if p, err = pagingOf(c.query, allItems, manage.MaxTagWindow, "tag-ASC", orders); err == nil {
		found, err = a.Catalog.Tags(c.Context(), c.caller, c.query.Get("searchTerm"), p.Window)
	}
	return found, p, cmp.Or(err, p.covers(found.Total))
}
