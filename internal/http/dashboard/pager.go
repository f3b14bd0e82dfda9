package dashboard

import (
	"slices"

	"atajo/internal/core/paging"
)

// A cursor only leads forward. To make "Previous" possible, the URL of a list keeps the cursors of the pages that led
// to it, by repeating cursorParam. The last one is the cursor of the page itself.
const (
	cursorParam = "after"
	// maxCursors limits the length of the URL. After going back this many pages, "Previous" leads to the first.
	maxCursors = 30
)

// pager holds the URLs of the neighbouring pages of a list. A URL is empty if there is no such page.
type pager struct {
	Previous string
	Next     string
}

// listPage is the data of a page that shows one page of a list.
type listPage[T any] struct {
	Items []T
	Pager pager
}

func newListPage[T any](r *request, page paging.Page[T]) listPage[T] {
	return listPage[T]{Items: page.Items, Pager: newPager(r, page.Next)}
}

// pageRequest returns the page of a list that the URL asks for.
func (r *request) pageRequest(limit int) paging.Request {
	cursors := r.http.URL.Query()[cursorParam]
	if len(cursors) == 0 {
		return paging.Request{Limit: limit}
	}
	return paging.Request{Limit: limit, Cursor: cursors[len(cursors)-1]}
}

// newPager returns the pager of the requested page. nextCursor is empty on the last page.
func newPager(r *request, nextCursor string) pager {
	query := r.http.URL.Query()
	query.Del(createdCodeParam) // Other pages do not announce the new link again.
	cursors := query[cursorParam]
	urlWith := func(cursors []string) string {
		query[cursorParam] = cursors[max(0, len(cursors)-maxCursors):]
		return withQuery(r.http.URL.EscapedPath(), query)
	}

	var p pager
	if len(cursors) > 0 {
		p.Previous = urlWith(cursors[:len(cursors)-1])
	}
	if nextCursor != "" {
		p.Next = urlWith(append(slices.Clone(cursors), nextCursor))
	}
	return p
}
