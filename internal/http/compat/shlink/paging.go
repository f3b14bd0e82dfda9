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

// allItems is the value of itemsPerPage that asks for the whole list.
const allItems = -1

// listOptions says how one list can be paged and sorted.
type listOptions struct {
	defaultPerPage int
	maxPerPage     int
	defaultOrder   string                    // a value of orderBy, such as "tag-ASC"
	sortKeys       map[string]paging.SortKey // by the name that orderBy gives each
}

// pageRequest is a request for a numbered page.
type pageRequest struct {
	offset   paging.OffsetRequest
	number   int  // counted from 1
	wantsAll bool // itemsPerPage was allItems, and the page is as large as the list allows
}

// parsePageRequest reads the query parameters page and itemsPerPage, and orderBy if the list can be sorted.
func parsePageRequest(query url.Values, options listOptions) (pageRequest, error) {
	// A number of 32 bits cannot make the offset overflow.
	number, err := strconv.ParseInt(cmp.Or(query.Get("page"), "1"), 10, 32)
	if err != nil || number < 1 {
		return pageRequest{}, errs.Invalid("page", "must be a whole number from 1")
	}
	perPage, err := strconv.Atoi(cmp.Or(query.Get("itemsPerPage"), strconv.Itoa(options.defaultPerPage)))
	wantsAll := perPage == allItems
	if wantsAll {
		perPage = options.maxPerPage
	}
	if err != nil || perPage < 1 || perPage > options.maxPerPage {
		return pageRequest{}, errs.Invalid("itemsPerPage",
			"must be from 1 to %d, or %d for all", options.maxPerPage, allItems)
	}
	var request paging.OffsetRequest
	if options.sortKeys != nil {
		request, err = parseOrder(cmp.Or(query.Get("orderBy"), options.defaultOrder), options.sortKeys)
		if err != nil {
			return pageRequest{}, err
		}
	}
	request.Limit = perPage
	request.Offset = (int(number) - 1) * perPage
	return pageRequest{offset: request, number: int(number), wantsAll: wantsAll}, nil
}

// parseOrder returns a request that has only its order set, from a value of orderBy such as "title-DESC".
func parseOrder(order string, sortKeys map[string]paging.SortKey) (paging.OffsetRequest, error) {
	field, direction, _ := strings.Cut(order, "-")
	key, known := sortKeys[field]
	if !known || (direction != "ASC" && direction != "DESC" && direction != "") {
		fields := strings.Join(slices.Sorted(maps.Keys(sortKeys)), ", ")
		return paging.OffsetRequest{}, errs.Invalid("orderBy",
			"Atajo cannot sort by %.80q; use one of %s, followed by -ASC or -DESC", order, fields)
	}
	return paging.OffsetRequest{By: key, Descending: direction == "DESC"}, nil
}

// checkComplete returns an error if the client asked for all items and the list has more than one page holds. The
// client would otherwise take a part of the list for the whole.
func (p pageRequest) checkComplete(total int64) error {
	if p.wantsAll && total > int64(p.offset.Limit) {
		return errs.Invalid("itemsPerPage",
			"there are %d items, and a page holds at most %d; ask for them page by page", total, p.offset.Limit)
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

// newPage returns the requested page, given its items and the length of the whole list.
func newPage[T any](p pageRequest, items []T, total int64) page[T] {
	perPage := int64(p.offset.Limit)
	if p.wantsAll {
		perPage = max(1, total)
	}
	return page[T]{
		Data: items,
		Pagination: pagination{
			CurrentPage:        p.number,
			PagesCount:         max(1, (total+perPage-1)/perPage),
			ItemsPerPage:       perPage,
			ItemsInCurrentPage: len(items),
			TotalItems:         total,
		},
	}
}
