package shlink

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
)

// allItems is the itemsPerPage that asks for the whole list.
const allItems = -1

// pageRequest is a request for a numbered page.
type pageRequest struct {
	paging.Window
	page int
	all  bool
}

// pagingOf reads page, itemsPerPage and orderBy, with the given defaults.
func pagingOf(query url.Values, perPage, maxPerPage int, order string, keys map[string]paging.SortKey) (pageRequest, error) {
	page, err := strconv.ParseInt(cmp.Or(query.Get("page"), "1"), 10, 32)
	if err != nil || page < 1 {
		return pageRequest{}, errs.Invalid("page", "must be a whole number from 1")
	}
	perPage, err = strconv.Atoi(cmp.Or(query.Get("itemsPerPage"), strconv.Itoa(perPage)))
	if err != nil || (perPage < 1 && perPage != allItems) || perPage > maxPerPage {
		return pageRequest{}, errs.Invalid("itemsPerPage", "must be from 1 to %d, or %d for all", maxPerPage, allItems)
	}
	order = cmp.Or(query.Get("orderBy"), order)
	field, direction, _ := strings.Cut(order, "-")
	key, known := keys[field]
	if !known || (direction != "ASC" && direction != "DESC" && direction != "") {
		return pageRequest{}, errs.Invalid("orderBy", "Atajo cannot sort by %.80q; use one of %s, followed by -ASC or -DESC",
			order, strings.Join(slices.Sorted(maps.Keys(keys)), ", "))
	}

	p := pageRequest{Window: paging.Window{By: key, Descending: direction == "DESC", Limit: perPage}, page: int(page), all: perPage == allItems}
	if p.all {
		p.Limit = maxPerPage
	}
	p.Offset = (p.page - 1) * p.Limit
	return p, nil
}

// covers refuses to pass off part of a list as all of it.
func (p pageRequest) covers(total int64) error {
	if p.all && total > int64(p.Limit) {
		return errs.Invalid("itemsPerPage", "there are %d items, and a page holds at most %d; ask for them page by page", total, p.Limit)
	}
	return nil
}

type page[T any] struct {
	Data       []T        `json:"data"`
	Pagination pagination `json:"pagination"`
}

type pagination struct {
	CurrentPage        int   `json:"currentPage"`
	PagesCount         int64 `json:"pagesCount"`
	ItemsPerPage       int64 `json:"itemsPerPage"`
	ItemsInCurrentPage int   `json:"itemsInCurrentPage"`
	TotalItems         int64 `json:"totalItems"`
}

func pageOf[T any](p pageRequest, items []T, total int64) page[T] {
	perPage := int64(p.Limit)
	if p.all {
		perPage = max(1, total)
	}
	return page[T]{Data: items, Pagination: pagination{
		CurrentPage: p.page, PagesCount: max(1, (total+perPage-1)/perPage),
		ItemsPerPage: perPage, ItemsInCurrentPage: len(items), TotalItems: total,
	}}
}
