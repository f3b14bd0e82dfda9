package dashboard

import (
	"net/url"

	"atajo/internal/core/paging"
)

// The URL of every page of a list but the first has one of these query parameters, whose value is a cursor.
const (
	afterParam  = "after"
	beforeParam = "before"
)

// pager holds the URLs of other pages of a list. A URL is empty if there is no such page, or if it is this one.
type pager struct {
	First    string
	Previous string
	Next     string
}

// listPage is the data of a page that shows one page of a list.
type listPage[T any] struct {
	Items []T
	Pager pager
}

func newListPage[T any](r *request, page paging.Page[T]) listPage[T] {
	var p pager
	if page.Previous != "" {
		p.First = withQuery(r.http.URL.EscapedPath(), r.firstPageQuery())
		p.Previous = r.pageURL(beforeParam, page.Previous)
	}
	if page.Next != "" {
		p.Next = r.pageURL(afterParam, page.Next)
	}
	return listPage[T]{Items: page.Items, Pager: p}
}

// pageRequest returns the page of a list that the URL asks for. If all items of that page and of those after it have
// been deleted, it is the page that is now the last.
func (r *request) pageRequest(limit int) paging.Request {
	query := r.http.URL.Query()
	if cursor := query.Get(beforeParam); cursor != "" {
		return paging.Request{Limit: limit, Cursor: cursor, Backward: true}
	}
	return paging.Request{Limit: limit, Cursor: query.Get(afterParam), OrLast: true}
}

// pageURL returns the URL of the page of this list that is after or before a cursor.
func (r *request) pageURL(param, cursor string) string {
	query := r.firstPageQuery()
	query.Set(param, cursor)
	return withQuery(r.http.URL.EscapedPath(), query)
}

// firstPageQuery returns the query of the first page of this list, which keeps the filter and the order.
func (r *request) firstPageQuery() url.Values {
	query := r.pageQuery()
	query.Del(afterParam)
	query.Del(beforeParam)
	return query
}

// pageQuery returns the query of this page, without the parameters that concern only the action that led to it.
func (r *request) pageQuery() url.Values {
	query := r.http.URL.Query()
	query.Del(createdCodeParam)
	query.Del(createdDomainParam)
	query.Del(aliasParam)
	query.Del(returnParam)
	query.Del(liveRowsParam)
	return query
}
